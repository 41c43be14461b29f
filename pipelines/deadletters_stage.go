package pipelines

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/handlers"
)

func newDeadStage(name string, watched []*stage) *stage {
	first := watched[0]
	dead := first.flow.newStage(name, ".dead", []StageOption{func(c *stageConfig) {
		c.renamedFrom, c.ordered, c.deadBlocksKey = first.config.renamedFrom, first.config.ordered, false
	}})
	dead.kind, dead.upstream = "DeadLetters", watched
	for _, s := range watched {
		s.deadTo = dead
	}
	dead.check = func() error {
		var found []error
		for _, m := range dead.mourners {
			found = append(found, m.validate())
		}
		return join(found...)
	}
	dead.build = func(b *broker.Broker) message.HandlerFunc {
		return func(msg *message.Message) ([]*message.Message, error) {
			e, err := dead.emission(msg)
			if err == nil {
				err = dead.mourn(msg.Context(), b, e)
			}
			if errors.Is(err, errSuperseded) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			return e.finish(), nil
		}
	}
	return dead
}

func (s *stage) mourn(ctx context.Context, b *broker.Broker, e *emission) (err error) {
	m := e.delivery.Message()
	values := [][]byte{append([]byte{}, m.Body...)}
	switch diedIn := lastDeath(m).Queue; {
	case !slices.ContainsFunc(s.upstream, func(watched *stage) bool { return watched.queue == diedIn }):
		return handlers.Permanent(fmt.Errorf("the message is not a dead letter of %q", s.upstream[0].queue))
	case diedIn == s.upstream[0].queue && s.upstream[0].fanIn != nil:
		if values, err = s.upstream[0].fanIn.giveUp(ctx, b, e); err != nil {
			return err
		}
		// Nothing is undone, so the join may still finish. Its results live as long as this message.
		if !slices.ContainsFunc(s.mourners, func(m mourner) bool { return values[m.slot] != nil }) {
			return handlers.Permanent(fmt.Errorf("the join has nothing to undo, and finishes if its branch still arrives: %s", lastDeath(m).Error))
		}
	}
	for _, mourner := range s.mourners {
		if value := values[mourner.slot]; value != nil {
			if err := mourner.emit(e, value); err != nil {
				return err
			}
		}
	}
	return nil
}

// giveUp returns a failed join's inputs, and ends it with the ack. While a branch is running it
// waits instead: that branch's end replaces this message with one that knows of its result.
func (j *fanIn) giveUp(ctx context.Context, b *broker.Broker, e *emission) ([][]byte, error) {
	m := e.delivery.Message()
	state, err := j.load(ctx, b, m)
	if err != nil {
		return nil, err
	}
	if state != nil {
		if left := time.UnixMicro(state.DeadlineAt).Sub(b.Now()); left > 0 && !state.Quiet() {
			return nil, handlers.Snooze(left)
		}
		e.notes = append(e.notes, j.noteOn(state, joinEnded))
	}
	return j.results(ctx, b, m, state, max(len(j.sides), 1))
}

// lastDeath returns the death that brought a message to the queue that it is in.
func lastDeath(m *queue.Stored) queue.Death {
	for _, d := range m.Deaths {
		if d.Queue != m.Queue {
			return d
		}
	}
	return queue.Death{}
}
