package engine

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	// replayLife is how long a replay's name is remembered after its last use.
	replayLife = 30 * 24 * time.Hour
	// replayHold is how long a replay that has stopped keeps the rest of its span from ageing out.
	replayHold = 24 * time.Hour
	// replayBytes ends a page early, since large bodies are copied within its transaction.
	replayBytes = 16 << 20
)

// DropOldRetained deletes some of a retaining queue's messages that are past its time, and reports whether there may be more.
func (e *Engine) DropOldRetained(ctx context.Context, q *routing.Queue) (more bool, err error) {
	now := e.DB.Now()
	kept, err := e.DB.OldestReplayed(ctx, q.ID, now-replayHold.Microseconds(), now-record.Micros(q.Retain))
	if err != nil {
		return false, err
	}
	err = e.DB.Transact(ctx, queuedb.In(func(tx queuedb.Conn) error {
		old := queuedb.Span{FirstLane: q.FirstLane, LastLane: queuedb.LastLane, FromDue: math.MinInt64, ToDue: kept - 1}
		dropped, err := tx.DropSome(ctx, q.ID, old)
		more = dropped > 0
		return err
	}))
	return more, err
}

// Replay carries a replay to its end: this one, or the one that already has its name. It returns that as it was last
// committed, and how many of its copies this call made.
func (e *Engine) Replay(ctx context.Context, wanted queuedb.Replay) (_ queuedb.Replay, fresh int64, err error) {
	now := e.DB.Now()
	err = e.DB.Transact(ctx, queuedb.In(func(tx queuedb.Conn) error { return tx.BeginReplay(ctx, &wanted, now, now-replayLife.Microseconds()) }))
	for err == nil && !wanted.Done {
		var (
			r       *queuedb.Replay
			before  int64
			refusal error
		)
		err = e.mutate(ctx, func(c *change) (err error) {
			if r, err = c.tx.LockReplay(ctx, wanted.Queue, wanted.Name); err != nil {
				return err
			}
			from, to, err := c.replayEnds(r, &wanted)
			if err != nil {
				return err
			}
			if before = r.Replayed; r.Done {
				return nil
			}
			// After the page before, which another caller may have stored while this one waited for the lock.
			if c.now = e.DB.Now(); r.Replayed > 0 && c.now < r.UsedAt {
				c.now = r.UsedAt + 1
			}
			if refusal = nil; !c.replayPage(ctx, r, from, to) {
				refusal = queueFull(to)
			}
			if c.err != nil {
				return c.err
			}
			return c.tx.SaveReplay(ctx, r, c.now)
		})
		if err == nil {
			wanted, fresh, err = *r, fresh+r.Replayed-before, refusal
		}
	}
	return wanted, fresh, err
}

func (c *change) replayEnds(r, wanted *queuedb.Replay) (from, to *routing.Queue, err error) {
	if r != nil && (r.Topic != wanted.Topic || r.Source != wanted.Source) {
		return nil, nil, fmt.Errorf("%w: the replay %q is of another topic, or another queue retained it then: give another id", queue.ErrConflict, r.Name)
	}
	if from, to = c.topology.ByID(wanted.Source), c.topology.ByID(wanted.Queue); r == nil || from == nil || to == nil {
		return nil, nil, fmt.Errorf("%w: a queue of the replay was deleted", queue.ErrNotFound)
	}
	if at := max(r.Since, r.After.Due); !r.Done && c.now-r.UsedAt > replayHold.Microseconds() && at < c.now-record.Micros(from.Retain) {
		return nil, nil, fmt.Errorf("%w: the replay %q stopped at %s, and what came next is no longer retained: one with another id can send the rest",
			queue.ErrConflict, r.Name, record.Time(at).UTC().Format(time.RFC3339))
	}
	return from, to, nil
}

// replayPage copies the next messages, and moves r past them. It reports whether there was room.
func (c *change) replayPage(ctx context.Context, r *queuedb.Replay, from, to *routing.Queue) bool {
	r.After.Queue, r.After.Lane = from.ID, queuedb.LastLane
	scan := queuedb.Scan{
		Queue: from.ID, Topic: r.Topic, Limit: pageRows,
		Span: queuedb.Span{FirstLane: queuedb.LastLane, LastLane: queuedb.LastLane, FromDue: r.Since, ToDue: r.Until},
	}
	if r.Replayed > 0 {
		scan.After = new(r.After)
	}
	var (
		heads []*queuedb.Head
		rows  []*queuedb.Row
		bytes int64
	)
	if heads, c.err = c.tx.Scan(ctx, scan); c.err == nil {
		// The lock keeps their bodies from ageing out before they are copied.
		rows, c.err = c.tx.Lock(ctx, queuedb.Leases(heads))
	}
	queuedb.SortRows(rows)
	for _, row := range rows {
		if bytes >= replayBytes {
			return true
		}
		if !c.hasRoom(ctx, to, row) {
			return false
		}
		c.enter(ctx, to, c.replayed(ctx, to, row))
		r.After, r.Replayed, bytes = row.Key, r.Replayed+1, bytes+row.Size
	}
	r.Done = len(heads) < pageRows
	return true
}

// replayed makes a retained row a new message, sent straight to a queue.
func (c *change) replayed(ctx context.Context, to *routing.Queue, row *queuedb.Row) *queuedb.Row {
	fresh := c.copyTo(ctx, to, row)
	fresh.Detach()
	if fresh.CreatedAt == 0 {
		fresh.CreatedAt = row.StoredAt
	}
	fresh.ID, fresh.StoredAt, fresh.Attempts, fresh.Lapses = fresh.RowID, c.now, 0, 0
	record.Reroute(fresh, queue.DefaultExchange, row.Topic)
	record.SetExpiry(fresh, c.now, to.MessageTTL)
	c.note(to, fresh, queue.Event{Kind: queue.EventRouted})
	return fresh
}
