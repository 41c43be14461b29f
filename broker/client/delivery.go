package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/chain"
	"github.com/millrace-mq/millrace/broker/internal/w3c"
	"github.com/millrace-mq/millrace/broker/queue"
)

var errDropped = fmt.Errorf("%w: the connection that held the message has ended", queue.ErrLeaseLost)

// Delivery is a pushed message. The server holds it for this client until it is settled, by Ack,
// Nack or Commit. The first of them counts. Its methods are safe for concurrent use.
type Delivery struct {
	queue.Stored

	feed    *feed
	conn    *conn
	receipt queue.Receipt
	arrived time.Time

	ctx     context.Context
	cancel  context.CancelCauseFunc
	unwatch func() bool
}

// Next waits for a message, and for fewer than Concurrency to be out. Once the subscription is
// ending, it returns why: ErrClosed, ErrNotFound for a deleted queue, or the end of Subscribe's context.
func (s *Subscription) Next(ctx context.Context) (*Delivery, error) {
	for ctx.Err() == nil && s.active.Err() == nil {
		if d := s.take(); d != nil {
			return d, nil
		}
		select {
		case <-s.ready:
		case <-ctx.Done():
		case <-s.active.Done():
		}
	}
	// A wake-up that this call took may have been meant for another.
	signal(s.ready)
	return nil, cmp.Or(context.Cause(s.active), ctx.Err())
}

func (s *Subscription) take() *Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.buffer) > 0 && s.buffer[0].lost() {
		s.releaseBuffered((*Delivery).lost)
	}
	if len(s.buffer) == 0 || len(s.running) >= s.options.Concurrency || s.active.Err() != nil {
		return nil
	}
	d := s.buffer[0]
	s.buffer[0], s.buffer = nil, s.buffer[1:]
	d.feed.buffered--
	s.running[d] = struct{}{}
	d.ctx, d.cancel = context.WithCancelCause(queue.WithMessage(w3c.Extract(s.base, d.Headers), &d.Stored))
	d.unwatch = context.AfterFunc(d.conn.life, func() {
		if d.lost() {
			d.cancel(errDropped)
		}
	})
	if len(s.buffer) > 0 {
		signal(s.ready)
	}
	s.topUp()
	return d
}

// lost reports whether the message may have passed to another consumer.
func (d *Delivery) lost() bool { return d.receipt != "" && d.conn.life.Err() != nil }

// Context carries the message for queue.MessageFrom, and its trace context. It ends when the message is settled; with the
// cause ErrLeaseLost, when its connection drops; and with the cause ErrClosed, when the grace is over.
func (d *Delivery) Context() context.Context { return d.ctx }

// Ack deletes the message. It returns at once, and acks go to the server in batches. If one is lost,
// the message is delivered again.
func (d *Delivery) Ack() { d.finish(&verdict{queue: d.feed.sub.queue, ack: true}) }

// Nack gives the message back, or dead-letters it, and returns at once. Dead wins over the other
// options, and Delay over AtOnce. Once the context has ended, a failure says nothing of the message,
// so it is only released.
func (d *Delivery) Nack(options queue.NackOptions) {
	v := verdict{queue: d.feed.sub.queue, options: options}
	v.options.Delay = max(options.Delay, 0)
	if options.Error != "" {
		v.options.Error = queue.ErrorText(errors.New(options.Error))
	}
	switch {
	case d.ctx.Err() != nil:
		v = release(v.queue)
	case options.Dead:
		v.options = queue.NackOptions{Dead: true, Error: v.options.Error}
	case options.Delay > 0:
		v.options.AtOnce = false
	}
	d.finish(&v)
}

// Commit acks the message and publishes its outputs in one transaction, in the message's group.
// They inherit from it as queue.Transaction says.
// An output for a topic that nobody reads is kept, as with KeepUnread, unless it has DropUnroutable.
// After an error the message still has to be settled.
func (d *Delivery) Commit(ctx context.Context, outputs ...queue.Message) ([]queue.ID, error) {
	tx := queue.Transaction{Messages: slices.Clone(outputs)}
	for i := range tx.Messages {
		m := &tx.Messages[i]
		chain.Descend(m, &d.Stored)
		m.KeepUnread = !m.DropUnroutable
	}
	if d.receipt != "" {
		tx.Acks = []queue.Receipt{d.receipt}
	}
	ids, err := d.feed.sub.client.Commit(ctx, tx)
	if err == nil {
		d.finish(nil)
	}
	return ids, err
}

// finish frees the message's slot, unless that has been done. v is nil if the server already knows.
func (d *Delivery) finish(v *verdict) {
	s := d.feed.sub
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, out := s.running[d]; !out {
		return
	}
	delete(s.running, d)
	d.unwatch()
	d.cancel(nil)
	if v != nil {
		s.submit(d, *v)
	}
	d.feed.finished[0]++
	if len(s.buffer) > 0 {
		signal(s.ready)
	}
	signal(s.progress)
	s.topUp()
}
