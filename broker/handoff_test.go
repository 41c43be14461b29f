package broker_test

import (
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/faultproxy"
	"github.com/millrace-mq/millrace/broker/queue"
)

// twoStages starts a worker that passes "in" on to "out" and handles that too.
func twoStages(r *rig, options ...option) *tally {
	r.declare("in", queue.Settings{})
	r.declare("out", queue.Settings{})
	worker, ran := r.peer(options...), &tally{}
	worker.work("out", broker.SubscriberConfig{}, func(msg *message.Message, d *broker.Delivery) {
		assert.Equal(r.t, 1, d.Message().Attempt)
		ran.handle(msg, d)
	})
	worker.work("in", broker.SubscriberConfig{}, func(msg *message.Message, d *broker.Delivery) {
		assert.NoError(r.t, d.Emit(to("out", string(msg.Payload))...))
	})
	return ran
}

// untilHandOff sends one message at a time until the fault has met an insert that carries a lease.
func untilHandOff(r *rig, fault *faultproxy.Trigger) (sent []string) {
	eventually(r.t, "an output is handed off", func() bool {
		sent = numbers(len(sent) + 1)
		r.send("in", sent[len(sent)-1])
		select {
		case <-fault.Fired():
			return true
		case <-time.After(100 * time.Millisecond):
			return false
		}
	})
	return sent
}

const leasedInsert = "attempts, lease_token, lease_until, consumer_id"

func TestHandOffDeliversOnceWhateverBecomesOfItsCommit(t *testing.T) {
	for name, arm := range map[string]func(*faultproxy.Proxy, faultproxy.Match) *faultproxy.Trigger{
		"never committed": (*faultproxy.Proxy).CutBefore, "committed unconfirmed": (*faultproxy.Proxy).DropReply,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			proxy := faultproxy.New(t, r.dsn)
			ran := twoStages(r, via(proxy.DSN()), lease(time.Hour))
			sent := untilHandOff(r, arm(proxy, faultproxy.CommitAfter(leasedInsert)))
			r.awaitCounts("in", queue.Counts{})
			r.awaitCounts("out", queue.Counts{})
			ran.requireOnce(t, sent)
		})
	}
}

func TestHandOffNeitherStarvesOthersNorIgnoresAPause(t *testing.T) {
	r := newRig(t)
	ran := twoStages(r)
	r.send("in", numbers(2000)...)
	r.send("out", "from elsewhere")
	r.awaitCounts("in", queue.Counts{})
	r.awaitCounts("out", queue.Counts{})
	ran.requireOnce(t, append(numbers(2000), "from elsewhere"))

	require.NoError(t, r.Pause(r.ctx, "out"))
	r.send("in", "held")
	r.awaitCounts("out", queue.Counts{Ready: 1})
	assert.Zero(t, ran.of("held"))
}

func TestAnIdleWorkerIsHandedWhatItsOwnProcessPublishes(t *testing.T) {
	r := newRig(t)
	r.declareAll("q")
	proxy := faultproxy.New(t, r.dsn)
	worker, ran := r.peer(via(proxy.DSN()), lease(time.Hour)), &tally{}
	worker.work("q", broker.SubscriberConfig{}, ran.handle)
	// The publisher is told that the outcome is unknown, and the message must not wait out its lease.
	fault := proxy.DropReply(faultproxy.CommitAfter(leasedInsert))
	var sent []string
	eventually(t, "a publish is handed off", func() bool {
		sent = numbers(len(sent) + 1)
		err := worker.tryPublish(to("q", sent[len(sent)-1])...)
		if err != nil {
			require.ErrorIs(t, err, queue.ErrOutcomeUnknown)
		}
		r.awaitCounts("q", queue.Counts{})
		return err != nil
	})
	fault.Wait()
	ran.requireOnce(t, sent)
}

func TestNothingIsHandedOffAheadOfAPausedBacklog(t *testing.T) {
	r := newRig(t)
	r.declareAll("q")
	messages, _ := r.subscribe("q", broker.SubscriberConfig{})
	for range 5 {
		require.NoError(t, r.Pause(r.ctx, "q"))
		r.send("q", "0", "1")
		r.awaitCounts("q", queue.Counts{Ready: 2})
		require.NoError(t, r.Resume(r.ctx, "q"))
		r.send("q", "2")
		for _, want := range []string{"0", "1", "2"} {
			msg := wait(t, messages)
			require.Equal(t, want, string(msg.Payload))
			msg.Ack()
		}
		r.awaitCounts("q", queue.Counts{})
	}
}

func TestIdleConsumersTakeTurnsAtHandOffs(t *testing.T) {
	const sent = 100
	r := newRig(t)
	r.declareAll("q")
	var ran [2]tally
	for i := range ran {
		r.work("q", broker.SubscriberConfig{}, func(_ *message.Message, d *broker.Delivery) {
			ran[i].handle(message.NewMessage("", []byte("any")), d)
		})
	}
	for range sent {
		r.send("q", "m")
		r.awaitCounts("q", queue.Counts{})
	}
	assert.InDelta(t, sent/2, ran[0].of("any"), sent/5)
}
