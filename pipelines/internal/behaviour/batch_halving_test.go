package behaviour_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/handlers"
	"github.com/millrace-mq/millrace/pipelines"
	"github.com/millrace-mq/millrace/scripts/transcript"
)

// secondAttempt fails a batch of 64 once, and gives it to fn when it comes again. It returns the
// calls of that second attempt, and how many items it left.
func secondAttempt(t *testing.T, fn func([]int) error) (second [][]int, left int) {
	flow, calls := batched(func(ctx context.Context, values []int) error {
		if handlers.BatchInfo(ctx)[0].Attempt == 1 {
			return errors.New("away")
		}
		return fn(values)
	}, pipelines.Backoff(time.Hour, time.Hour))
	rig := startWithNumbers(t, flow, 64)
	rig.Drain()
	require.Len(t, take(t, calls, len(calls)), 1)
	// The back-off's jitter must not part the items.
	require.NoError(t, rig.Broker().Pause(t.Context(), "f.s"))
	rig.Advance(2 * time.Hour)
	require.NoError(t, rig.Broker().Resume(t.Context(), "f.s"))
	rig.Drain()
	page, err := rig.Broker().Browse(t.Context(), "f.s", queue.BrowseOptions{})
	require.NoError(t, err)
	return take(t, calls, len(calls)), len(page.Messages)
}

func TestBadItemsHoldTheirBatchForOneBackoff(t *testing.T) {
	t.Parallel()
	bad := []int{0, 40, 63}
	_, left := secondAttempt(t, func(values []int) error {
		if slices.ContainsFunc(values, func(v int) bool { return slices.Contains(bad, v) }) {
			return errors.New("refused")
		}
		return nil
	})
	assert.Equal(t, len(bad), left)
}

func TestAProviderThatIsDownGetsFewCalls(t *testing.T) {
	t.Parallel()
	calls, left := secondAttempt(t, func([]int) error { return errors.New("down") })
	assert.LessOrEqual(t, len(calls), 9)
	assert.Equal(t, 64, left)

	for _, err := range []error{handlers.RetryAfter(time.Hour, errors.New("429")), handlers.Snooze(time.Hour)} {
		calls, left = secondAttempt(t, func([]int) error { return err })
		assert.Len(t, calls, 1)
		assert.Equal(t, 64, left)
	}
}

type wrappingError struct{ cause error }

func (e *wrappingError) Error() string { return e.cause.Error() }

func (e *wrappingError) Unwrap() error { return e.cause }

func TestItemsMayAskForAWaitOrFailWithANilPointer(t *testing.T) {
	t.Parallel()
	flow, calls := batched(func(_ context.Context, values []int) error {
		if len(values) == 1 {
			return nil
		}
		return handlers.BatchErrors{
			slices.Index(values, 0): (*wrappingError)(nil),
			slices.Index(values, 1): handlers.RetryAfter(time.Hour, errors.New("429")),
		}
	})
	rig := startWithNumbers(t, flow, 3)
	rig.Advance(59 * time.Minute)
	assert.Len(t, calls, 1)
	rig.Advance(2 * time.Minute)
	assert.Equal(t, [][]int{{0, 1, 2}, {1}}, take(t, calls, len(calls)))
	dead := deadNumbers(rig)
	assert.Len(t, dead, 1)
	assert.Contains(t, dead[0], "nil *behaviour_test.wrappingError")
}

func TestABatchThatReturnsANilPointerIsNotRunAgain(t *testing.T) {
	t.Parallel()
	flow, calls := batched(func(context.Context, []int) error { return (*wrappingError)(nil) })
	dead := deadNumbers(startWithNumbers(t, flow, 4))
	assert.Len(t, dead, 4)
	assert.Contains(t, dead[3], "nil *behaviour_test.wrappingError")
	assert.Len(t, calls, 1)
}

func TestABatchThatIgnoresItsTimeoutFreesItsSlot(t *testing.T) {
	t.Parallel()
	var log transcript.Text
	n, stuck := connect(t, broker.Config{DSN: mysqltest.DSN(t), Logger: slog.New(slog.NewTextHandler(&log, nil))}), make(chan struct{})
	defer close(stuck)
	flow, calls := batched(func(_ context.Context, values []int) error {
		if values[0] == 0 {
			<-stuck
		}
		return nil
	}, pipelines.Batch(1, 0), pipelines.Concurrency(1), pipelines.Timeout(10*time.Millisecond), pipelines.Attempts(1))
	n.start(flow)
	n.publish(0)
	n.publish(1)
	assert.Equal(t, [][]int{{0}, {1}}, take(t, calls, 2))
	assert.Contains(t, n.deathIn("f.s").LastError, "batch_halving_test.go")
	log.Await(t, `ignores its context.*batch_halving_test\.go`)
}
