package workflow_test

import (
	"cmp"
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/handlers"
	"github.com/millrace-mq/millrace/pipelines"
	"github.com/millrace-mq/millrace/pipelines/pipelinetest"
	"github.com/millrace-mq/millrace/pipelines/workflow"
)

var (
	ordered   = pipelines.NewTopic[string]("ordered")
	shipments = pipelines.NewTopic[string]("shipments")
	refunds   = pipelines.NewTopic[string]("refunds")
)

// newChainRig starts a job for each order. Its other stages note what they handle.
func newChainRig(t *testing.T, fn func(*rig) function) *rig {
	r := newRig(t)
	r.serve(fn(r))
	flow := pipelines.NewFlow("shop")
	job.StartOn(ordered.In(flow))
	shipments.In(flow).Handle("ship", func(ctx context.Context, _ string) error { return r.does("shipped")(ctx) })
	refunds.In(flow).Handle("refund", func(ctx context.Context, _ string) error { return r.does("refunded")(ctx) })
	r.Start(flow)
	return r
}

func (r *rig) publishes(topic pipelines.Topic[string]) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := topic.Publish(ctx, r.b, workflow.RunID(ctx))
		return err
	}
}

func (r *rig) expectChain(id queue.ID, state queue.ChainState) (queues []string) {
	r.t.Helper()
	r.Drain()
	chain, err := r.b.Chain(r.ctx, id)
	require.NoError(r.t, err)
	require.Equal(r.t, state, chain.State, "%s: %+v", chain.Reason, chain.Stops)
	for _, stop := range chain.Stops {
		queues = append(queues, stop.Queue)
	}
	return queues
}

func TestTheChainOfAFinishedRunIsDone(t *testing.T) {
	r := newChainRig(t, func(*rig) function {
		return func(ctx context.Context, id string) (string, error) {
			if _, err := part.Child(ctx, "child", id); err != nil {
				return "", err
			}
			_, _, err := answer.Wait(ctx, "answer", workflow.Forever)
			return "answered", err
		}
	})
	r.deploy(part, func(context.Context, string) (string, error) { return "", nil })
	id := pipelinetest.Publish(r.Rig, ordered, "1")
	r.expectChain(id, queue.ChainWaiting)

	require.NoError(t, answer.Send(r.ctx, r.b, "1", 42))
	assert.Equal(t, "answered", r.result("1"))
	assert.Subset(t, r.expectChain(id, queue.ChainDone), []string{"shop.job.start", "work.job", "work.part"})
}

func TestCancellingAChainSparesWhatItsUndoStepsPublish(t *testing.T) {
	r := newChainRig(t, func(r *rig) function {
		return func(ctx context.Context, _ string) (string, error) {
			if err := workflow.Do(ctx, "ship", r.publishes(shipments)); err != nil {
				return "", err
			}
			workflow.Undo(ctx, "refund", r.publishes(refunds))
			return "", workflow.Sleep(ctx, "sleep", day)
		}
	})
	// So that both messages stay where a cancel can find them.
	paused := []string{"shop.ship", "shop.refund"}
	for _, name := range paused {
		require.NoError(t, r.b.Pause(r.ctx, name))
	}
	id := pipelinetest.Publish(r.Rig, ordered, "1")
	r.expectChain(id, queue.ChainWaiting)

	_, err := r.b.CancelChain(r.ctx, id)
	require.NoError(t, err)
	r.expect("1", workflow.Cancelled)
	again, err := r.b.CancelChain(r.ctx, id)
	require.NoError(t, err)
	assert.Zero(t, again)
	for _, name := range paused {
		require.NoError(t, r.b.Resume(r.ctx, name))
	}
	assert.Contains(t, r.expectChain(id, queue.ChainRemoved), "shop.refund")
	assert.Equal(t, []string{"refunded"}, r.list())
	assert.Equal(t, []string{"1"}, pipelinetest.Published(r.Rig, shipments), "the rig should still show what was published")
}

func TestCancellingTheChainOfAFailedRunSparesItsRefund(t *testing.T) {
	r := newChainRig(t, func(r *rig) function {
		return func(ctx context.Context, _ string) (string, error) {
			if err := workflow.Do(ctx, "ship", r.publishes(shipments)); err != nil {
				return "", err
			}
			workflow.Undo(ctx, "refund", r.publishes(refunds))
			return "", cmp.Or(workflow.Sleep(ctx, "sleep", day), handlers.Permanent(errors.New("out of stock")))
		}
	})
	paused := []string{"shop.ship", "shop.refund"}
	for _, name := range paused {
		require.NoError(t, r.b.Pause(r.ctx, name))
	}
	id := pipelinetest.Publish(r.Rig, ordered, "1")
	r.Advance(2 * day)
	r.expectChain(id, queue.ChainFailed)

	_, err := r.b.CancelChain(r.ctx, id)
	require.NoError(t, err)
	for _, name := range paused {
		require.NoError(t, r.b.Resume(r.ctx, name))
	}
	r.Drain()
	assert.Equal(t, []string{"refunded"}, r.list())
}

func TestCancellingAChainTellsAnUnfinishedStepsMessagesFromAnUndoSteps(t *testing.T) {
	r := newRig(t)
	r.serve(func(ctx context.Context, _ string) (string, error) {
		workflow.Undo(ctx, "refund", r.publishes(refunds))
		return "", workflow.Do(ctx, "ship", func(ctx context.Context) error {
			return cmp.Or(r.publishes(shipments)(ctx), handlers.RetryAfter(day, errors.New("no answer")))
		})
	})
	flow := pipelines.NewFlow("shop")
	job.StartOn(ordered.In(flow))
	shipments.In(flow).Handle("ship", func(ctx context.Context, _ string) error { return r.does("shipped")(ctx) })
	in, same := refunds.In(flow), func(_ context.Context, id string) (string, error) { return id, nil }
	both := func(_ context.Context, id, _ string) (string, error) { return id, nil }
	pipelines.Join(pipelines.Map(in, "book", same), pipelines.Map(in, "check", same), "join", both).
		Handle("refund", func(ctx context.Context, _ string) error { return r.does("refunded")(ctx) })
	r.Start(flow)
	paused := []string{"shop.check", "shop.refund", "shop.ship"}
	for _, name := range paused {
		require.NoError(t, r.b.Pause(r.ctx, name))
	}
	id := pipelinetest.Publish(r.Rig, ordered, "1")
	r.Drain()
	require.NoError(t, job.Cancel(r.ctx, r.b, "1"))
	r.expect("1", workflow.Cancelled)

	// The refund is spared before its join, in it, and after it.
	var removed []int
	for _, name := range paused {
		n, err := r.b.CancelChain(r.ctx, id)
		require.NoError(t, err)
		removed = append(removed, n)
		require.NoError(t, r.b.Resume(r.ctx, name))
		r.Drain()
	}
	assert.Equal(t, []int{1, 0, 0}, removed)
	assert.Equal(t, []string{"refunded"}, r.list())
}
