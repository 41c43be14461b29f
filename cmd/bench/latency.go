package main

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

// pace says when messages are published, one a call.
type pace struct {
	// The time between two is gap and a random part of jitter.
	gap, jitter time.Duration
	// warmUp more messages go first, and are left out of the figure.
	warmUp int
}

var (
	// idlePace leaves the system at rest before each message, and cannot fall in step with a poll.
	idlePace   = pace{gap: 100 * time.Millisecond, jitter: 50 * time.Millisecond, warmUp: 4}
	steadyPace = pace{gap: time.Second / 200, warmUp: 200}
)

// latency is a quantile of the milliseconds from the start of a publish call to the start of its handler.
func latency(p pace, quantile float64) measurement {
	return func(ctx context.Context, t *trial) (float64, error) {
		t.workload.messages += p.warmUp
		t.workload.sparse = true
		var sentAt []int64
		if err := t.onEmptyQueue(ctx, func(ctx context.Context, t *trial) (err error) {
			if err := t.session.consume(ctx); err != nil {
				return err
			}
			runtime.GC()
			if sentAt, err = p.publish(ctx, t); err != nil {
				return err
			}
			return finish(ctx, t)
		}); err != nil {
			return 0, err
		}
		var waits []float64
		for n := p.warmUp; n < len(sentAt); n++ {
			waits = append(waits, float64(t.ledger.handledAt[n].Load()-sentAt[n])/float64(time.Millisecond))
		}
		slices.Sort(waits)
		return waits[int(math.Ceil(quantile*float64(len(waits))))-1], nil
	}
}

// publish keeps to its timetable while earlier calls are stalled, so that a stall cannot hide itself.
func (p pace) publish(ctx context.Context, t *trial) (sentAt []int64, err error) {
	sentAt = make([]int64, len(t.bodies))
	group, ctx := errgroup.WithContext(ctx)
	due := time.Now()
	for n := range t.bodies {
		due = due.Add(p.gap + rand.N(p.jitter+1))
		if err = pause(ctx, time.Until(due)); err != nil {
			break
		}
		group.Go(func() error {
			sentAt[n] = time.Now().UnixNano()
			return t.session.publish(ctx, t.bodies[n:n+1])
		})
	}
	if failed := group.Wait(); failed != nil {
		return nil, failed
	}
	return sentAt, err
}
