package store

import (
	"context"
)

// Rows that were published together have consecutive ids. Such a stretch is quicker to walk than to look
// up row by row. But a walk locks the first live row past its end, which could be a user's uncommitted one.
// So a walk stops short of a stretch's last row, and is used only if this transaction has locked that row.

// minStretch is where a walk repays locking its last row first.
const minStretch = 32

func sameGroup(a, b Lease) bool { return a.Lane == b.Lane && a.Due == b.Due && a.Token == b.Token }

// stretches splits sorted leases of one queue into long stretches, and the rest.
func stretches(leases []Lease) (long [][]Lease, rest []Lease) {
	for _, run := range Runs(leases, func(a, b Lease) bool { return sameGroup(a, b) && a.RowID+1 == b.RowID }) {
		if len(run) >= minStretch {
			long = append(long, run)
		} else {
			rest = append(rest, run...)
		}
	}
	return long, rest
}

// lockEnds tries to lock the last row of each stretch, without waiting, and reports whether it has them all.
func (c Conn) lockEnds(ctx context.Context, chunks ...[]Lease) (bool, error) {
	var ends []Lease
	for _, chunk := range chunks {
		long, _ := stretches(chunk)
		for _, run := range long {
			ends = append(ends, run[len(run)-1])
		}
	}
	locked, err := c.held(ctx, ends, " FOR UPDATE SKIP LOCKED")
	return len(locked) == len(ends), err
}

// whereWalking is whereLeases, but walks the stretches among the first so many, whose ends must be locked.
func (s *statement) whereWalking(leases []Lease, walked int) *statement {
	long, rest := stretches(leases[:walked])
	rest = append(rest, leases[walked:]...)
	s.whereOnly(leases[0].Queue).sql(" AND (").anyOf(rest)
	for i, run := range long {
		if i > 0 || len(rest) > 0 {
			s.sql(" OR ")
		}
		s.group(run[0], func() {
			last := run[len(run)-1].RowID
			s.sql("(row_id BETWEEN ").int(run[0].RowID).sql(" AND ").int(last - 1).sql(" OR row_id = ").int(last).sql(")")
		})
	}
	return s.sql(")")
}

// Delete removes the rows that are still held, and returns how many those were. Call it in a transaction.
func (c Conn) Delete(ctx context.Context, leases []Lease) (deleted int64, err error) {
	chunks := leaseChunks(leases)
	mayWalk, err := c.lockEnds(ctx, chunks...)
	if err != nil {
		return 0, err
	}
	for _, chunk := range chunks {
		walked := 0
		if mayWalk {
			walked = len(chunk)
		}
		n, err := c.run(ctx, c.deleteByKey("mq_message").whereWalking(chunk, walked))
		if err != nil {
			return 0, err
		}
		deleted += n
	}
	return deleted, nil
}
