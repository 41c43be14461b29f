package middleware_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/middleware"
)

func ignoreTheContext(until <-chan struct{}) { <-until }

func TestAHandlerThatIgnoresItsTimeOutIsLeftBehind(t *testing.T) {
	r := newRig(t)
	release, returned := make(chan struct{}), make(chan struct{})
	r.run(func(msg *message.Message) ([]*message.Message, error) {
		if string(msg.Payload) == "stuck" {
			defer close(returned)
			ignoreTheContext(release)
		}
		return []*message.Message{msg.Copy()}, nil
	}, middleware.Stack{Retry: middleware.Retry{Attempts: 1}, Timeout: 100 * time.Millisecond}.Middleware)
	free := sync.OnceFunc(func() { close(release) })
	t.Cleanup(free)

	r.send(queue.Message{Body: []byte("stuck")})
	r.send(queue.Message{Body: []byte("behind it")})
	cause := r.await("in", queue.Dead, 1)[0].LastError
	assert.Regexp(t, "^timed out after 100ms.*the handler ignores its context", cause)
	assert.Contains(t, cause, "ignoreTheContext")
	r.await("out", queue.Ready, 1)

	free()
	next(t, returned)
	r.stop()
	assert.Equal(t, "behind it", string(r.await("out", queue.Ready, 1)[0].Body))
}

// The bubble's clock is exact, however busy the machine is.
func TestAHandlerIsLeftBehindASecondAfterItsTimeOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		release, began := make(chan struct{}), time.Now()
		defer close(release)
		_, err := middleware.Timeout(time.Minute)(func(*message.Message) ([]*message.Message, error) {
			ignoreTheContext(release)
			return nil, nil
		})(message.NewMessage("", nil))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, time.Minute+time.Second, time.Since(began))
	})
}

func TestOnlySoManyHandlersAreLeftBehind(t *testing.T) {
	t.Parallel()
	release, results := make(chan struct{}), make(chan error)
	handler := middleware.Timeout(time.Millisecond)(func(*message.Message) ([]*message.Message, error) {
		ignoreTheContext(release)
		return nil, nil
	})
	const bound = 256
	for range bound + 1 {
		go func() {
			_, err := handler(message.NewMessage("", nil))
			results <- err
		}()
	}
	for range bound {
		require.ErrorIs(t, next(t, results), context.DeadlineExceeded)
	}
	select {
	case err := <-results:
		require.FailNow(t, "one more was left behind", err)
	case <-time.After(200 * time.Millisecond):
	}
	close(release)
	_ = next(t, results) // it may be left behind once another has ended
}

func TestAPanicKeepsItsStackUnderATimeOut(t *testing.T) {
	t.Parallel()
	_, err := middleware.Recover(middleware.Timeout(time.Hour)(failWithAPanic))(message.NewMessage("", nil))
	panicked, ok := errors.AsType[*middleware.PanicError](err)
	require.True(t, ok)
	assert.Equal(t, "boom", panicked.Value)
	assert.Contains(t, panicked.Stack, "failWithAPanic")
}

func failWithAPanic(*message.Message) ([]*message.Message, error) { panic("boom") }

func TestAnOutageInAHandlerUsesNoAttempt(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int64
	r.run(func(msg *message.Message) ([]*message.Message, error) {
		if runs.Add(1) <= 2 {
			return nil, fmt.Errorf("publish: %w", queue.ErrUnavailable)
		}
		return []*message.Message{msg.Copy()}, nil
	}, middleware.Stack{Retry: middleware.Retry{Attempts: 1}}.Middleware)
	r.send(queue.Message{})
	r.await("out", queue.Ready, 1)
}

func TestANilPointerAsAnErrorIsNotRunAgain(t *testing.T) {
	r := newRig(t)
	r.run(failing((*fs.PathError)(nil)), middleware.Stack{}.Middleware)
	r.send(queue.Message{})
	dead := r.await("in", queue.Dead, 1)[0]
	assert.Contains(t, dead.LastError, "returned a nil *fs.PathError")
	assert.Equal(t, 1, dead.Attempt)
}
