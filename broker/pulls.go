package broker

import (
	"context"
	"sync"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/routing"
	"github.com/millrace-mq/millrace/broker/internal/store"
)

// pullMarks remembers when each queue was last marked as pulled from, so that few pulls write.
type pullMarks struct {
	mu   sync.Mutex
	next map[uint64]int64
}

func markEvery(q *routing.Queue) time.Duration {
	if q.Expires > 0 {
		return min(max(q.Expires/4, minPeriod), time.Second)
	}
	return time.Second
}

// markPulled keeps a queue from expiring, and makes it count as having a live consumer.
func (b *Broker) markPulled(ctx context.Context, q *routing.Queue) error {
	const (
		liveFor  = 3 * time.Second
		maxMarks = 10_000
	)
	now := b.store.Now()
	next := now + markEvery(q).Microseconds()
	b.pulls.mu.Lock()
	due := b.pulls.next[q.ID] <= now
	if due {
		if b.pulls.next == nil || len(b.pulls.next) > maxMarks {
			b.pulls.next = map[uint64]int64{}
		}
		b.pulls.next[q.ID] = next
	}
	b.pulls.mu.Unlock()
	if !due {
		return nil
	}
	return store.Retry(ctx, b.cfg.Timeout, func() error {
		_, err := b.store.UseQueue(ctx, q.ID, store.Use{At: next, PulledUntil: now + liveFor.Microseconds()})
		return err
	})
}
