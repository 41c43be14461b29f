package broker

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker/internal/idle"
	"github.com/millrace-mq/millrace/broker/internal/routing"
	"github.com/millrace-mq/millrace/broker/internal/store"
	"github.com/millrace-mq/millrace/broker/queue"
)

// subscription moves one queue's messages along: a claimer fills the buffer, a dispatcher empties
// it into free slots, and one goroutine for each message that is out waits for its Ack or Nack.
type subscription struct {
	broker *Broker
	cfg    SubscriberConfig
	queue  *routing.Queue
	log    *slog.Logger
	// consumer is the subscription's row in mq_consumer.
	consumer int64
	// number counts the broker's subscriptions.
	number int
	out    chan *message.Message
	flow   *flow
	watch  atomic.Pointer[idle.Watch]
	// sawPause says that no claim has followed a pause, so messages may be waiting unannounced.
	sawPause atomic.Bool
	// handedAt is its turn in hand-offs, under the lock of the broker's set.
	handedAt time.Time
	// These differ for a remote consumer. pump empties the buffer.
	pump      func()
	gate      *soloGate
	host      string
	exclusive bool

	// base has the values of Subscribe's context, and never ends.
	base context.Context
	// active ends when claiming should stop, and grace when running messages should.
	active, grace  context.Context
	stop, endGrace context.CancelFunc
	// held counts the deliveries that are claimed and not yet settled.
	held sync.WaitGroup
	done chan struct{}
}

func newSubscription(ctx context.Context, b *Broker, cfg SubscriberConfig, q *routing.Queue) *subscription {
	s := &subscription{
		broker: b, cfg: cfg, queue: q, log: b.cfg.Logger.With("queue", q.Name),
		out: make(chan *message.Message), flow: newFlow(cfg.Concurrency, cfg.throttle() == nil),
		base: context.WithoutCancel(ctx), done: make(chan struct{}), number: int(b.subscribed.Add(1)),
		gate: b.gate, host: b.host,
	}
	s.pump = s.dispatch
	if q.Tenant != queue.DefaultTenant {
		s.log = s.log.With("tenant", q.Tenant)
	}
	s.active, s.stop = context.WithCancel(ctx)
	s.grace, s.endGrace = context.WithCancel(context.Background())
	return s
}

// start lists the subscription in the database and with its owners, and runs it.
func (s *subscription) start(ctx context.Context, owners ...*subscriptionSet) (err error) {
	end := func() {
		s.stop()
		s.endGrace()
		close(s.out)
		for _, owner := range owners {
			owner.remove(s)
		}
		close(s.done)
	}
	for _, owner := range owners {
		if !owner.add(s) {
			end()
			return errSubscriberClosed
		}
	}
	if s.consumer, err = s.broker.node.AddConsumer(ctx, store.Consumer{Queue: s.queue.ID, Name: s.cfg.Name, Host: s.host, Exclusive: s.exclusive}); err != nil {
		end()
		return err
	}
	go func() {
		defer end()
		s.run()
	}()
	return nil
}

func (s *subscription) run() {
	var loops sync.WaitGroup
	loops.Go(s.claim)
	loops.Go(s.pump)

	<-s.active.Done()
	defer time.AfterFunc(s.cfg.Grace, s.endGrace).Stop()
	loops.Wait()
	s.release(s.flow.close())
	s.held.Wait()

	leaving, cancel := context.WithTimeout(s.base, farewell)
	defer cancel()
	s.broker.node.RemoveConsumer(leaving, s.consumer)
	if q := s.broker.catalog.Cached().ByID(s.queue.ID); q != nil && q.AutoDelete {
		_, _ = s.broker.catalog.DeleteIfIdle(leaving, q) // upkeep tries again
	}
}

// hold makes deliveries of leased rows, and keeps their leases alive until they are settled.
func (s *subscription) hold(rows []store.Claimed, until int64) []*Delivery {
	deliveries, now := make([]*Delivery, len(rows)), time.Now()
	for i, claimed := range rows {
		deliveries[i] = &Delivery{sub: s, row: claimed.Row, claimedAt: now}
		deliveries[i].until.Store(until)
	}
	s.held.Add(len(rows))
	s.broker.leases.add(deliveries)
	return deliveries
}

// pause waits, and reports false if the subscription began to end first.
func (s *subscription) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.active.Done():
		return false
	}
}
