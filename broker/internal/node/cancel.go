package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/queue"
)

// CancelChain removes all that is known to be stored of a message's chain, and returns how many copies. A run is
// cancelled as a run, so that its undo steps follow. mayRemove, if set, is asked about each queue first.
func (v *View) CancelChain(ctx context.Context, id queue.ID, mayRemove func(name string) error) (int, error) {
	chain, err := v.Chain(ctx, id)
	if err != nil {
		return 0, err
	}
	c := &cancellation{View: v, seen: map[queuedb.Key]bool{}, stops: map[queue.ID]*runStop{}}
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
				err = c.take(ctx, row, chain.Traces)
			}
		}
		if err == nil {
			chain, err = v.Chain(ctx, chain.Root)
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
	// stops has the runs that were cancelled or have failed, by their messages. It has nil for a message that is none.
	stops map[queue.ID]*runStop
}

// runStop says when a run turned to its undo steps, and what is known to have come before.
type runStop struct {
	at      time.Time
	earlier []queue.Trace
}

// precedes does not go by the time alone, since a test's clock stands still.
func (r *runStop) precedes(m queue.Trace) bool {
	return !m.StoredAt.Before(r.at) && !slices.ContainsFunc(r.earlier, func(t queue.Trace) bool { return t.ID == m.ID })
}

// undoes reports whether a message comes of what a run published once it had stopped, such as a refund.
func (c *cancellation) undoes(ctx context.Context, m queue.Trace, known []queue.Trace) (bool, error) {
	for range known {
		parent := slices.IndexFunc(known, func(t queue.Trace) bool { return t.ID == m.ParentID })
		stop, asked := c.stops[m.ParentID]
		if !asked && parent >= 0 {
			var err error
			if stop, err = c.earlierStop(ctx, c.runOf(known[parent])); err != nil {
				return false, err
			}
			c.stops[m.ParentID] = stop
		}
		if stop != nil || parent < 0 {
			return stop != nil && stop.precedes(m), nil
		}
		m = known[parent]
	}
	return false, nil
}

// runOf names the run that a message started, if any.
func (c *cancellation) runOf(m queue.Trace) queue.RunRef {
	space := c.client.Catalog.Cached().Of(c.TenantName())
	for _, event := range m.Events {
		if q := space.ByName(event.Queue); q != nil && q.HasRuns() {
			return queue.RunRef{Workflow: q.Workflow.Name, ID: cmp.Or(m.MessageID, string(m.ID))}
		}
	}
	return queue.RunRef{}
}

// earlierStop returns nil unless a run has come to its undo steps already.
func (c *cancellation) earlierStop(ctx context.Context, ref queue.RunRef) (*runStop, error) {
	if ref.ID == "" {
		return nil, nil
	}
	run, err := c.Run(ctx, ref.Workflow, ref.ID, queue.RunOptions{Steps: true})
	if err != nil && !errors.Is(err, queue.ErrNotFound) {
		return nil, err
	}
	// It stopped when its last other step ended. The start of an undo step is on record only once that has ended too.
	stop, stopped := &runStop{}, run.Stopping
	for _, step := range run.Steps {
		switch {
		case step.Kind == queue.UndoStep:
			stopped = true
		case step.Kind == queue.ChildStep && step.State == queue.StepPending: // its children end first
			return nil, nil
		case step.EndedAt.After(stop.at):
			stop.at = step.EndedAt
		}
	}
	if !stopped {
		return nil, nil
	}
	return stop, nil
}

func (c *cancellation) take(ctx context.Context, row *queuedb.Row, known []queue.Trace) (err error) {
	q, copied := c.client.Catalog.Cached().ByID(row.Queue), queuedb.Key{Queue: row.Queue, RowID: row.ID}
	m := record.Subject(row)
	if m.ID = record.FormatID(c.db.ClusterID, row.ID); q == nil || c.seen[copied] {
		return nil
	}
	if spared, err := c.undoes(ctx, m, known); spared || err != nil {
		return err
	}
	c.seen[copied] = true
	var removed bool
	if command := record.RowCommand(c.db.ClusterID, row); q.HasRuns() && command.Starts() && row.Lane != queuedb.StagedLane && row.Lane != queuedb.PreparedLane {
		var stop *runStop
		if stop, err = c.earlierStop(ctx, queue.RunRef{Workflow: q.Workflow.Name, ID: command.Run}); err != nil {
			return err
		}
		c.stops[m.ID] = cmp.Or(stop, &runStop{c.Now(), known})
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
