package engine

import (
	"context"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
)

// A user's transaction may stay open for minutes, so it must not lock an order key or a counter.
// Its rows wait in the staged lane instead, and meet the queue's rules after it has committed.

// AdmitStaged admits the committed staged rows of every queue, and returns how many there were.
func (e *Engine) AdmitStaged(ctx context.Context) (admitted int, err error) {
	candidates := slices.DeleteFunc(slices.Clone(e.Catalog.Cached().Queues), func(q *routing.Queue) bool { return !q.MayStage })
	for chunk := range slices.Chunk(queueIDs(candidates), pageRows) {
		found, err := e.DB.WithStaged(ctx, chunk)
		if err != nil {
			return admitted, err
		}
		for _, id := range slices.Compact(found) {
			n, err := e.admitQueue(ctx, id, e.finish)
			if admitted += n; err != nil {
				return admitted, err
			}
		}
	}
	return admitted, nil
}

// AdmitEarlier lets a reader of a queue see what users' transactions have committed to it.
func (e *Engine) AdmitEarlier(ctx context.Context, q *routing.Queue) error {
	return e.admitEarlier(ctx, []*routing.Queue{q})
}

// AdmitSome is AdmitEarlier for one page, which bounds the cost of a look. The admission task does the rest.
func (e *Engine) AdmitSome(ctx context.Context, q *routing.Queue) error {
	if !q.MayStage {
		return nil
	}
	_, err := e.admitQueue(ctx, q.ID, e.step)
	return NotWritten(err)
}

// admitEarlier keeps a publish from overtaking one that a user's transaction committed before it.
func (e *Engine) admitEarlier(ctx context.Context, destinations []*routing.Queue) error {
	for _, q := range destinations {
		if !q.MayStage {
			continue
		}
		if _, err := e.admitQueue(ctx, q.ID, e.finish); err != nil {
			return NotWritten(err)
		}
	}
	return nil
}

func (e *Engine) admitQueue(ctx context.Context, queueID uint64, do func(context.Context, *walk) error) (int, error) {
	last, err := e.DB.LastStaged(ctx, queueID)
	if err != nil || last == 0 {
		return 0, err
	}
	// It waits for rows that another node is admitting, where skipping them would change the order.
	w := &walk{
		Scan: queuedb.Scan{Queue: queueID, Span: queuedb.Span{FirstLane: queuedb.StagedLane, LastLane: queuedb.StagedLane, ToDue: last}},
		act: func(c *change, q *routing.Queue, row *queuedb.Row) bool {
			c.take(ctx, q, row)
			c.admit(ctx, q, row)
			return true
		},
	}
	err = do(ctx, w)
	return w.acted, err
}
