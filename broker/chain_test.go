package broker_test

import (
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
)

func (r *rig) chain(id queue.ID) queue.Chain {
	r.t.Helper()
	chain, err := r.Chain(r.ctx, id)
	require.NoError(r.t, err)
	return chain
}

func (r *rig) status(id queue.ID) string {
	r.t.Helper()
	c := r.chain(id)
	return fmt.Sprintf("%s %s: %s", c.State, c.Queue, c.Reason)
}

// pass acks the next message of a queue, with an output for each of the others.
func (r *rig) pass(from string, to ...string) {
	r.t.Helper()
	tx := queue.Transaction{Acks: []queue.Receipt{r.next(from).Receipt}}
	for _, name := range to {
		tx.Messages = append(tx.Messages, queue.Message{Queue: name})
	}
	_, err := r.Commit(r.ctx, tx)
	require.NoError(r.t, err)
}

// charged returns an order that has been charged, and waits to be shipped.
func (r *rig) charged(ship queue.Settings) queue.ID {
	r.declare("charge", queue.Settings{})
	r.declare("ship", ship)
	id := r.publish(queue.Message{Queue: "charge", CorrelationID: "order-1"})[0]
	r.pass("charge", "ship")
	return id
}

func TestAChainHasOneTrueStatus(t *testing.T) {
	t.Parallel()
	die := func(r *rig) { r.nack(queue.NackOptions{Dead: true, Error: "no stock"}, r.next("ship")) }
	for want, then := range map[string]func(*rig){
		"waiting ship: no worker reads the queue": func(*rig) {},
		"waiting ship: the queue is paused":       func(r *rig) { require.NoError(r.t, r.Pause(r.ctx, "ship")) },
		"running ship: ":                          func(r *rig) { r.next("ship") },
		"failed ship: no stock":                   die,
		"done : ": func(r *rig) {
			die(r)
			r.redriveAll("ship", 1)
			die(r)
			r.declare("ship2", queue.Settings{})
			_, err := r.Move(r.ctx, "ship", "ship2")
			require.NoError(r.t, err)
			r.redriveAll("ship2", 1)
			r.pass("ship2")
		},
		"removed ship: it was cancelled or purged": func(r *rig) {
			_, err := r.Purge(r.ctx, "ship")
			require.NoError(r.t, err)
		},
		"removed ship: its dead letter was discarded: no stock": func(r *rig) {
			die(r)
			_, err := r.Purge(r.ctx, "ship", queue.Dead)
			require.NoError(r.t, err)
		},
		"removed ship: the queue was deleted": func(r *rig) {
			require.NoError(r.t, r.DeleteQueue(r.ctx, "ship", queue.DeleteOptions{}))
			r.declare("ship", queue.Settings{})
		},
		"unknown ship: its end is not on record, as when a process is killed before it has written its traces": func(r *rig) {
			exec(r.t, r.db(), "DELETE FROM mq_message")
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			id := r.charged(queue.Settings{})
			r.advance(2 * time.Second)
			then(r)
			assert.Equal(t, want, r.status(id))
			found := r.traces(queue.TraceQuery{Key: "order-1"})
			require.Len(t, found, 2)
			assert.Equal(t, id, r.chain(found[1].ID).Root, "any member leads to it")
		})
	}
}

func TestAChainThatEntersAnUntracedQueueIsNeverCalledDone(t *testing.T) {
	r := newRig(t)
	id := r.charged(queue.Settings{Trace: queue.TraceFailures})
	assert.Equal(t, queue.ChainWaiting, r.chain(id).State)
	r.pass("ship")
	assert.Equal(t, "unknown ship: its end is not on record: the queue's trace is failures", r.status(id))
}

func TestAFailureThatWasForwardedStillCountsButADelayQueueDoesNot(t *testing.T) {
	r := newRig(t)
	forwards := queue.Settings{DeadLetterExchange: queue.DefaultExchange, DeadLetterKey: "next"}
	r.declare("next", queue.Settings{})
	r.declare("q", forwards)
	delayed := r.publish(queue.Message{Queue: "q", TTL: time.Minute})[0]
	r.advance(2 * time.Minute)
	eventually(t, "it has expired", func() bool { r.upkeep(); return r.counts("next").Ready == 1 })
	r.pass("next")
	assert.Equal(t, "done : ", r.status(delayed))

	failed := r.send("q", "x")[0]
	r.nack(queue.NackOptions{Dead: true, Error: "declined"}, r.next("q"))
	r.pass("next")
	assert.Equal(t, "failed q: declined", r.status(failed))
}

func TestAMessageFromACallersTransactionIsFoundWhileItWaits(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	id := r.commitInTx(queue.Message{Queue: "q", CorrelationID: "order-1"})[0]
	require.Len(t, r.traces(queue.TraceQuery{Key: "order-1"}), 1)
	r.pass("q")
	assert.Equal(t, []string{"published ", "routed q", "delivered q", "acked q"}, steps(r.trace(id)))
	assert.Equal(t, "done : ", r.status(id))
}

func TestCancellingAChainReachesStagesThatRunMeanwhile(t *testing.T) {
	r := newRig(t)
	r.declareAll("loop", "side")
	var turns atomic.Int32
	r.work("loop", broker.SubscriberConfig{}, func(msg *message.Message, d *broker.Delivery) {
		// A slow machine's cancel might never catch it up.
		if turns.Add(1) > 30 {
			<-msg.Context().Done()
			return
		}
		time.Sleep(50 * time.Millisecond)
		_ = d.Emit(queue.Message{Queue: "loop"}, queue.Message{Queue: "side"}) // it fails once it is cancelled
	})
	id, other := r.send("loop", "x")[0], r.send("side", "other")[0]
	eventually(t, "it has gone round", func() bool { return r.counts("side").Ready > 2 })
	cancelled, err := r.CancelChain(r.ctx, id)
	require.NoError(t, err)
	assert.Greater(t, cancelled, 2)
	chain := r.chain(id)
	assert.Equal(t, []any{queue.ChainRemoved, 0}, []any{chain.State, chain.Remaining})
	assert.Equal(t, other, r.next("side").ID)
	assert.Equal(t, queue.Counts{InFlight: 1}, r.counts("side"))
}

func TestABusyNodeTracesWholeChainsAndSaysThatItSampled(t *testing.T) {
	r := newRig(t)
	r.declareAll("first", "second")
	coverage, err := r.TraceCoverage(r.ctx)
	require.NoError(t, err)
	assert.Empty(t, coverage.Sampled)
	assert.WithinDuration(t, r.Now().Add(-72*time.Hour), coverage.Since, time.Minute)

	r.view().SetLeastSampling(2)
	ids := r.send("first", numbers(60)...)
	for range ids {
		r.pass("first", "second")
	}
	states := func() map[queue.ChainState]int {
		counts := map[queue.ChainState]int{}
		for _, id := range ids {
			if chain, err := r.Chain(r.ctx, id); !errors.Is(err, queue.ErrNotFound) {
				require.NoError(t, err)
				counts[chain.State]++
			}
		}
		return counts
	}
	sample := states()[queue.ChainWaiting]
	assert.InDelta(t, 15, sample, 3)
	r.view().SetLeastSampling(0)
	r.drain("second")
	assert.Equal(t, map[queue.ChainState]int{queue.ChainDone: sample, queue.ChainUnknown: len(ids) - sample}, states())
	coverage, err = r.TraceCoverage(r.ctx)
	require.NoError(t, err)
	require.NotEmpty(t, coverage.Sampled)
	assert.WithinDuration(t, r.Now(), coverage.Sampled[0].Until, 5*time.Minute)
}

func TestAChainIsUnknownWhereItsRecordHasAHole(t *testing.T) {
	t.Parallel()
	// apart publishes as a handler would, beside its ack.
	apart := func(r *rig, to queue.Publisher, m queue.Message) {
		held := r.next("ship")
		m.RootID, m.ParentID = held.RootID, held.ID
		_, err := to.Publish(r.ctx, m)
		require.NoError(r.t, err)
		r.ack(held)
	}
	for want, then := range map[string]func(*rig){
		"its start is not on record": func(r *rig) {
			r.upkeep()
			exec(r.t, r.db(), "DELETE FROM mq_trace")
			r.pass("ship")
		},
		"another message with its key stands for it": func(r *rig) {
			r.publish(queue.Message{Queue: "charge", Unique: "u"})
			apart(r, r, queue.Message{Queue: "charge", Unique: "u"})
		},
		"the queue's trace is failures": func(r *rig) {
			r.declare("quiet", queue.Settings{Trace: queue.TraceFailures})
			apart(r, r, queue.Message{Queue: "quiet"})
			r.drain("quiet")
		},
		"published in a transaction": func(r *rig) {
			tx := begin(r.t, r.db())
			apart(r, r.InTx(tx), queue.Message{Queue: "charge"})
			require.NoError(r.t, tx.Rollback())
		},
		"too busy": func(r *rig) {
			held := r.next("ship")
			r.view().SetLeastSampling(64)
			r.publish(queue.Message{Queue: "charge", RootID: held.RootID, ParentID: held.ID})
			r.view().SetLeastSampling(0)
			r.ack(held)
		},
		"busy to trace": func(r *rig) { // nor is the delivery on record
			r.advance(time.Minute)
			r.view().SetLeastSampling(64)
			held := r.next("ship")
			r.publish(queue.Message{Queue: "charge", RootID: held.RootID, ParentID: held.ID})
			r.view().SetLeastSampling(0)
			r.ack(held)
		},
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			id := r.charged(queue.Settings{})
			then(r)
			r.advance(time.Minute)
			assert.Regexp(t, "^unknown .*"+want, r.status(id))
		})
	}
}

func TestALongChainSaysWhereItsEndStands(t *testing.T) {
	r := newRig(t)
	r.declareAll("first", "last")
	r.declare("many", queue.Settings{Trace: queue.TraceAll})
	root := r.send("first", "")[0]
	r.pass("first")
	r.fill(queue.MaxChainMessages+1, queue.Message{Queue: "many", RootID: root, ParentID: root})
	r.drain("many")
	r.publish(queue.Message{Queue: "last", RootID: root, ParentID: root})
	assert.Equal(t, "waiting last: no worker reads the queue", r.status(root))
	r.nack(queue.NackOptions{Dead: true, Error: "no stock"}, r.next("last"))
	assert.Equal(t, "failed last: no stock", r.status(root))
}

func TestATraceLastsWhileItsChainWaitsAndForTheRetentionAfter(t *testing.T) {
	r := newRig(t)
	id := r.charged(queue.Settings{})
	after := func(d time.Duration) []queue.Trace {
		r.upkeep()
		r.advance(d)
		r.upkeep()
		return r.traces(queue.TraceQuery{Key: "order-1"})
	}
	assert.Len(t, after(100*time.Hour), 2)
	assert.Len(t, after(50*time.Hour), 2)
	r.pass("ship")
	assert.Len(t, after(71*time.Hour), 2)
	assert.Equal(t, "done : ", r.status(id))
	assert.Empty(t, after(2*time.Hour))
	assert.Zero(t, scalar[int](t, r.db(), "SELECT COUNT(*) FROM mq_trace"))
}

func TestPastTheirSizeTracesGoOldestFirstAndSuccessesBeforeFailures(t *testing.T) {
	r := newRig(t, func(c *broker.Config) { c.TraceBytes = 64 << 10 })
	r.declare("q", queue.Settings{DiscardDead: true})
	waiting := r.charged(queue.Settings{})
	batch := func(n int, options *queue.NackOptions) queue.ID {
		ids := r.send("q", numbers(n)...)
		if taken := r.take("q", n); options != nil {
			r.nack(*options, taken...)
		} else {
			r.ack(taken...)
		}
		r.upkeep()
		r.advance(time.Hour)
		r.upkeep()
		return ids[0]
	}
	known := func(ids ...queue.ID) (found []bool) {
		for _, id := range ids {
			found = append(found, len(r.traces(queue.TraceQuery{Chain: id})) > 0)
		}
		return found
	}
	fail := &queue.NackOptions{Dead: true}
	failed, old := batch(1, fail), batch(1, nil)
	batch(300, nil)
	recent := batch(1, nil)
	assert.Equal(t, []bool{true, true, false, true}, known(waiting, failed, old, recent))
	coverage, err := r.TraceCoverage(r.ctx)
	require.NoError(t, err)
	assert.WithinDuration(t, r.Now().Add(-2*time.Hour), coverage.Since, 61*time.Minute)
	assert.WithinDuration(t, r.Now().Add(-72*time.Hour), coverage.FailuresSince, time.Minute)

	batch(300, fail)
	assert.Equal(t, []bool{false, false, true}, known(failed, recent, batch(1, fail)))
	assert.Less(t, scalar[int](t, r.db(), "SELECT SUM(LENGTH(story)) FROM mq_trace"), 64<<10)
}

func TestOneLargePublishKeepsToTheBudget(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	r.send("q", numbers(4100)...)
	coverage, err := r.TraceCoverage(r.ctx)
	require.NoError(t, err)
	assert.Len(t, coverage.Sampled, 1)
	assert.InDelta(t, 128, scalar[int](t, r.db(), "SELECT COUNT(*) FROM mq_trace"), 10, "a quarter of a second's budget, or half of that")
}

func TestARushSparesTheTracesThatWereAskedFor(t *testing.T) {
	r := newRig(t)
	r.declare("watched", queue.Settings{Trace: queue.TraceAll})
	// So many copies would fill the memory that traces may wait in.
	rush := make([]queue.Message, 9000)
	for i := range rush {
		rush[i].Topic = "busy"
	}
	for _, name := range numbers(7) {
		r.declare(name, queue.Settings{Topics: []string{"busy"}})
	}
	ids := r.publish(append(to("watched", numbers(20)...), rush...)...)
	r.drain("watched")
	for _, id := range ids[:20] {
		assert.Len(t, r.chain(id).Traces[0].Events, 4, "published, routed, delivered and acked")
	}
}

func TestManyBusyNodesShareABudget(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	db := r.db()
	for id := range 15 {
		exec(t, db, "INSERT INTO mq_node (node_id, host, version, started_at, alive_until, draining, trace_demand) VALUES (?, '', '', ?, ?, FALSE, 900)",
			id+1, r.Now().Add(time.Hour).UnixMicro(), r.Now().Add(time.Hour).UnixMicro())
	}
	r.upkeep()
	eventually(t, "the node samples", func() bool {
		r.send("q", numbers(100)...)
		time.Sleep(150 * time.Millisecond) // which keeps it within its own budget
		coverage, err := r.TraceCoverage(r.ctx)
		require.NoError(t, err)
		return len(coverage.Sampled) > 0
	})
	eventually(t, "it withdraws its demand", func() bool { return scalar[int](t, db, "SELECT SUM(trace_demand) FROM mq_node") == 15*900 })
	r.declare("quiet", queue.Settings{})
	id := r.send("quiet", "alone")[0]
	r.drain("quiet")
	assert.Len(t, r.chain(id).Traces[0].Events, 4, "published, routed, delivered and acked")
}
