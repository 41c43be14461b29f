package broker

import (
	"context"
	"sync"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/store"
)

const (
	// horizon is how much work a subscription claims ahead, at the pace of its handlers. So fast
	// handlers get deep batches, and slow ones leave the rest to other processes.
	horizon = 100 * time.Millisecond
	// maxBuffered is how long a claimed message may wait for a slot before it is given back.
	maxBuffered = time.Second
	// maxHandedOff is deeper than a claim, so that in a chain of stages the first is the one that waits.
	maxHandedOff = 3 * store.MaxClaim
	// minBrisk is the messages in a horizon from which saving claims is worth holding more than was asked for.
	minBrisk = 200
)

// flow is a subscription's buffer, and the count of what it has out.
type flow struct {
	concurrency int
	// prefetch is off under a shared limit, where a claimed message must start at once.
	prefetch bool
	// room wakes the claimer, and work the dispatcher. settled says that a lease has ended.
	room, work, settled chan struct{}

	mu       sync.Mutex
	buffer   []*Delivery
	running  int
	settling int
	// failing counts the settles that are waiting for the database to come back.
	failing int
	// pace is the recent time that one message takes, or 0 if that is unknown.
	pace time.Duration
	// stalled says that the buffer was given back behind messages that are still out.
	stalled bool
	// reserved counts the messages that are being handed off to the buffer.
	reserved int
	closed   bool
	// remote says that concurrency is a client's credit, which comes and goes.
	remote bool
	// flowing is how many messages went out in the last horizon, and counted those since countedFrom.
	flowing, counted int
	countedFrom      time.Time
	// missedAt is when a publisher last waited in vain, and rest how long none waits again.
	missedAt time.Time
	rest     time.Duration
}

// wentOut measures the flow.
func (f *flow) wentOut() {
	if f.counted++; f.counted%32 != 0 {
		return
	}
	if since := time.Since(f.countedFrom); since >= horizon {
		f.flowing, f.counted, f.countedFrom = int(int64(f.counted)*int64(horizon)/int64(since)), 0, time.Now()
	}
}

// brisk reports whether messages are going out by the thousand a second.
func (f *flow) brisk() bool { return f.flowing >= minBrisk && time.Since(f.countedFrom) < 4*horizon }

func newFlow(concurrency int, prefetch bool) *flow {
	return &flow{
		concurrency: concurrency, prefetch: prefetch,
		room: make(chan struct{}, 1), work: make(chan struct{}, 1), settled: make(chan struct{}, 1),
	}
}

func notify(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// update changes the flow under its lock, and wakes whoever can now go on.
func (f *flow) update(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
	if f.wanted() > 0 {
		notify(f.room)
	}
	if f.startable() {
		notify(f.work)
	}
}

func (f *flow) startable() bool { return len(f.buffer) > 0 && f.running < f.concurrency }

// ahead is how many messages may wait in the buffer, up to a cap.
func (f *flow) ahead(most int64) int {
	if f.remote && f.brisk() {
		return min(2*f.flowing, int(most))
	}
	if f.pace == 0 || !f.prefetch {
		return 0
	}
	return int(min(int64(f.concurrency)*int64(horizon)/int64(f.pace), most))
}

// space is how many more messages could start soon. There is none while finished ones pile up
// behind a slow database.
func (f *flow) space(most int64) int {
	if f.stalled || f.failing > 0 || int64(f.settling) > 2*most {
		return 0
	}
	return max(f.ahead(most)+f.free(), 0)
}

// free is the slots that no message has or waits for. It is negative while some wait.
func (f *flow) free() int { return f.concurrency - f.running - len(f.buffer) - f.reserved }

// wanted is how many messages to claim now. It waits for the buffer to run half empty, so that
// claims are few and large.
func (f *flow) wanted() int {
	if len(f.buffer) > f.ahead(store.MaxClaim)/2 {
		return 0
	}
	return min(f.space(store.MaxClaim), store.MaxClaim)
}

// reserve sets space aside for a hand-off, and counts that in pending so that a shutdown awaits it.
// Producers' messages are taken only if they can start at once or go out briskly.
func (f *flow) reserve(n int, fromProducers bool, pending *sync.WaitGroup) (ok bool) {
	f.update(func() {
		willing := f.prefetch && !fromProducers || (f.prefetch || f.remote) && (n <= f.free() || f.brisk())
		if ok = willing && !f.closed && n <= f.space(maxHandedOff); ok {
			f.reserved += n
			pending.Add(1)
		}
	})
	return ok
}

func (f *flow) unreserve(n int) { f.update(func() { f.reserved -= n }) }

// awaitRoom returns how many messages to claim, or 0 if ctx ended first.
func (f *flow) awaitRoom(ctx context.Context) int {
	for ctx.Err() == nil {
		f.mu.Lock()
		wanted := f.wanted()
		f.mu.Unlock()
		if wanted > 0 {
			return wanted
		}
		select {
		case <-f.room:
		case <-ctx.Done():
		}
	}
	return 0
}

// add buffers deliveries, unless the flow is closed.
func (f *flow) add(deliveries []*Delivery) (ok bool) {
	f.update(func() {
		if ok = !f.closed; ok {
			f.buffer = append(f.buffer, deliveries...)
		}
	})
	return ok
}

// next takes a slot for the next message. It returns nil if either is lacking.
func (f *flow) next() (d *Delivery) {
	f.update(func() {
		if f.startable() {
			d, f.buffer[0], f.buffer = f.buffer[0], nil, f.buffer[1:]
			f.running++
			f.wentOut()
		}
	})
	return d
}

// allow sets how many messages a remote consumer wants, which has no slots to wait for.
func (f *flow) allow(n int) { f.update(func() { f.concurrency = n }) }

func (f *flow) buffered() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(f.buffer)
}

// shift takes the next message for a remote consumer, if there is one and it suits.
func (f *flow) shift(suits func(*Delivery) bool) (d *Delivery) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.buffer) > 0 && suits(f.buffer[0]) {
		d, f.buffer[0], f.buffer = f.buffer[0], nil, f.buffer[1:]
		f.wentOut()
	}
	return d
}

// find returns the first buffered messages that suit, and leaves them there.
func (f *flow) find(most int, suits func(*Delivery) bool) (found []*Delivery) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, d := range f.buffer {
		if len(found) < most && suits(d) {
			found = append(found, d)
		}
	}
	return found
}

// finished frees a slot. took is 0 if the message never ran.
func (f *flow) finished(took time.Duration) {
	f.update(func() {
		f.running--
		f.stalled = false
		switch {
		case took == 0:
		case f.pace == 0:
			f.pace = took
		default:
			f.pace += (took - f.pace) / 16
		}
	})
}

func (f *flow) count(settling, failing int) {
	f.update(func() { f.settling, f.failing = f.settling+settling, f.failing+failing })
}

// takeStale empties a buffer whose first message has waited too long.
func (f *flow) takeStale() (stale []*Delivery) {
	f.update(func() {
		if len(f.buffer) > 0 && time.Since(f.buffer[0].claimedAt) > maxBuffered {
			stale, f.buffer, f.pace, f.stalled = f.buffer, nil, 0, f.running > 0
		}
	})
	return stale
}

// taken says that the consumer is reading again.
func (f *flow) taken() { f.update(func() { f.stalled = false }) }

// close returns what is left in the buffer.
func (f *flow) close() (all []*Delivery) {
	f.update(func() { all, f.buffer, f.closed = f.buffer, nil, true })
	return all
}
