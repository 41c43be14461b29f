package join

import (
	"context"
	"errors"
	"maps"

	"github.com/millrace-mq/millrace/broker/queue"
)

// announce replaces the messages that are outdated, and saves or deletes each join.
func (b *batch) announce(ctx context.Context, changes []*change) error {
	var (
		outdated []*change
		old      []queue.ID
		small    []string
	)
	for _, c := range changes {
		if c.Expected == 0 || !c.outdated() {
			continue
		}
		outdated = append(outdated, c)
		if c.MessageID != "" {
			old = append(old, c.MessageID)
		}
		// Its deadline may have passed while a branch lay dead.
		if c.DeadlineAt == 0 || c.renewed || c.mended {
			c.DeadlineAt = b.tx.Now().Add(c.patience()).UnixMicro()
		}
		if packs(c.State) {
			small = append(small, c.Token)
		}
	}
	if err := b.tx.Supersede(ctx, old...); err != nil {
		return err
	}
	packed, err := readSmallJoins(ctx, b.tx, b.queue, small)
	if err != nil {
		return err
	}
	died, err := b.markedDeaths(ctx, outdated)
	if err != nil {
		return err
	}
	b.recant(outdated, died)
	if err = b.publish(ctx, outdated, packed, died); errors.Is(err, queue.ErrTooLarge) {
		// The broker's limit on bodies is set very low. Nothing was published.
		clear(packed)
		err = b.publish(ctx, outdated, packed, died)
	}
	if err != nil {
		return err
	}
	return b.save(ctx, changes, packed)
}

func (b *batch) publish(ctx context.Context, changes []*change, packed map[string][][]byte, died map[SlotKey]bool) error {
	messages := make([]queue.Message, len(changes))
	for i, c := range changes {
		messages[i] = joinMessage(c.join.Stage.Queue, c.State, c.waits(), packed[c.Token])
		maps.Copy(messages[i].Headers, c.trace)
		if died[deathMark(c.State)] {
			messages[i].Headers[diedHeader] = queue.String("true")
		}
	}
	ids, err := b.tx.Publish(ctx, messages...)
	for i, id := range ids {
		changes[i].MessageID = id
	}
	return err
}

func (b *batch) save(ctx context.Context, changes []*change, packed map[string][][]byte) error {
	var (
		over []string
		rest []*State
	)
	for _, c := range changes {
		if c.Expected == 0 || packed[c.Token] != nil {
			over = append(over, c.Token)
		} else if *c.State != c.before {
			rest = append(rest, c.State)
		}
	}
	if err := deleteJoins(ctx, b.tx, b.queue, over); err != nil {
		return err
	}
	return saveJoins(ctx, b.tx, rest)
}
