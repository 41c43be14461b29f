package join

import (
	"cmp"
	"context"
	"slices"
)

// orphanCause stands in for the other side of a result that comes after its join was removed.
const orphanCause = "the join was cancelled or discarded before this result came, and what it held of the other branch went with it"

// open starts the joins that are new, and returns every change in the order of its token.
func (b *batch) open(notes []Note) (order []*change) {
	for _, note := range notes {
		c := b.changes[note.Token]
		if c == nil {
			continue
		}
		if len(order) == 0 || order[len(order)-1] != c {
			order = append(order, c)
		}
		if note.trace != nil {
			c.trace = note.trace
		}
		// The first slot's envelope wins, so that the outcome does not depend on a race.
		if note.Opens > 0 && (c.Expected == 0 || note.Index == 0 && !c.Complete()) {
			c.Expected, c.Envelope = cmp.Or(c.Expected, note.Opens), note.Envelope
		}
	}
	return order
}

// orphanNotes fails what orphaned joins lack, so that they are parked now and not at their deadline.
func orphanNotes(changes []*change) (notes []Note) {
	for _, c := range changes {
		for slot := 0; c.orphaned && slot < c.Expected; slot++ {
			key := SlotKey{Token: c.Token, Index: slot}
			notes = append(notes, Note{Event: SlotFilled, Slot: Slot{SlotKey: key, Failed: true}, death: death{cause: orphanCause}})
		}
	}
	return notes
}

// fill stores the slots that are news, and deletes the failures that are taken back.
func (b *batch) fill(ctx context.Context, notes []Note) error {
	var keys, cleared []SlotKey
	for _, note := range notes {
		if c := b.changes[note.Token]; c != nil && c.before.Expected > 0 && (note.Event == SlotFilled || note.Event == slotCleared) {
			keys = append(keys, note.SlotKey)
		}
	}
	failed, err := filledSlots(ctx, b.tx, b.queue, keys)
	if err != nil {
		return err
	}
	var slots []Slot
	for _, note := range notes {
		switch c := b.changes[note.Token]; {
		case c == nil:
		case note.Event == SlotFilled && c.take(&note, failed):
			slots = append(slots, note.Slot)
		case note.Event == slotCleared && c.takeBack(note.SlotKey, failed):
			slots = slices.DeleteFunc(slots, func(s Slot) bool { return s.SlotKey == note.SlotKey })
			cleared = append(cleared, note.SlotKey)
		}
	}
	if err := deleteSlots(ctx, b.tx, b.queue, cleared); err != nil {
		return err
	}
	return fillSlots(ctx, b.tx, b.queue, slots)
}
