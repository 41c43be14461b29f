package engine

import (
	"cmp"
	"context"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/internal/observe"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// change collects one transaction's effects, and writes them with a few multi-row statements.
//
// A row that moves is taken out and put back. InnoDB would do the same for a change of primary
// key, and this way rows that move for different reasons still share their statements.
type change struct {
	engine   *Engine
	tx       queuedb.Conn
	topology *routing.Topology
	now      int64
	// err is the first failure. No statement may follow it: after a deadlock, one would autocommit.
	err error

	deletes     []queuedb.Lease
	inserts     []*queuedb.Row
	bodyDeletes []queuedb.Key
	// published are the rows of new messages, in order, and planned the ids that are set aside for more.
	published []*queuedb.Row
	planned   map[uint64]*idRange
	// offer says that consumers in this process may be handed the next rows that are written.
	offer, fromProducers bool
	orders               map[uint64]*orderChange
	depths               map[uint64]*depth
	runs                 runChange
	merges               mergeChange

	// keeps remembers which topics' messages go to the queue for unread ones.
	keeps map[unreadRoute]bool

	inserted, rewired bool
	// expiring has the first expiry among each queue's new rows, where they then move on.
	expiring map[uint64]int64
	ready    map[uint64]int64
	// promoted has the queues in which a key's next row was left for a claim.
	promoted map[uint64]bool
	dropped  []*record.Draft
	handOffs []handOff
	events   observe.Batch
}

func newChange(e *Engine, tx mysql.Conn, topology *routing.Topology) *change {
	return &change{
		engine: e, tx: queuedb.Conn{Conn: tx}, topology: topology, now: e.DB.Now(),
		orders: map[uint64]*orderChange{}, depths: map[uint64]*depth{}, ready: map[uint64]int64{},
		expiring: map[uint64]int64{}, promoted: map[uint64]bool{}, keeps: map[unreadRoute]bool{},
	}
}

func (c *change) nextID(ctx context.Context) (id int64) {
	if c.err == nil {
		id, c.err = c.engine.DB.NextIDs(ctx, 1)
	}
	return id
}

func (c *change) note(q *routing.Queue, row *queuedb.Row, event queue.Event) {
	c.engine.Observer.Note(&c.events, q, row, c.now, event)
}

// placer is a way for a row that is in no lane to join a queue.
type placer func(ctx context.Context, q *routing.Queue, row *queuedb.Row)

// publish makes a draft's rows and returns its id, or 0 if it has nowhere to go. If others stand for it in
// every queue, it returns the id of the first of those.
func (c *change) publish(ctx context.Context, draft *record.Draft, queues []*routing.Queue, place placer) int64 {
	if len(queues) == 0 {
		c.dropped = append(c.dropped, draft)
		return 0
	}
	id, stoodFor := c.newID(ctx, queues[0]), int64(0)
	for _, q := range queues {
		row, err := draft.Row(&q.Settings, c.now)
		if err != nil && c.err == nil {
			c.err = err
		}
		row.Queue, row.ID, c.published = q.ID, id, append(c.published, row)
		c.note(q, row, queue.Event{Kind: queue.EventRouted, DueAt: record.Time(row.WantedAt)})
		if place(ctx, q, row); !q.Retains() && (stoodFor == 0 || row.ID == id) {
			stoodFor = row.ID
		}
	}
	return cmp.Or(stoodFor, id)
}

// copyID names a message's copy in one queue.
type copyID struct {
	queue   uint64
	message int64
}

// lockCopies is lockWanted for copies in certain queues.
func (c *change) lockCopies(ctx context.Context, copies []copyID, wanted func(*queuedb.Row) bool) []*queuedb.Row {
	ids, asked := make([]int64, len(copies)), make(map[copyID]bool, len(copies))
	for i, id := range copies {
		ids[i], asked[id] = id.message, true
	}
	return c.lockWanted(ctx, ids, func(row *queuedb.Row) bool { return asked[copyID{row.Queue, row.ID}] && wanted(row) })
}

// lockWanted locks the messages' rows that are wanted, and returns those that still are. It waits for no other row.
func (c *change) lockWanted(ctx context.Context, ids []int64, wanted func(*queuedb.Row) bool) (rows []*queuedb.Row) {
	unwanted := func(row *queuedb.Row) bool { return !wanted(row) }
	for c.err == nil {
		rows, c.err = c.tx.Copies(ctx, ids)
		var leases []queuedb.Lease
		for _, row := range slices.DeleteFunc(rows, unwanted) {
			leases = append(leases, queuedb.Lease{Key: row.Key})
		}
		if c.err == nil {
			rows, c.err = c.tx.Lock(ctx, leases)
		}
		// A row that moved between the look and the lock has to be looked for again.
		if c.err == nil && len(rows) == len(leases) {
			return slices.DeleteFunc(rows, unwanted)
		}
	}
	return nil
}

// take removes a locked row from its lane. The caller must then place it, dead-letter it or forget it.
func (c *change) take(ctx context.Context, q *routing.Queue, row *queuedb.Row) {
	c.deletes = append(c.deletes, queuedb.Lease{Key: row.Key})
	if row.Waiting() {
		c.count(ctx, q, -1, row)
	}
	if row.Lane == queuedb.BlockedLane {
		c.leaveKey(row)
		row.OrderSeq = 0
	}
	row.Detach()
}

// forget lets go of the order key and the body of a row that has left the table. It does not change
// the row, which a consumer may still be reading.
func (c *change) forget(row *queuedb.Row) {
	c.leaveKey(row)
	c.leaveMerge(row)
	if row.Parts > 0 && row.Spill == nil && row.CopyOf == nil {
		c.bodyDeletes = append(c.bodyDeletes, row.Key)
	}
}

// discard removes a locked row for good.
func (c *change) discard(ctx context.Context, q *routing.Queue, row *queuedb.Row) {
	c.discardAs(ctx, q, row, queue.EventRemoved)
}

func (c *change) discardAs(ctx context.Context, q *routing.Queue, row *queuedb.Row, kind queue.EventKind) {
	c.note(q, row, queue.Event{Kind: kind})
	if r := c.runOf(ctx, q, row); r != nil {
		c.abandonRun(ctx, q, r)
	}
	c.take(ctx, q, row)
	c.forget(row)
}

// putBack adds a row to the waiting messages. It may take a queue past its limit, and displaces nothing.
func (c *change) putBack(ctx context.Context, q *routing.Queue, row *queuedb.Row) {
	c.count(ctx, q, 1, row)
	c.inserts = append(c.inserts, row)
	c.expect(q, row)
}

// expect notes when a row is to expire, if another queue is waiting for that.
func (c *change) expect(q *routing.Queue, row *queuedb.Row) {
	if row.ExpiresAt != 0 && q.DeadLetterExchange != "" {
		c.expiring[q.ID] = min(cmp.Or(c.expiring[q.ID], row.ExpiresAt), row.ExpiresAt)
	}
}

func (c *change) announceExpiries() {
	for queueID, at := range c.expiring {
		c.engine.Alarms.Set(queueID, at)
	}
}

// enter takes in a new arrival.
func (c *change) enter(ctx context.Context, q *routing.Queue, row *queuedb.Row) {
	switch {
	case q.HasRuns() && !c.obey(ctx, q, row):
	case merges(row) && !q.Retains():
		c.merge(ctx, q, row)
	default:
		c.enqueue(ctx, q, row)
	}
}

// enqueue adds a row to the waiting messages, behind its order key if need be.
func (c *change) enqueue(ctx context.Context, q *routing.Queue, row *queuedb.Row) {
	c.putBack(ctx, q, row)
	if d := c.depthOf(ctx, q); d != nil {
		d.entered = true
	}
	// A delayed row must not take up a key that is shared: it joins when it is claimed.
	if q.Ordered && row.OrderKey != "" || c.engine.sharesKey(q, row) && row.WantedAt <= c.now {
		row.Lane = queuedb.BlockedLane // until its key is known to be free
		c.joinKey(row)
		return
	}
	c.schedule(q, row)
}

// schedule gives a row its place in a claimable lane.
func (c *change) schedule(q *routing.Queue, row *queuedb.Row) {
	row.Lane = queuedb.LastLane - min(row.Priority, int64(q.TopPriority()))
	if q.Retains() {
		// All lie in the order of their coming, and each keeps its delay for a replay.
		row.Lane, row.Due, row.ExpiresAt = queuedb.LastLane, c.now, 0
		return
	}
	// An unread message keeps its delay for its reader, and stays ahead of its key's later ones.
	if row.Due = c.now; q.Name != queue.UnreadQueue || row.Attempts > 0 {
		row.Due, row.WantedAt = max(c.now, row.WantedAt), 0
	}
	c.announce(q.ID, row.Due)
}

func (c *change) announce(queueID uint64, due int64) {
	if earliest, ok := c.ready[queueID]; due <= c.now && (!ok || due < earliest) {
		c.ready[queueID] = due
	}
}

// finish writes the change. Trimming a full queue and waking runs act on what is written, hence the loop.
func (c *change) finish(ctx context.Context) error {
	for more := true; more; more = c.trim(ctx) || c.wakeRuns(ctx) {
		if err := c.write(ctx); err != nil {
			return err
		}
	}
	if err := c.saveRuns(ctx); err != nil {
		return err
	}
	if err := c.saveMerges(ctx); err != nil {
		return err
	}
	if !c.inserted {
		if err := c.tx.AwaitReplica(ctx); err != nil {
			return err
		}
	}
	return c.saveDepths(ctx)
}

func (c *change) write(ctx context.Context) error {
	packable := c.numberRows(ctx)
	if c.err != nil {
		return c.err
	}
	if err := c.tx.Delete(ctx, c.deletes); err != nil {
		return err
	}
	if err := c.writeOrders(ctx); err != nil {
		return err
	}
	if c.offer {
		c.handOff(packable)
	}
	if err := c.tx.Insert(ctx, c.pack(packable)); err != nil {
		return err
	}
	c.inserted = c.inserted || len(c.inserts) > 0
	// After the inserts, which may copy these bodies.
	err := c.tx.DeleteBodies(ctx, c.bodyDeletes)
	c.merges.written()
	c.deletes, c.inserts, c.bodyDeletes, c.offer = nil, nil, nil, false
	return err
}
