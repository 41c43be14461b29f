package replay

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"errors"
	"maps"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/handlers"
	"github.com/millrace-mq/millrace/middleware"
)

// attempt is one run of a step's function. It goes through the middleware that a stage's function does,
// so that a panic, a time-out and a function that ignores it are dealt with alike.
type attempt struct {
	name string
	run  func(context.Context, *sql.Tx) ([]byte, error)
	tx   *sql.Tx
}

func runAttempt(msg *message.Message) ([]*message.Message, error) {
	a := placeOf(msg.Context()).attempt
	result, err := a.run(msg.Context(), a.tx)
	return []*message.Message{{Payload: result}}, err
}

// timeouts are kept, since each bounds the functions that it leaves behind.
type timeouts map[time.Duration]message.HandlerFunc

func (w *workflow) within(timeout time.Duration) message.HandlerFunc {
	const mostKept = 64
	if timeout == 0 {
		return middleware.Recover(runAttempt)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	handler := w.timeouts[timeout]
	if handler == nil {
		if handler = middleware.Recover(middleware.Timeout(timeout)(runAttempt)); len(w.timeouts) < mostKept {
			w.timeouts[timeout] = handler
		}
	}
	return handler
}

// inAttempt makes handlers.Info give a step's own attempt, and marks what an undo step publishes.
func (p *pass) inAttempt(ctx context.Context, step *queue.RunStep) context.Context {
	undoes := step.Kind == queue.UndoStep
	if p.delivery.Message().Attempt == step.Attempts && !undoes {
		return ctx
	}
	m := *p.delivery.Message()
	if m.Attempt = step.Attempts; undoes {
		m.RootID, m.Headers = cmp.Or(m.RootID, m.ID), queue.Headers{}
		maps.Copy(m.Headers, p.delivery.Message().Headers)
		m.Headers[queue.UndoHeader] = queue.String(string(m.RootID))
	}
	return queue.WithMessage(ctx, &m)
}

// messageIn returns a stand-in for the run's message.
func (p *pass) messageIn(ctx context.Context) *message.Message {
	msg := message.NewMessage(p.msg.UUID, nil)
	msg.SetContext(ctx)
	return msg
}

func (b *branch) attempt(ctx context.Context, name string, work Work, tx *sql.Tx, timeout time.Duration) ([]byte, error) {
	ctx = context.WithValue(handlers.WithStep(ctx, name), placeKey{}, place{b, &attempt{name, work.Run, tx}})
	outputs, err := b.within(timeout)(b.messageIn(ctx))
	if err != nil {
		return nil, err
	}
	result := outputs[0].Payload
	if len(result) > queue.MaxRunValueBytes {
		return nil, Unstorable(tooLarge("its result", len(result)))
	}
	return result, nil
}

// resultError is a function that succeeded, with a result that cannot be stored.
type resultError struct{ error }

// Unstorable marks the error of a result. It parks the run, since neither a retry nor an undo would be right.
func Unstorable(err error) error { return resultError{err} }

func isUnstorable(err error) bool {
	_, ok := errors.AsType[resultError](err)
	return ok
}

// IdempotencyKey is described in package workflow.
func IdempotencyKey(ctx context.Context) string {
	at := placeOf(ctx)
	if at.attempt == nil {
		return ""
	}
	// By the message's id, since a run's own may be used again once that run is past its retention.
	sum := sha256.Sum256([]byte(string(at.delivery.Message().ID) + "/" + at.attempt.name))
	return hex.EncodeToString(sum[:16])
}
