package consume

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker/internal/chain"
	"github.com/millrace-mq/millrace/broker/internal/engine"
	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Delivery is one leased message. broker.Delivery is its public face, and describes its methods.
type Delivery struct {
	// returning says that the buffer has given it back.
	returning bool

	sub       *Subscription
	row       *queuedb.Row
	message   queue.Stored
	claimedAt time.Time
	// began is when the consumer got it, on the database's clock.
	began int64
	// until is when the lease ends, as far as we know.
	until    atomic.Int64
	settling atomic.Bool
	// inGroup is for whoever empties the buffer.
	inGroup bool
	// leave lets the quarantine know that this message is done.
	leave func()
	// unacked is set once the message is out with a remote client.
	unacked atomic.Pointer[Unacked]

	// ctx is the message's own context, which no middleware has replaced.
	ctx context.Context
	msg *message.Message
	// away is the answer of databaseAway, once asked.
	asked sync.Once
	away  bool
	// reportAt is how long it may run before that is next logged. It is for watchLeases.
	reportAt time.Duration

	mu     sync.Mutex
	cancel context.CancelCauseFunc
	lost   bool
	ended  bool
	// traced holds the attempt's span, if it has one.
	traced context.Context
	result
}

// result is what the consumer has recorded.
type result struct {
	decision *engine.Settle
	policy   queue.RetryPolicy
	// outputs, onAck and tx go with a plain ack, and onDead with a dead letter.
	outputs       []*record.Draft
	onAck, onDead []engine.Note
	tx            *mysql.HandlerTx
	// txDone says that the work in tx has returned.
	txDone bool
	// txErr is what Transact last returned.
	txErr error
	// journal is the last entry in the record of its run.
	journal *engine.Journaling
}

var errSettled = fmt.Errorf("%w: the message has already been settled", queue.ErrLeaseLost)

type deliveryKey struct{}

// DeliveryFrom returns the delivery of a message's context, if a Subscriber of this package sent it.
func DeliveryFrom(ctx context.Context) (*Delivery, bool) {
	d, ok := ctx.Value(deliveryKey{}).(*Delivery)
	return d, ok
}

// Message returns the message as it was claimed.
func (d *Delivery) Message() *queue.Stored { return &d.message }

// Emit adds any number of messages to publish in the ack's transaction.
func (d *Delivery) Emit(outputs ...queue.Message) error {
	drafts, err := d.draft(outputs)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ended {
		return errSettled
	}
	d.outputs = append(d.outputs, drafts...)
	return nil
}

func (d *Delivery) draft(outputs []queue.Message) ([]*record.Draft, error) {
	outputs = slices.Clone(outputs)
	for i := range outputs {
		m := &outputs[i]
		chain.Descend(m, &d.message)
		// The handler has run, and can no longer act on a refusal.
		m.KeepUnread, m.Unkeyed = !m.DropUnroutable, true
	}
	return d.sub.client.Drafter.Unbatched(d.withSpan(outputs), "")
}

// Reset drops the outputs, the notes for an ack and the transaction recorded so far.
func (d *Delivery) Reset() {
	d.attach(nil)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.outputs, d.onAck, d.journal = nil, nil, nil
}

// over reports whether the lease has ended.
func (d *Delivery) over(now int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.lost || d.until.Load() <= now
}

// begin gives the message its context, unless the lease ended while it was buffered.
func (d *Delivery) begin(msg *message.Message, now int64) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.lost || d.until.Load() <= now {
		return false
	}
	d.ctx, d.cancel = context.WithCancelCause(d.sub.base)
	d.msg, d.policy.Attempts = msg, d.sub.options.MaxAttempts
	msg.SetContext(queue.WithMessage(context.WithValue(d.ctx, deliveryKey{}, d), &d.message))
	return true
}

func (d *Delivery) started() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.cancel != nil
}

func (d *Delivery) end() (_ result, first bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	first, d.ended = !d.ended, true
	return d.result, first
}

// Note gives a hook a value if the delivery ends in a dead letter or, if not onDead, in a plain ack.
func (d *Delivery) Note(hook *engine.Hook, value any, onDead bool) {
	note := engine.Note{Audience: engine.Audience{Hook: hook, Tenant: d.sub.queue.Tenant}, Value: value}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.ended:
	case onDead:
		d.onDead = append(d.onDead, note)
	default:
		d.onAck = append(d.onAck, note)
	}
}

// lose tells the handler that its lease is over.
func (d *Delivery) lose() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lost = true
	if d.cancel != nil {
		d.cancel(queue.ErrLeaseLost)
	}
	// Whoever has the message now may need its locks.
	if d.tx != nil && !d.ended {
		d.tx.Abandon()
	}
}
