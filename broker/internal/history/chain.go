package history

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/metadb"
	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/internal/observe"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// A chain is known to be done because its record is closed: an ack and the arrivals of its outputs are recorded together,
// so if every arrival has an ending, nothing else can have come of it. What a handler publishes apart from its ack
// escapes that argument, and is on record only if no node skipped the chain meanwhile, which the gaps tell.

// reading is one look at a chain.
type reading struct {
	topology *routing.Topology
	space    *routing.Space
	now      time.Time
	root     queue.ID
	stories  []*story
	// cut says that it has more messages than were read.
	cut bool
	// gaps are the slots, from its start on, in which a node may have skipped it. From unread on, any may be one.
	gaps     []int64
	unread   int64
	attended []uint64
}

// RootOf returns the first message of the chain that a message is in. That is the message itself if nothing is known of it.
func (h *History) RootOf(ctx context.Context, tenant string, id queue.ID) (queue.ID, error) {
	number, err := record.ParseID(h.DB.ClusterID, id)
	if err != nil {
		return "", err
	}
	traces, err := h.Traces(ctx, tenant, []int64{number})
	if id = record.FormatID(h.DB.ClusterID, number); len(traces) > 0 {
		id = cmp.Or(traces[0].RootID, id)
	}
	return id, err
}

// Chain returns a chain's status. unsettled says that some of its record may be on its way from another node.
func (h *History) Chain(ctx context.Context, tenant string, root queue.ID) (chain queue.Chain, unsettled bool, err error) {
	r := &reading{root: root, now: record.Time(h.DB.Now())}
	if r.topology, err = h.Catalog.Fresh(ctx); err != nil {
		return chain, false, err
	}
	r.space = r.topology.Of(tenant)
	// In one snapshot, or an ack could be seen without the outputs that were recorded with it.
	if err := h.DB.Snapshot(ctx, metadb.In(func(tx metadb.Conn) error { return h.look(ctx, tx.Of(tenant), tenant, r) })); err != nil {
		return chain, false, err
	}
	if chain = (queue.Chain{Root: root, Traces: tracesOf(r.stories)}); len(chain.Traces) == 0 {
		return queue.Chain{}, false, fmt.Errorf("%w: no message %s is stored, and none was traced", queue.ErrNotFound, root)
	}
	var stops []stop
	for _, s := range r.stories {
		stops, chain.Remaining = append(stops, r.stops(s)...), chain.Remaining+len(s.copies)
	}
	for _, s := range stops {
		chain.Stops, unsettled = append(chain.Stops, s.Stop), unsettled || s.unsettled
	}
	chain.Stop = r.conclude(stops)
	const flushed = 2 * time.Second
	return chain, unsettled || chain.State == queue.ChainUnknown && r.now.Sub(chain.Since) < flushed && len(r.gaps) == 0, nil
}

// members returns a page of the ids of a chain's messages. The first has the root's too.
func (h *History) members(ctx context.Context, conn metadb.Conn, root queue.ID, after int64) (ids []int64, next int64, err error) {
	if ids, err = conn.TracedByRoot(ctx, string(root), after, queue.MaxChainMessages); len(ids) == queue.MaxChainMessages {
		next = ids[len(ids)-1]
	}
	if number, foreign := record.ParseID(h.DB.ClusterID, root); foreign == nil && after == 0 && !slices.Contains(ids, number) {
		ids = append([]int64{number}, ids...)
	}
	return ids, next, err
}

// storedLater returns some of a long chain's messages, above an id, that are still in queues: its dead letters first.
// They say where it stands, which its start does not.
func storedLater(ctx context.Context, tx metadb.Conn, r *reading, after int64) (ids []int64, _ error) {
	const most = 100
	latest, err := tx.LatestByRoot(ctx, string(r.root), after, queue.MaxChainMessages)
	if err != nil {
		return nil, err
	}
	rows, err := copies(ctx, tx, r.topology, latest)
	for _, dead := range []bool{true, false} {
		for _, row := range rows {
			if (row.Lane == queuedb.DeadLane) == dead && len(ids) < most && !slices.Contains(ids, row.ID) {
				ids = append(ids, row.ID)
			}
		}
	}
	return ids, err
}

func (h *History) look(ctx context.Context, tx metadb.Conn, tenant string, r *reading) error {
	ids, next, err := h.members(ctx, tx, r.root, 0)
	if err == nil && next != 0 {
		var later []int64
		later, err = storedLater(ctx, tx, r, next)
		ids = append(ids, later...)
	}
	if err != nil {
		return err
	}
	if r.stories, err = h.read(ctx, tx, r.topology, tenant, ids); err != nil || len(r.stories) == 0 {
		return err
	}
	slices.SortStableFunc(r.stories, func(a, b *story) int { return a.StoredAt.Compare(b.StoredAt) })
	var queues []uint64
	for _, s := range r.stories {
		for _, row := range s.copies {
			queues = append(queues, row.Queue)
		}
	}
	if r.attended, err = tx.Attended(ctx, slices.Compact(slices.Sorted(slices.Values(queues))), r.now.UnixMicro()); err != nil {
		return err
	}
	gaps, err := tx.GapsFrom(ctx, slotOf(r.stories[0].StoredAt))
	if r.cut, r.gaps, r.unread = next != 0, nil, slotOf(r.now)+2; len(gaps) == mysql.PageRows {
		r.unread = gaps[len(gaps)-1].Slot
	}
	depth := bits.LeadingZeros64(record.ChainHash(ids[0]))
	for _, gap := range gaps {
		if gap.Level > depth {
			r.gaps = append(r.gaps, gap.Slot)
		}
	}
	return err
}

func slotOf(t time.Time) int64 { return observe.SlotOf(t.UnixMicro()) }

// skipped reports whether some node may have kept the chain off the record between two times.
func (r *reading) skipped(from, until time.Time) bool {
	at, _ := slices.BinarySearch(r.gaps, slotOf(from))
	return slotOf(until) >= r.unread || at < len(r.gaps) && r.gaps[at] <= slotOf(until)
}

var precedence = []queue.ChainState{queue.ChainFailed, queue.ChainRemoved, queue.ChainRunning, queue.ChainWaiting, queue.ChainUnknown, queue.ChainDone}

// conclude picks the stop that gives the chain its state: a cause before its consequences, which came later.
func (r *reading) conclude(stops []stop) queue.Stop {
	if len(stops) > 0 {
		first := slices.MinFunc(stops, func(a, b stop) int {
			return cmp.Or(cmp.Compare(slices.Index(precedence, a.State), slices.Index(precedence, b.State)), cmp.Compare(b.weight, a.weight), a.Since.Compare(b.Since))
		})
		if first.State != queue.ChainDone {
			return first.Stop
		}
	}
	end := queue.Stop{State: queue.ChainDone, Reason: r.doubt()}
	if end.Reason != "" {
		end.State = queue.ChainUnknown
	}
	for _, s := range stops {
		if s.Since.After(end.Since) {
			end.Since = s.Since
		}
	}
	return end
}

const sampling = "a node was too busy to trace it all"

// doubt says why a chain whose known messages are all done may have others, or is empty.
func (r *reading) doubt() string {
	if r.cut {
		return fmt.Sprintf("it has over %d messages, and the ends of only the first were looked at", queue.MaxChainMessages)
	}
	known := map[queue.ID]*story{}
	for _, s := range r.stories {
		known[s.ID] = s
	}
	for _, s := range r.stories {
		switch {
		case s.ID == r.root && r.skipped(s.StoredAt, s.StoredAt), r.skippedWhileHandled(s):
			return sampling
		case known[r.root] == nil, !known[r.root].announced, s.ParentID != "" && known[s.ParentID] == nil:
			return "its start is not on record"
		case s.doubtful && !known[s.ParentID].failedAfter(s.StoredAt):
			return "a message of it was published in a transaction, and what became of that is not on record"
		}
	}
	return ""
}

// skippedWhileHandled reports whether what a message's handlers published apart from their acks may be off the record.
func (r *reading) skippedWhileHandled(s *story) bool {
	running := map[string]bool{}
	for _, e := range s.Events {
		switch {
		case e.Kind == queue.EventDelivered && r.skipped(e.At, e.At.Add(e.Took)):
			return true
		case e.Kind == queue.EventAcked && !running[e.Queue] && r.skipped(s.StoredAt, e.At): // it may have begun at any time
			return true
		}
		running[e.Queue] = e.Kind == queue.EventDelivered
	}
	return false
}

// failedAfter reports whether an attempt ended without an ack after a time, and so rolled back what it had offered.
func (s *story) failedAfter(t time.Time) bool {
	return s != nil && slices.ContainsFunc(s.Events, func(e queue.Event) bool {
		return !e.At.Before(t) && slices.Contains([]queue.EventKind{queue.EventRetried, queue.EventReleased, queue.EventLapsed, queue.EventDead}, e.Kind)
	})
}

// Stored returns every row that is known to be of a chain, however large that is.
func (h *History) Stored(ctx context.Context, tenant string, root queue.ID) (all []*queuedb.Row, err error) {
	topology, err := h.Catalog.Fresh(ctx)
	for after, more := int64(0), true; more && err == nil; more = after != 0 {
		var (
			ids  []int64
			rows []*queuedb.Row
		)
		if ids, after, err = h.members(ctx, h.DB.Of(tenant), root, after); err == nil {
			rows, err = copies(ctx, h.DB.Conn, topology, ids)
		}
		for _, row := range rows {
			if q := topology.ByID(row.Queue); q.Tenant == tenant && q.Name != queue.TapQueue {
				row.Body, all = nil, append(all, row)
			}
		}
	}
	return all, err
}
