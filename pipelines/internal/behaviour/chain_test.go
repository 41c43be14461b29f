package behaviour_test

import (
	"context"
	"database/sql"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines"
)

func TestAChainThroughEachKindOfStageEndsAsDone(t *testing.T) {
	t.Parallel()
	for kind, wire := range map[string]func(pipelines.Stream[int]){
		"Join": func(in pipelines.Stream[int]) {
			collect(pipelines.Join(pipelines.Map(in, "left", double), pipelines.Map(in, "right", double), "j", pair[int, int]), "end")
		},
		"Scatter": func(in pipelines.Stream[int]) {
			collect(pipelines.Scatter(in, "s", upTo, double, gathered[int, int]), "end")
		},
		"HandleBatch": func(in pipelines.Stream[int]) {
			in.HandleBatch("end", func(context.Context, []int) error { return nil })
		},
		"HandleTx": func(in pipelines.Stream[int]) {
			in.HandleTx("end", func(context.Context, *sql.Tx, int) error { return nil })
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			flow := pipelines.NewFlow("f")
			wire(numbers.In(flow))
			rig := newJoinRig(t, flow)
			ids, err := numbers.PublishBatch(t.Context(), rig.Broker(), []int{0, 1, 3})
			require.NoError(t, err)
			rig.Drain()
			for _, id := range ids {
				chain, err := rig.Broker().Chain(t.Context(), id)
				require.NoError(t, err)
				var queues []string
				for _, stop := range chain.Stops {
					queues = append(queues, stop.Queue)
					assert.Equal(t, queue.ChainDone, stop.State, "%+v", stop)
				}
				assert.Contains(t, queues, "f.end")
				assert.Equal(t, queue.ChainDone, chain.State, "%+v", chain.Stop)
			}
		})
	}
}

func TestAJoinThatWaitsForADeadLetterHasNoStopThatIsDone(t *testing.T) {
	t.Parallel()
	var right breaker
	rig := newJoinRig(t, newDiamond(same, right.pass).Flow)
	id, err := numbers.Publish(t.Context(), rig.Broker(), 1)
	require.NoError(t, err)
	atJoin := func() (states []queue.ChainState) {
		rig.Drain()
		chain, err := rig.Broker().Chain(t.Context(), id)
		require.NoError(t, err)
		for _, stop := range chain.Stops {
			if stop.Queue == "f.j" {
				states = append(states, stop.State)
			}
		}
		return states
	}
	assert.Equal(t, []queue.ChainState{queue.ChainWaiting}, atJoin())
	right.mended.Store(true)
	rig.redrive("f.r")
	assert.Equal(t, []queue.ChainState{queue.ChainDone}, atJoin())
}

func TestAJoinKeepsTheUndoMarkThroughARedrive(t *testing.T) {
	t.Parallel()
	var b breaker
	flow, joined := longDiamond(&b)
	rig := newJoinRig(t, flow, "f.c")
	refund := queue.Message{Topic: numbers.Name(), Body: []byte("1"), RootID: "order", Headers: queue.Headers{queue.UndoHeader: queue.String("order")}}
	ids, err := rig.Broker().Publish(t.Context(), refund)
	require.NoError(t, err)
	rig.Drain()
	b.mended.Store(true)
	rig.redrive("f.b")

	removed, err := rig.Broker().CancelChain(t.Context(), ids[0])
	require.NoError(t, err)
	assert.Zero(t, removed)
	rig.resume("f.c")
	assert.Equal(t, "1+2", one(t, joined))
}
