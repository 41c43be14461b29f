package consume

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"sync"

	"github.com/millrace-mq/millrace/broker/internal/engine"
	"github.com/millrace-mq/millrace/broker/internal/policy"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/w3c"
	"github.com/millrace-mq/millrace/broker/queue"
)

// maxHeld bounds the memory that a client takes by never settling. It is above AMQP's largest prefetch.
const maxHeld = 1 << 16

// Unacked is the messages that are out with one channel. A nil one has none.
type Unacked struct {
	runtime *Runtime
	// connection ends with the cause of the connection's end, and quarantine is its too.
	connection context.Context
	quarantine *Quarantine
	ctx        context.Context
	end        context.CancelFunc
	consumers  Group
	closeOnce  sync.Once

	mu     sync.Mutex
	held   map[queuedb.Lease]heldMessage
	closed bool
	// freed, if not nil, is closed when there is room again.
	freed chan struct{}
}

type heldMessage struct {
	*Delivery
	renewed bool
	// bequeaths says that the headers, which are not kept, may have had one that outputs inherit.
	bequeaths bool
}

// answer completes a settle with what is known of the delivery.
func (m heldMessage) answer(s engine.Settle) engine.Settle {
	s.Lease, s.Began = m.row.Lease, m.began
	if m.sub != nil {
		s.Consumer, s.ConsumerHost = m.sub.options.Name, m.sub.host
	}
	if s.Acks() {
		s.Row = m.row
	}
	return s
}

// ErrChannelClosed is the cause of a connection's end where its client closed it.
var ErrChannelClosed = fmt.Errorf("%w: the connection or channel has been closed", queue.ErrClosed)

// NewUnacked makes those of a new channel.
func (r *Runtime) NewUnacked(connection context.Context, quarantine *Quarantine) *Unacked {
	u := &Unacked{runtime: r, connection: connection, quarantine: quarantine}
	u.ctx, u.end = context.WithCancel(connection)
	return u
}

// add takes over deliveries, unless the channel is closed.
func (u *Unacked) add(deliveries []*Delivery, renewed bool) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.closed {
		return false
	}
	if u.held == nil {
		u.held = map[queuedb.Lease]heldMessage{}
	}
	for _, d := range deliveries {
		u.held[d.row.Lease] = heldMessage{d, renewed, strings.Contains(d.row.Headers, w3c.ParentHeader) || strings.Contains(d.row.Headers, queue.UndoHeader)}
		// An ack needs neither.
		d.row.Body, d.row.Headers = nil, ""
		d.unacked.Store(u)
	}
	if renewed {
		u.runtime.leases.add(deliveries)
	}
	return true
}

// room returns how many more messages the channel may take. If none, it also returns what to wait on.
func (u *Unacked) room() (int, <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if len(u.held) >= maxHeld {
		now := u.runtime.db.Now()
		maps.DeleteFunc(u.held, func(_ queuedb.Lease, m heldMessage) bool { return !m.renewed && m.until.Load() <= now })
	}
	if len(u.held) < maxHeld {
		return maxHeld - len(u.held), nil
	}
	if u.freed == nil {
		u.freed = make(chan struct{})
	}
	return 0, u.freed
}

// Busy reports whether the client still has a message to settle.
func (u *Unacked) Busy() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	now := u.runtime.db.Now()
	for _, m := range u.held {
		if m.renewed || m.until.Load() > now {
			return true
		}
	}
	return false
}

// each visits those of the leases that the channel holds.
func (u *Unacked) each(leases []queuedb.Lease, visit func(i int, m heldMessage)) {
	if u == nil {
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for i, lease := range leases {
		if m, ok := u.held[lease]; ok {
			visit(i, m)
		}
	}
}

// bequeaths reports whether a held message may have had a header that its outputs inherit.
func (u *Unacked) bequeaths(lease queuedb.Lease) (may bool) {
	u.each([]queuedb.Lease{lease}, func(_ int, m heldMessage) { may = m.bequeaths })
	return may
}

// forget lets go of leases that have ended.
func (u *Unacked) forget(leases ...queuedb.Lease) {
	u.each(leases, func(i int, m heldMessage) {
		delete(u.held, leases[i])
		u.letGo(m)
		if u.freed != nil {
			close(u.freed)
			u.freed = nil
		}
	})
}

func (u *Unacked) letGo(m heldMessage) {
	u.runtime.leases.remove(m.Delivery)
	if m.leave != nil {
		m.leave()
	}
}

// Close ends the channel's consumers, and puts back what it holds.
func (u *Unacked) Close(vanished bool) (err error) {
	u.closeOnce.Do(func() {
		u.end()
		u.consumers.Shutdown(context.Background())
		u.mu.Lock()
		held := u.held
		u.held, u.closed = nil, true
		u.mu.Unlock()
		err = u.putBack(held, vanished)
	})
	return err
}

// putBack frees messages. Where attempts are capped, those of a client that vanished lapse instead
// of failing, since any one of them may have killed it.
func (u *Unacked) putBack(held map[queuedb.Lease]heldMessage, vanished bool) error {
	c := u.runtime
	ctx, cancel := context.WithTimeout(context.Background(), c.Timeout)
	defer cancel()
	var (
		lapsing []queuedb.Lease
		ops     []*engine.Op
	)
	settle := engine.Settle{Outcome: policy.Outcome{Kind: policy.Failed, AtOnce: true}}
	// A connection that the node ended says nothing about the client, or about its messages.
	if cause := context.Cause(u.connection); cause != nil && !errors.Is(cause, ErrChannelClosed) {
		settle.Kind, settle.Error, vanished = policy.Released, queue.ErrorText(cause), false
	}
	topology := c.engine.Catalog.Cached()
	for lease, m := range held {
		u.letGo(m)
		if q := topology.ByID(lease.Queue); vanished && q != nil && q.MaxAttempts != queue.Unlimited {
			lapsing = append(lapsing, lease)
		} else {
			ops = append(ops, &engine.Op{Settles: []engine.Settle{m.answer(settle)}})
		}
	}
	err := c.engine.Lapse(ctx, lapsing)
	for _, failure := range c.engine.DoEach(ctx, ops) {
		if failure != nil {
			return errors.Join(err, failure)
		}
	}
	return err
}
