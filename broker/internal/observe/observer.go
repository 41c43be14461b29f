// Package observe counts what happens to messages, and records the lives of those that are traced.
// It works behind the message's own transaction, so a crash can lose its last moments, and never a message.
package observe

import (
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/metadb"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/catalog"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Config is complete: the broker has filled in the defaults.
type Config struct {
	DB      *metadb.DB
	Catalog *catalog.Catalog
	Node    int64
	// Nodes says how many share the database.
	Nodes func() int
	// TraceAll overrides every queue's setting.
	TraceAll bool
}

// Observer is safe for concurrent use.
type Observer struct {
	Config
	// Dropped counts the events that were lost because the database could not take them in time.
	Dropped atomic.Int64

	// LeastLevel lets a test make the node sample.
	LeastLevel atomic.Int32
	// level is the budget's latest choice.
	level atomic.Int32

	mu     sync.Mutex
	meters map[uint64]*meter
	budget budget
	// gaps has the highest level of each slot that is yet to be written.
	gaps    map[int64]int
	pending []sighting
	// pendingBytes is roughly the memory that pending holds.
	pendingBytes int

	// writing guards the next three. It is a channel, so that a reader can give up waiting.
	writing       chan struct{}
	unwritten     []metadb.TracePart
	unwrittenGaps []metadb.Gap
	lastPart      int64

	// held is how long Pass has put off writing.
	held time.Duration
	// demanded is what CompareDemand last told the other nodes.
	demanded int

	reporting sync.Mutex
	reported  int64
}

// New makes an observer. Its passes must be scheduled.
func New(cfg Config) *Observer {
	return &Observer{Config: cfg, meters: map[uint64]*meter{}, gaps: map[int64]int{}, writing: make(chan struct{}, 1)}
}

// Traces reports whether a row's life is being recorded: by its queue's choice, or since it failed.
func (o *Observer) Traces(b *Batch, q *routing.Queue, row *queuedb.Row) bool {
	switch {
	case o.TraceAll, q.Trace == queue.TraceAll, hasFailed(row):
		return true
	case q.Trace == queue.TraceSample:
		return float64(record.ChainHash(record.ChainNumber(row))) < q.TracePercent/100*(1<<64)
	case q.Trace == queue.TraceFailures, q.Exclusive: // one client's replies and tails are no part of the work
		return false
	}
	return o.affords(b, row)
}

func hasFailed(row *queuedb.Row) bool {
	return row.Attempts > 1 || row.Lapses > 0 || row.LastError != "" || row.Deaths != ""
}

// inSample reports whether a row's chain is among those that a level takes.
func inSample(row *queuedb.Row, level int) bool {
	return level == 0 || bits.LeadingZeros64(record.ChainHash(record.ChainNumber(row))) >= level
}

// affords reports whether the budget has room for a row's chain.
func (o *Observer) affords(b *Batch, row *queuedb.Row) bool {
	// One level for a whole commit: if an ack is on record, so are its outputs.
	if !b.levelled {
		b.levelled, b.level = true, int(max(o.level.Load(), o.LeastLevel.Load()))
	}
	if inSample(row, b.level) {
		return true
	}
	b.skipped = true
	return false
}

// Batch collects events that count only if their transaction commits. The zero value is empty.
type Batch struct {
	tallies   []tally
	sightings []sighting
	// strays are arrivals in queues that choose not to trace them.
	strays []stray
	// level is that of the budget, once levelled. skipped says that it kept something off the record.
	level             int
	levelled, skipped bool
}

type stray struct {
	queue *routing.Queue
	row   *queuedb.Row
	event queue.Event
}

type tally struct {
	queue *routing.Queue
	queue.Activity
	leasesLost, removed int64
	runs                queue.RunActivity
}

// sighting is an event, with as much of its row as describes the message.
type sighting struct {
	tenant string
	row    queuedb.Row
	event  queue.Event
	// routine says that only the budget asked for it.
	routine     bool
	committedAt int64
}

func (b *Batch) tallyOf(q *routing.Queue) *tally {
	// A batch usually alternates between very few queues.
	recent := b.tallies[max(len(b.tallies)-4, 0):]
	at := slices.IndexFunc(recent, func(t tally) bool { return t.queue == q })
	if at < 0 {
		b.tallies = append(b.tallies, tally{queue: q})
		recent, at = b.tallies, len(b.tallies)-1
	}
	return &recent[at]
}

// CountRuns adds to the counts of a workflow.
func (b *Batch) CountRuns(q *routing.Queue, more queue.RunActivity) {
	t := b.tallyOf(q)
	t.runs = t.runs.Plus(more)
}

// Count counts an event.
func (b *Batch) Count(q *routing.Queue, kind queue.EventKind) {
	switch t := b.tallyOf(q); kind {
	case queue.EventRouted:
		t.Published++
	case queue.EventDelivered:
		t.Delivered++
	case queue.EventAcked:
		t.Acked++
	case queue.EventRetried:
		t.Retried++
	case queue.EventLapsed:
		t.Retried++
		t.leasesLost++
	case queue.EventDead, queue.EventExpired:
		t.Dead++
	case queue.EventRemoved:
		t.removed++
	default:
	}
}

// Offered returns the batch of a caller's transaction, which may yet roll back.
func (b *Batch) Offered() *Batch {
	for i := range b.sightings {
		b.sightings[i].event.Kind = record.EventOffered
	}
	for i := range b.strays {
		b.strays[i].event.Kind = record.EventOffered
	}
	return b
}

// Supersede records that messages which this batch acks were not done with: others now stand for them. ids are sorted.
func (b *Batch) Supersede(ids []int64) {
	for i := range b.sightings {
		s := &b.sightings[i]
		if _, found := slices.BinarySearch(ids, s.row.ID); found && s.event.Kind == queue.EventAcked {
			s.event.Kind = queue.EventReplaced
		}
	}
}

// adoptStrays records those whose chains are traced, or such a chain would seem to have ended. That is known of an
// ack's outputs. Of what a handler publishes apart from its ack, it is assumed.
func (o *Observer) adoptStrays(b *Batch) {
	if len(b.strays) == 0 {
		return
	}
	apart := !slices.ContainsFunc(b.tallies, func(t tally) bool { return t.Acked > 0 })
	traced := make(map[int64]bool, len(b.sightings))
	for i := range b.sightings {
		traced[record.ChainNumber(&b.sightings[i].row)] = true
	}
	for _, s := range b.strays {
		if chain := record.ChainNumber(s.row); traced[chain] || apart && chain != s.row.ID && o.affords(b, s.row) {
			b.Trace(s.queue, s.row, s.event)
		}
	}
}

// Trace records an event.
func (b *Batch) Trace(q *routing.Queue, row *queuedb.Row, event queue.Event) {
	event.Queue = q.DeclaredName()
	healthy := event.Kind == queue.EventRouted || event.Kind == queue.EventDelivered || event.Kind == queue.EventAcked
	b.sightings = append(b.sightings, sighting{
		tenant: q.Tenant, event: event, routine: healthy && q.Trace == queue.TraceAuto && !hasFailed(row),
		row: queuedb.Row{
			ID: row.ID, Topic: row.Topic, StoredAt: row.StoredAt, OrderKey: row.OrderKey, Sender: row.Sender, AppID: row.AppID, Properties: row.Properties,
		},
	})
}

// Note counts an event, and records it if the row is traced. It fills in the time.
func (o *Observer) Note(b *Batch, q *routing.Queue, row *queuedb.Row, at int64, event queue.Event) {
	if q.Retains() {
		return // a copy for replays is no part of a message's life, nor of the load
	}
	switch b.Count(q, event.Kind); {
	case o.Traces(b, q, row):
		event.At = record.Time(at)
		b.Trace(q, row, event)
	case event.Kind == queue.EventRouted && q.Trace != queue.TraceAuto:
		event.At = record.Time(at)
		b.strays = append(b.strays, stray{q, row, event})
	}
}

// maxPendingBytes bounds the events that wait to be written.
const maxPendingBytes = 32 << 20

// Commit takes in a batch whose events have really happened. now is on the database's clock.
func (o *Observer) Commit(b *Batch, now int64) {
	if len(b.tallies)+len(b.sightings) == 0 {
		return
	}
	o.adoptStrays(b)
	o.mu.Lock()
	defer o.mu.Unlock()
	var arrivals, departures int64
	for _, t := range b.tallies {
		if t.queue.Trace == queue.TraceAuto && !t.queue.Exclusive {
			arrivals, departures = arrivals+t.Published, departures+t.Delivered+t.removed
		}
		m := o.meterOf(t.queue)
		m.Activity, m.unreported, m.LeasesLost = m.Plus(t.Activity), m.unreported.Plus(t.Activity), m.LeasesLost+t.leasesLost
		m.Runs = m.Runs.Plus(t.runs)
	}
	o.spend(arrivals, departures, now)
	if b.skipped {
		o.noteGap(b.level, now)
	}
	for i := range b.sightings {
		b.sightings[i].committedAt = now
	}
	if b.sightings = o.thin(b.sightings); o.pendingBytes > maxPendingBytes {
		o.Dropped.Add(int64(len(b.sightings)))
		o.noteGap(lostLevel, now)
		return
	}
	for i := range b.sightings {
		const overhead = 640
		o.pendingBytes += overhead + len(b.sightings[i].row.Properties) + len(b.sightings[i].event.Error)
	}
	o.pending = append(o.pending, b.sightings...)
}

// spend and noteGap need the observer's lock.
func (o *Observer) spend(arrivals, departures, now int64) {
	o.level.Store(int32(o.budget.spend(arrivals, departures, o.Nodes(), record.Time(now))))
}

func (o *Observer) noteGap(level int, now int64) {
	slot := SlotOf(now)
	o.gaps[slot] = max(o.gaps[slot], level)
}
