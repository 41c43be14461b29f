package amqp

import (
	"testing"
	"time"

	amqp091 "github.com/rabbitmq/amqp091-go"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/amqp/internal/wire"
	"github.com/millrace-mq/millrace/broker/internal/node"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

func TestADrainLetsAHeldMessageBeFinishedAndHandsOutNoMore(t *testing.T) {
	t.Parallel()
	dsn := mysqltest.DSN(t)
	s, db := newSiteOn(t, broker.Config{DSN: dsn}, Config{}), mysqltest.Open(t, dsn)
	s.fill("q", 1)
	worker := s.dial()
	ch := must(worker.Channel())(t)
	deliveries := subscribe(t, ch, "q")
	held := next(t, deliveries)
	cut, idleCut := worker.NotifyClose(make(chan *amqp091.Error, 1)), s.dial().NotifyClose(make(chan *amqp091.Error, 1))
	require.NoError(t, (*node.View)(s.broker).SetDraining(t.Context(), s.broker.NodeID(), true))
	require.Equal(t, wire.ConnectionForced, next(t, idleCut).Code)

	// A heartbeat is what ends connections, so the holder must outlast later ones too.
	lastBeat := func() (until int64) {
		require.NoError(t, db.QueryRowContext(t.Context(), "SELECT alive_until FROM mq_node").Scan(&until))
		return until
	}
	for first, deadline := lastBeat(), time.Now().Add(patience); lastBeat()-first < (7 * time.Second).Microseconds(); time.Sleep(10 * tick) {
		require.True(t, time.Now().Before(deadline), "the heartbeats have stopped")
	}
	require.Empty(t, cut)

	send(t, ch, "", "q", "result")
	_, got, err := ch.Get("q", false)
	require.NoError(t, err)
	require.False(t, got)
	require.NoError(t, held.Ack(false))
	require.Equal(t, wire.ConnectionForced, next(t, cut).Code)
	_, got = <-deliveries
	require.False(t, got)
	left := must(s.broker.Browse(t.Context(), "q", queue.BrowseOptions{}))(t).Messages
	require.Len(t, left, 1)
	require.Equal(t, []any{"result", 0}, []any{string(left[0].Body), left[0].Attempt})
}

func TestAMessageThatTheNodeTookBackIsRedeliveredWithNoAttemptUsed(t *testing.T) {
	t.Parallel()
	for name, takeBack := range map[string]func(*site) error{
		"an administrator closes the connection": func(s *site) error {
			return (*node.View)(s.broker).CloseConnection(s.t.Context(), must((*node.View)(s.broker).Connections(s.t.Context()))(s.t)[0].ID)
		},
		"the account goes": func(s *site) error { return s.admin("").DeleteApplication(s.t.Context(), "billing") },
		"the server stops": func(s *site) error { return s.server.Stop(s.t.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := broker.Config{DSN: mysqltest.DSN(t)}
			s := newSiteOn(t, node, Config{})
			must(s.broker.DeclareQueue(t.Context(), "once", queue.Settings{MaxAttempts: 1}))(t)
			s.fill("once", 1)
			holder := s.dialAs(s.url("billing", s.application("", "billing", everything), ""), amqp091.Config{})
			require.False(t, get(t, must(holder.Channel())(t), "once").Redelivered)
			require.NoError(t, takeBack(s))
			s.awaitCounts("once", 1, 0)
			require.True(t, get(t, newSiteOn(t, node, Config{}).channel(), "once").Redelivered)
		})
	}
}
