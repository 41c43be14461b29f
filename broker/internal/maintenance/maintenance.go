// Package maintenance runs a node's periodic tasks. Each is safe on any number of nodes at
// once; most run only on the oldest live node, to spare the database.
package maintenance

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/engine"
	"github.com/millrace-mq/millrace/broker/internal/history"
	"github.com/millrace-mq/millrace/broker/internal/membership"
	"github.com/millrace-mq/millrace/broker/internal/metadb"
	"github.com/millrace-mq/millrace/broker/internal/observe"
	"github.com/millrace-mq/millrace/broker/internal/scheduler"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Tasks holds the passes' schedules.
type Tasks struct {
	engine    *engine.Engine
	member    *membership.Member
	expiry    expiry
	alarms    *Alarms
	unread    unread
	retention retention
	census    census
	schedules *scheduler.Scheduler
	history   *history.History
}

// New makes the passes for a node.
func New(e *engine.Engine, member *membership.Member, alarms *Alarms, schedules *scheduler.Scheduler, h *history.History) *Tasks {
	return &Tasks{
		engine: e, member: member, alarms: alarms, expiry: expiry{engine: e, alarms: alarms}, unread: unread{engine: e}, retention: retention{engine: e},
		census: census{engine: e, meta: metadb.On(e.DB.Pool()), resting: map[uint64]rest{}}, schedules: schedules, history: h,
	}
}

// Run schedules the passes until ctx ends, and waits for them.
func (t *Tasks) Run(ctx context.Context) {
	var loops sync.WaitGroup
	every := func(interval time.Duration, name string, leaderOnly bool, pass func(context.Context) error) {
		loops.Go(func() {
			loop(ctx, interval, t.engine.Logger.With("pass", name), func() error {
				if leaderOnly && !t.member.Leader() {
					return nil
				}
				return pass(ctx)
			})
		})
	}
	every(t.member.Period(), "heartbeat", false, t.member.Beat)
	every(100*time.Millisecond, "admission", false, t.admit)
	every(time.Second, "expiry", true, t.expiry.pass)
	loops.Go(func() { t.alarms.run(ctx, t.engine.DB.Now, t.expiry.ring) })
	loops.Go(func() { t.fireSchedules(ctx) })
	every(500*time.Millisecond, "unread", true, t.unread.pass)
	every(250*time.Millisecond, "turns", true, t.shareOut)
	every(time.Second, "queues", true, t.reconcileQueues)
	every(time.Second, "retention", true, func(ctx context.Context) error { return t.retention.pass(ctx, false) })
	observer := t.engine.Observer
	every(observe.PassPeriod, "traces", false, observer.Pass)
	every(250*time.Millisecond, "trace demand", false, observer.CompareDemand)
	every(500*time.Millisecond, "activity", false, func(ctx context.Context) error { return observer.Report(ctx, false) })
	every(queue.SamplePeriod, "census", true, func(ctx context.Context) error { return t.census.pass(ctx, true) })
	every(20*time.Second, "old activity", true, observer.Forget)
	every(20*time.Second, "old traces", true, t.history.Forget)
	loops.Wait()
}

// All runs every pass once, due or not.
func (t *Tasks) All(ctx context.Context) error {
	_, fired := t.schedules.FireDue(ctx, 0)
	return errors.Join(fired, t.member.Beat(ctx), t.admit(ctx), t.shareOut(ctx), t.expiry.pass(ctx), t.reconcileQueues(ctx), t.unread.pass(ctx), t.retention.pass(ctx, true),
		t.Flush(ctx), t.census.pass(ctx, false), t.engine.Observer.Forget(ctx), t.history.Forget(ctx))
}

// Flush stores the traces and activity that this node has not yet written.
func (t *Tasks) Flush(ctx context.Context) error {
	return errors.Join(t.engine.Observer.WriteTraces(ctx), t.engine.Observer.Report(ctx, true))
}

func loop(ctx context.Context, interval time.Duration, log *slog.Logger, pass func() error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for failing := false; ; {
		failing = logOnce(ctx, log, pass(), failing)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// logOnce writes one line for each spell of trouble, and reports whether there is one. An outage is for the
// consumers and publishers to report.
func logOnce(ctx context.Context, log *slog.Logger, err error, failing bool) bool {
	if err != nil && !failing && ctx.Err() == nil {
		level := slog.LevelError
		if errors.Is(err, queue.ErrUnavailable) || errors.Is(err, queue.ErrOutcomeUnknown) {
			level = slog.LevelDebug
		}
		log.Log(ctx, level, "a periodic task failed, and will try again", "error", err)
	}
	return err != nil
}

func (t *Tasks) admit(ctx context.Context) error {
	_, err := t.engine.AdmitStaged(ctx)
	return err
}

func (t *Tasks) shareOut(ctx context.Context) (err error) {
	for _, q := range t.engine.Catalog.Cached().Queues {
		if q.Fair && err == nil {
			err = t.engine.ShareOut(ctx, q)
		}
	}
	return err
}
