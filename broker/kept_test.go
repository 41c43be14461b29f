package broker_test

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	stock "github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/middleware"
)

func TestADelayQueueOutlastsItsOwnLifetime(t *testing.T) {
	for name, lifetime := range map[string]queue.Settings{
		"expires": {Expires: 15 * time.Second}, "transient": {Transient: true}, "exclusive": {Exclusive: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.declare("due", queue.Settings{})
			lifetime.MessageTTL = 5 * time.Second
			r.declare("delay", deadTo("due", lifetime))
			r.send("delay", numbers(2600)...)
			r.publish(queue.Message{Queue: "delay", Body: []byte("later"), Delay: time.Hour})
			require.NoError(t, r.Close())

			r.advance(17 * time.Second)
			r = r.peer()
			r.upkeep()
			require.NotContains(t, r.queueNames(), "delay")
			r.awaitCounts("due", queue.Counts{Ready: 2600})
			assert.Equal(t, "delay", r.browse("due", "")[0].Deaths[0].Queue)

			r.advance(2 * time.Hour)
			eventually(t, "the emptied queue has gone", func() bool {
				r.advance(time.Minute)
				r.upkeep()
				return len(r.queueNames()) == 1
			})
			assert.ElementsMatch(t, append(numbers(2600), "later"), r.drain("due"))
		})
	}
}

// The leader's passes are held up, so only the publisher's own alarm can move the message.
func TestATTLHopDoesNotWaitForAPass(t *testing.T) {
	r := newRig(t, nodeTimeout(time.Hour))
	r.declare("due", queue.Settings{})
	r.declare("delay", deadTo("due", queue.Settings{MessageTTL: 200 * time.Millisecond}))
	exec(t, r.db(), "INSERT INTO mq_node (node_id, host, started_at, alive_until) VALUES (1, 'idle leader', 0, 1 << 62)")
	r.upkeep()
	for _, body := range numbers(3) {
		r.send("delay", body)
	}
	r.awaitCounts("due", queue.Counts{Ready: 3})
}

func TestADeadLetterIsRoutedByItsDeath(t *testing.T) {
	r := newRig(t)
	_, err := r.DeclareExchange(r.ctx, queue.Exchange{Name: "deaths", Type: queue.ByHeaders})
	require.NoError(t, err)
	r.declare("rejects", queue.Settings{})
	r.declare("q", queue.Settings{DeadLetterExchange: "deaths", DiscardDead: true})
	require.NoError(t, r.Bind(r.ctx, queue.Binding{Exchange: "deaths", Queue: "rejects", Headers: queue.Headers{"x-first-death-reason": queue.String("rejected")}}))

	r.send("q", "rejected")
	r.nack(queue.NackOptions{Dead: true}, r.next("q"))
	assert.Equal(t, []string{"rejected"}, r.drain("rejects"))

	r.publish(queue.Message{Queue: "q", Body: []byte("unroutable"), TTL: time.Minute})
	r.advance(time.Hour)
	r.upkeep()
	assert.Equal(t, []string{"unroutable"}, bodies(r.browse("q", queue.Dead)))
}

func (r *rig) announce(topic string, bodies ...string) {
	r.t.Helper()
	messages := make([]*message.Message, len(bodies))
	for i, body := range bodies {
		messages[i] = message.NewMessage("", []byte(body))
		middleware.SetOrderKey(messages[i], "k")
	}
	require.NoError(r.t, r.Publisher().Publish(topic, messages...))
}

func TestAnUnreadMessageWaitsForTheFirstLastingQueue(t *testing.T) {
	r := newRig(t)
	large := strings.Repeat("x", 5000)
	r.announce("shipped", "early", large)
	r.announce("other", "not for it")
	passing := map[string]queue.Settings{"exclusive": {Exclusive: true}, "expiring": {Expires: 24 * time.Hour}, "auto-delete": {AutoDelete: true}}
	for name, settings := range passing {
		settings.Topics = []string{"shipped"}
		r.declare(name, settings)
	}
	r.announce("shipped", "watched")
	r.advance(time.Hour)
	r.upkeep()
	assert.Equal(t, queue.Counts{Ready: 4}, r.counts("amq.unread"))

	r.declare("reader", queue.Settings{Topics: []string{"shipped.#"}})
	r.awaitCounts("amq.unread", queue.Counts{Ready: 1})
	assert.Equal(t, []string{"early", large, "watched"}, r.drain("reader"))
	for name := range passing {
		assert.Equal(t, []string{"watched"}, r.drain(name), name)
	}
	requireSideTablesTrue(t, r.db())
}

func TestKeptMessagesAreNotOvertaken(t *testing.T) {
	r := newRig(t)
	all := numbers(60)
	r.announce("t", all[:20]...)
	r.declare("reader", queue.Settings{Topics: []string{"t"}, Ordered: true, MaxLength: 10, Overflow: queue.RejectPublish})
	r.announce("t", all[20:25]...)
	var got []string
	eventually(t, "all have come", func() bool {
		r.upkeep()
		got = append(got, r.drain("reader")...)
		return len(got) >= 25
	})
	assert.Equal(t, all[:25], got)
	assert.Equal(t, queue.Counts{}, r.counts("reader"), "none was dead-lettered for want of room")
}

func TestATopicThatNobodyReadsForAWeekHasNoAudience(t *testing.T) {
	r := newRig(t)
	const day = 24 * time.Hour
	kept := func(after time.Duration) []string {
		r.advance(after)
		r.upkeep()
		return bodies(r.browse("amq.unread", ""))
	}
	r.announce("t", "first")
	require.Equal(t, []string{"first"}, kept(6*day))
	r.announce("t", "second")
	require.Equal(t, []string{"second"}, kept(2*day))
	r.announce("t", "third")
	require.Equal(t, []string{"second"}, kept(0))
	assert.EqualValues(t, 1, r.Stats().Unroutable)

	// A reader starts the week again.
	r.declare("reader", queue.Settings{Topics: []string{"t"}})
	require.Empty(t, kept(0))
	require.Equal(t, []string{"second"}, r.drain("reader"))
	require.NoError(t, r.DeleteQueue(r.ctx, "reader", queue.DeleteOptions{}))
	r.announce("t", "fourth")
	require.Equal(t, []string{"fourth"}, kept(0))
}

func TestTheWaitForAReaderCanBeSet(t *testing.T) {
	r := newRig(t, func(c *broker.Config) { c.UnreadRetention = time.Hour })
	r.announce("t", "first")
	r.advance(40 * time.Minute)
	r.announce("t", "second")
	r.advance(40 * time.Minute)
	r.announce("t", "for no audience")
	r.upkeep()
	assert.Equal(t, []string{"second"}, bodies(r.browse("amq.unread", "")))
}

func TestAWatermillHandlerWhoseTopicIsUnreadRunsOnce(t *testing.T) {
	r := newRig(t)
	r.declare("in", queue.Settings{})
	router := message.NewDefaultRouter(nil)
	var runs atomic.Int64
	router.AddHandler("h", "in", r.Subscriber(broker.SubscriberConfig{Queues: true}), "unread", r.Publisher(), func(msg *message.Message) ([]*message.Message, error) {
		runs.Add(1)
		return []*message.Message{msg.Copy()}, nil
	})
	r.runRouter(router)
	r.send("in", "x")
	r.awaitCounts("in", queue.Counts{})
	assert.EqualValues(t, 1, runs.Load())
	r.declare("late", queue.Settings{Topics: []string{"unread"}})
	assert.Equal(t, "x", string(r.next("late").Body))
}

func TestAPoisonQueueWhoseTopicIsUnreadKeepsTheMessage(t *testing.T) {
	r := newRig(t)
	r.declare("in", queue.Settings{})
	poison, err := stock.PoisonQueue(r.Publisher(), "poisoned")
	require.NoError(t, err)
	router := message.NewDefaultRouter(nil)
	router.AddMiddleware(poison)
	var runs atomic.Int64
	router.AddConsumerHandler("h", "in", r.Subscriber(broker.SubscriberConfig{Queues: true}), func(*message.Message) error {
		runs.Add(1)
		return errors.New("boom")
	})
	r.runRouter(router)
	r.send("in", "x")
	r.awaitCounts("in", queue.Counts{})
	assert.EqualValues(t, 1, runs.Load())
	r.declare("late", queue.Settings{Topics: []string{"poisoned"}})
	assert.Equal(t, "boom", r.next("late").Headers.Get(stock.ReasonForPoisonedKey))
}

func (r *rig) runRouter(router *message.Router) {
	ctx, stop := context.WithCancel(context.Background())
	done := inBackground(func() error { return router.Run(ctx) })
	r.t.Cleanup(func() {
		stop()
		assert.NoError(r.t, wait(r.t, done))
	})
	wait(r.t, router.Running())
}

// twoDeadCopies makes one message die in two queues, and then twice in a third.
func twoDeadCopies(r *rig) []queue.Stored {
	r.declare("morgue", queue.Settings{})
	for _, name := range []string{"a", "b"} {
		r.declare(name, deadTo("morgue", queue.Settings{Topics: []string{"t"}}))
	}
	r.publish(queue.Message{Topic: "t"})
	for _, name := range []string{"a", "b", "morgue", "morgue"} {
		r.nack(queue.NackOptions{Dead: true}, r.next(name))
	}
	return r.browse("morgue", queue.Dead)
}

func TestAnIDThatTwoDeadLettersShareDiscardsNeither(t *testing.T) {
	r := newRig(t)
	dead := twoDeadCopies(r)
	_, err := r.Discard(r.ctx, "morgue", dead[0].ID)
	require.ErrorIs(t, err, queue.ErrConflict)
	require.Equal(t, queue.Counts{Dead: 2}, r.counts("morgue"))
	n, err := r.Discard(r.ctx, "morgue", dead[0].ID, dead[1].ID)
	require.NoError(t, err)
	assert.Equal(t, 2, n)
}

func TestAHandlersOwnPublishJoinsItsChain(t *testing.T) {
	r := newRig(t)
	r.declareAll("in", "out")
	db := r.db()
	r.work("in", broker.SubscriberConfig{}, func(msg *message.Message, _ *broker.Delivery) {
		_, err := r.Publish(msg.Context(), queue.Message{Queue: "out"}, queue.Message{Queue: "out", CorrelationID: "its own"})
		assert.NoError(t, err)
		tx := begin(t, db)
		_, err = r.InTx(tx).Publish(msg.Context(), queue.Message{Queue: "out"})
		assert.NoError(t, errors.Join(err, tx.Commit()))
	})
	id := r.publish(queue.Message{Queue: "in", RootID: "c-1", CorrelationID: "order-7"})[0]
	for _, want := range []string{"order-7", "its own", "order-7"} {
		m := r.next("out")
		assert.Equal(t, []string{"c-1", string(id), want}, []string{string(m.RootID), string(m.ParentID), m.CorrelationID})
	}
}

func TestInTxRefusesAnotherInstallation(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	settings, err := mysql.ParseDSN(r.dsn)
	require.NoError(t, err)
	server := mysqltest.PrivateServer(t)
	admin := mysqltest.Open(t, server.DSN())
	refused := func() {
		tx := begin(t, admin)
		_, err := r.InTx(tx).Publish(r.ctx, to("q", "x")...)
		require.ErrorIs(t, err, queue.ErrInvalid)
		require.ErrorContains(t, err, "another server")
		require.NoError(t, tx.Commit())
	}
	exec(t, admin, "CREATE DATABASE "+settings.DBName)
	other := rigOn(t, editDSN(t, server.DSN(), func(c *mysql.Config) { c.DBName = settings.DBName }))
	refused()
	assert.Zero(t, scalar[int](t, admin, "SELECT COUNT(*) FROM "+settings.DBName+".mq_message"))
	require.NoError(t, other.Close())
	exec(t, admin, "DROP DATABASE "+settings.DBName)
	refused()

	// The check keeps nobody waiting, even where every read locks.
	tx, err := r.db().BeginTx(r.ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	require.NoError(t, err)
	_, err = r.InTx(tx).Publish(r.ctx, to("q", "x")...)
	require.NoError(t, err)
	r.declare("new", queue.Settings{})
	r.peer()
	require.NoError(t, tx.Commit())
}

func TestAPlainNackWaitsForTheBackOff(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	r.send("q", "x")
	began := r.Now()
	for r.counts("q").Dead == 0 {
		before := r.Now()
		r.nack(queue.NackOptions{}, r.next("q"))
		if m := r.browse("q", "")[0]; m.State != queue.Dead {
			require.GreaterOrEqual(t, m.DueAt.Sub(before), time.Second)
			r.advance(m.DueAt.Sub(r.Now()))
		}
	}
	assert.InDelta(t, 8.3, r.Now().Sub(began).Hours(), 0.3)

	r.send("q", "by Watermill")
	messages, _ := r.subscribe("q", broker.SubscriberConfig{})
	wait(t, messages).Nack()
	nacked := r.Now()
	again, _ := queue.MessageFrom(wait(t, messages).Context())
	assert.Greater(t, again.DueAt.Sub(nacked), 500*time.Millisecond)
}

func TestADrainedNodeHandsOutNothingAndLetsWorkFinish(t *testing.T) {
	r := newRig(t, nodeTimeout(500*time.Millisecond))
	r.declare("q", queue.Settings{})
	r.send("q", "held", "waiting")
	busy, idle := r.connect(), r.connect()
	channel := busy.Channel()
	held, err := channel.Consuming().Receive(r.ctx, "q", queue.ReceiveOptions{})
	require.NoError(t, err)

	require.NoError(t, r.view().SetDraining(r.ctx, r.NodeID(), true))
	assert.Empty(t, r.take("q", 1))
	wait(t, idle.Context().Done())
	r.upkeep()
	require.NoError(t, busy.Context().Err())
	stale, err := channel.Consuming().Ack(r.ctx, "q", held[0].Receipt)
	require.NoError(t, err)
	assert.Empty(t, stale)
	wait(t, busy.Context().Done())
}

func TestAConnectionThatTheNodeClosesUsesNoAttempt(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{MaxAttempts: 1})
	r.send("q", "x")
	connection := r.connect()
	_, err := connection.Channel().Consuming().Receive(r.ctx, "q", queue.ReceiveOptions{})
	require.NoError(t, err)
	require.NoError(t, r.view().CloseConnection(r.ctx, connection.ID()))
	wait(t, connection.Context().Done())
	connection.Drop()
	again := r.take("q", 1)
	require.Len(t, again, 1)
	assert.Equal(t, []int{1, 0}, []int{again[0].Attempt, again[0].Lapses})
}

func TestKeptMessagesReachEveryKindOfReader(t *testing.T) {
	r := newRig(t)
	delayed, plain := message.NewMessage("", []byte("delayed")), message.NewMessage("", []byte("behind it"))
	middleware.DelayFor(delayed, time.Hour)
	for _, topic := range []string{"direct", "filtered"} {
		for _, msg := range []*message.Message{delayed, plain} {
			middleware.SetOrderKey(msg, "k")
			msg.Metadata.Set("region", "eu")
			require.NoError(t, r.Publisher().Publish(topic, msg))
		}
	}
	r.declare("last", queue.Settings{MaxLength: 1})
	r.send("last", "fills it")
	r.declare("ordered", queue.Settings{Ordered: true})
	r.declare("eu", queue.Settings{})
	_, err := r.DeclareExchange(r.ctx, queue.Exchange{Name: "readers", Type: queue.Fanout})
	require.NoError(t, err)
	for _, binding := range []queue.Binding{
		{Exchange: "readers", Queue: "last"}, {Exchange: "readers", Queue: "ordered"},
		{Exchange: queue.TopicExchange, Key: "direct", ToExchange: "readers"},
		{Exchange: queue.TopicExchange, Key: "filtered", ToExchange: "amq.headers"},
		{Exchange: "amq.headers", Queue: "eu", Headers: queue.Headers{"region": queue.String("eu")}},
	} {
		require.NoError(t, r.Bind(r.ctx, binding))
	}
	r.awaitCounts("ordered", queue.Counts{Delayed: 1, Blocked: 1})
	r.awaitCounts("eu", queue.Counts{Delayed: 1, Ready: 1})
}
