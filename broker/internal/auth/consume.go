package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

// Receive needs read. A revocation ends its wait.
func (s *Session) Receive(ctx context.Context, name string, options queue.ReceiveOptions) ([]queue.Stored, error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return nil, err
	}
	return waiting(ctx, s, func(ctx context.Context) ([]queue.Stored, error) {
		messages, err := s.view.Consuming().Receive(ctx, name, options)
		// The watcher may not have had its turn yet.
		if refusal := s.inGoodStanding(); refusal != nil && len(messages) > 0 {
			s.giveBack(ctx, name, messages)
			return nil, refusal
		}
		return messages, err
	})
}

// giveBack uses no attempt. It leaves out at-most-once messages, which must never be offered twice.
func (s *Session) giveBack(ctx context.Context, name string, messages []queue.Stored) {
	var receipts []queue.Receipt
	for i := range messages {
		if messages[i].QoS != queue.AtMostOnce {
			receipts = append(receipts, messages[i].Receipt)
		}
	}
	if _, err := s.view.Consuming().Nack(context.WithoutCancel(ctx), name, queue.NackOptions{Release: true}, receipts...); err != nil {
		s.view.Logger().WarnContext(ctx, "cannot give back the messages of a refused receive", "queue", name, "error", err)
	}
}

// Ack needs read.
func (s *Session) Ack(ctx context.Context, name string, receipts ...queue.Receipt) (stale []queue.Receipt, err error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return nil, err
	}
	return s.view.Consuming().Ack(ctx, name, receipts...)
}

// Nack needs read.
func (s *Session) Nack(ctx context.Context, name string, options queue.NackOptions, receipts ...queue.Receipt) (stale []queue.Receipt, err error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return nil, err
	}
	return s.view.Consuming().Nack(ctx, name, options, receipts...)
}

// Extend needs read.
func (s *Session) Extend(ctx context.Context, name string, lease time.Duration, receipts ...queue.Receipt) (stale []queue.Receipt, err error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return nil, err
	}
	return s.view.Consuming().Extend(ctx, name, lease, receipts...)
}

// Browse needs read, and is open to a read-only user.
func (s *Session) Browse(ctx context.Context, name string, options queue.BrowseOptions) (queue.Page, error) {
	if err := s.checkQueue(ctx, look, name); err != nil {
		return queue.Page{}, err
	}
	return s.view.Browse(ctx, name, options)
}

// Fetch returns the copies that the caller could browse. Without any, the message is not found.
func (s *Session) Fetch(ctx context.Context, id queue.ID) ([]queue.Stored, error) {
	if err := s.check(ctx); err != nil {
		return nil, err
	}
	copies, err := s.view.Fetch(ctx, id)
	if err != nil && !errors.Is(err, queue.ErrNotFound) {
		return nil, err
	}
	copies = slices.DeleteFunc(copies, func(m queue.Stored) bool { return s.onQueue(ctx, look, m.Queue) != nil })
	if len(copies) == 0 {
		return nil, fmt.Errorf("%w: no message %.255q: it may have been acked", queue.ErrNotFound, id)
	}
	return copies, nil
}

// Cancel needs read.
func (s *Session) Cancel(ctx context.Context, name string, id queue.ID) error {
	return s.manageQueue(ctx, read, "queue.cancel", name, "message "+string(id), func() error { return s.view.Cancel(ctx, name, id) })
}

// Purge needs read.
func (s *Session) Purge(ctx context.Context, name string, states ...queue.State) (int64, error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return 0, err
	}
	deleted, err := s.view.Purge(ctx, name, states...)
	if (err == nil || deleted > 0) && !s.isFleeting(ctx, name) {
		s.record(ctx, "queue.purge", name, fmt.Sprintf("%d deleted", deleted)+describeStates(states))
	}
	return deleted, err
}

// Move needs read on the first queue, and what a publish to the second needs.
func (s *Session) Move(ctx context.Context, from, to string, states ...queue.State) (int64, error) {
	if err := s.checkQueue(ctx, read, from); err != nil {
		return 0, err
	}
	if err := s.onDestination(ctx, write, queue.DefaultExchange, to); err != nil {
		return 0, err
	}
	moved, err := s.view.Move(ctx, from, to, states...)
	if err == nil || moved > 0 {
		s.record(ctx, "queue.move", from, fmt.Sprintf("%d moved to %q", moved, to)+describeStates(states))
	}
	return moved, err
}

// Replay needs read on a queue that retains the topic, and what a publish to the other queue needs.
func (s *Session) Replay(ctx context.Context, r queue.Replay) (queue.Replayed, error) {
	if err := s.check(ctx); err != nil {
		return queue.Replayed{}, err
	}
	if err := s.onDestination(ctx, write, queue.DefaultExchange, r.To); err != nil {
		return queue.Replayed{}, err
	}
	// How many it sends is known only afterwards, so it passes as a batch does, and leaves a debt.
	if err := s.authority.rates.take(ctx, s.tenant, 1); err != nil {
		return queue.Replayed{}, err
	}
	done, err := s.view.Replay(ctx, r, func(name string) error { return s.onQueue(ctx, read, name) })
	s.charge(ctx, int(done.Fresh)-1)
	if err == nil || done.Messages > 0 {
		s.record(ctx, "topic.replay", r.Topic, fmt.Sprintf("replay %q: %d to %q", done.ID, done.Messages, r.To))
	}
	return done.Replayed, err
}

func describeStates(states []queue.State) string {
	if len(states) == 0 {
		return ""
	}
	return fmt.Sprintf(", states %q", states)
}

// Discard needs read.
func (s *Session) Discard(ctx context.Context, name string, ids ...queue.ID) (int, error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return 0, err
	}
	discarded, err := s.view.Discard(ctx, name, ids...)
	if discarded > 0 && !s.isFleeting(ctx, name) {
		s.record(ctx, "queue.discard", name, fmt.Sprintf("%d deleted", discarded))
	}
	return discarded, err
}

// Redrive needs read.
func (s *Session) Redrive(ctx context.Context, name string, ids ...queue.ID) (queue.Redriven, error) {
	if err := s.checkQueue(ctx, read, name); err != nil {
		return queue.Redriven{}, err
	}
	result, err := s.view.Redrive(ctx, name, ids...)
	if (err == nil || result.Moved > 0) && !s.isFleeting(ctx, name) {
		s.record(ctx, "queue.redrive", name, fmt.Sprintf("%d moved", result.Moved))
	}
	return result, err
}
