package observe

import (
	"context"
	"maps"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/metadb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/queue"
)

// maxPartEvents keeps a part within any packet, whatever the errors in it.
const maxPartEvents = 16

// WriteTraces stores the events so far. What it cannot store waits for the next call.
func (o *Observer) WriteTraces(ctx context.Context) error {
	select {
	case o.writing <- struct{}{}:
		defer func() { <-o.writing }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := o.writeParts(ctx); err != nil {
		return err
	}
	o.mu.Lock()
	o.review()
	pending := o.pending
	o.pending, o.pendingBytes = nil, 0
	for _, slot := range slices.Sorted(maps.Keys(o.gaps)) {
		o.unwrittenGaps = append(o.unwrittenGaps, metadb.Gap{Slot: slot, Level: o.gaps[slot]})
	}
	clear(o.gaps)
	o.mu.Unlock()
	o.unwritten = o.parts(pending)
	return o.writeParts(ctx)
}

// review samples what is pending, and then lets the level fall. Without that, the first commit after a rush would be
// sampled, however much later it came. It needs the lock.
func (o *Observer) review() {
	o.pending = o.thin(o.pending)
	o.spend(0, 0, o.DB.Now())
}

// thin samples the start of a rush, which was traced before the node could know it for one. It needs the lock.
func (o *Observer) thin(sightings []sighting) []sighting {
	level := int(o.level.Load())
	if level == 0 || o.TraceAll || len(sightings) == 0 {
		return sightings
	}
	wanted := map[int64]bool{}
	for i := range sightings {
		if s := &sightings[i]; !s.routine {
			wanted[record.ChainNumber(&s.row)] = true
		}
	}
	return slices.DeleteFunc(sightings, func(s sighting) bool {
		if inSample(&s.row, level) || wanted[record.ChainNumber(&s.row)] {
			return false
		}
		o.noteGap(level, s.committedAt)
		return true
	})
}

func (o *Observer) writeParts(ctx context.Context) error {
	// First, so that no reader takes these parts for the whole record.
	if err := o.DB.AddGaps(ctx, o.unwrittenGaps); err != nil {
		return err
	}
	o.unwrittenGaps = nil
	err := o.DB.InsertTraces(ctx, o.unwritten)
	if err == nil {
		o.unwritten = nil
	} else if queue.CodeOf(err) == "" && ctx.Err() == nil {
		// The database refuses these, and would again.
		o.Dropped.Add(int64(len(o.unwritten)))
		o.unwritten, o.unwrittenGaps = nil, []metadb.Gap{{Slot: SlotOf(o.DB.Now()), Level: lostLevel}}
	}
	return err
}

// parts puts each message's events together, so that a quick life costs one row.
func (o *Observer) parts(sightings []sighting) []metadb.TracePart {
	var (
		parts  []metadb.TracePart
		traces []queue.Trace
	)
	// Parts sort by time. The low bits keep two nodes' apart.
	number := func() int64 {
		o.lastPart = max(o.lastPart+1, o.DB.Now())
		return o.lastPart<<metadb.PartShift | o.Node>>1&(1<<metadb.PartShift-1)
	}
	open, now := map[int64]int{}, o.DB.Now()
	for i := range sightings {
		s := &sightings[i]
		at, ok := open[s.row.ID]
		if !ok || len(traces[at].Events) == maxPartEvents {
			at, open[s.row.ID] = len(parts), len(parts)
			parts = append(parts, metadb.TracePart{ID: s.row.ID, Part: number(), Tenant: s.tenant, WrittenAt: now})
			traces = append(traces, record.Subject(&s.row))
		}
		traces[at].Events = append(traces[at].Events, s.event)
	}
	for i := range parts {
		record.EncodeTrace(&parts[i], &traces[i])
	}
	// Outputs before their inputs' acks, so that a crash between two statements leaves a chain open, and not ended.
	slices.Reverse(parts)
	return parts
}

// Forget deletes the activity that is past its time.
func (o *Observer) Forget(ctx context.Context) error {
	slot := o.lastSlot()
	return o.DB.ForgetActivity(ctx, slot-2*recentSlots, slot-historySlots-leadSlots)
}
