package node

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/queue"
)

// CancelChain removes all that is known to be stored of a message's chain, and returns how many copies. A run is
// cancelled as a run, so that its undo steps follow, and what those publish is spared.
// mayRemove, if set, is asked about each queue first.
func (v *View) CancelChain(ctx context.Context, id queue.ID, mayRemove func(name string) error) (int, error) {
	chain, err := v.Chain(ctx, id)
	if err != nil {
		return 0, err
	}
	c := &cancellation{View: v, seen: map[queuedb.Key]bool{}}
	// A stage may end between a look and the cancel, so it goes on until a look finds nothing new, and the status agrees.
	const rounds = 200
	for range rounds {
		rows, err := v.history.Stored(ctx, v.TenantName(), chain.Root)
		if err == nil && mayRemove != nil {
			err = v.eachQueue(rows, mayRemove)
		}
		before := len(c.seen)
		// The newest first: it is the likeliest to be running.
		for _, row := range slices.Backward(rows) {
			if err == nil {
				err = c.take(ctx, row)
			}
		}
		if err == nil {
			_ = v.observer.WriteTraces(ctx) // what is stored can still be found
			chain, err = v.settledChain(ctx, chain.Root)
		}
		if err != nil || len(c.seen) == before && chain.Remaining <= len(rows) {
			return c.cancelled, err
		}
	}
	return c.cancelled, fmt.Errorf("%w: the chain goes on faster than it can be cancelled: pause one of its queues first", queue.ErrConflict)
}

// cancellation is one call of CancelChain.
type cancellation struct {
	*View
	seen      map[queuedb.Key]bool
	cancelled int
}

func (c *cancellation) take(ctx context.Context, row *queuedb.Row) (err error) {
	q, copied := c.client.Catalog.Cached().ByID(row.Queue), queuedb.Key{Queue: row.Queue, RowID: row.ID}
	var m queue.Stored
	_ = record.Decode(&m, row, c.db.ClusterID, "", 0) // it reads what it can
	if q == nil || c.seen[copied] || m.Undoes() {
		return nil
	}
	c.seen[copied] = true
	var removed bool
	if command := record.RowCommand(c.db.ClusterID, row); q.HasRuns() && command.Starts() && row.Lane != queuedb.StagedLane && row.Lane != queuedb.PreparedLane {
		_, err = c.Publish(ctx, queue.CancelRun(q.Workflow.Name, command.Run))
		if removed = err == nil; errors.Is(err, queue.ErrConflict) {
			return nil // it has ended, or is being undone already
		}
	} else {
		removed, err = c.engine.Cancel(ctx, q, record.Ref{ID: row.ID})
	}
	if removed {
		c.cancelled++
	}
	return err
}

func (v *View) eachQueue(rows []*queuedb.Row, check func(name string) error) error {
	for _, row := range rows {
		if q := v.client.Catalog.Cached().ByID(row.Queue); q != nil {
			if err := check(q.Name); err != nil {
				return err
			}
		}
	}
	return nil
}
