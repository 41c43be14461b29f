package broker_test

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/faultproxy"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/middleware"
)

// stage runs work in each message's transaction, under the middleware that pipelines use, with one attempt.
func (r *rig) stage(name string, concurrency int, work func(ctx context.Context, tx *sql.Tx, body string) error) {
	router := message.NewDefaultRouter(nil)
	router.AddMiddleware(middleware.Stack{Retry: middleware.Retry{Attempts: 1}}.Middleware)
	subscriber := r.Subscriber(broker.SubscriberConfig{Queues: true, Concurrency: concurrency, Grace: time.Millisecond})
	router.AddConsumerHandler(name, name, subscriber, func(msg *message.Message) error {
		return deliveryOf(msg).Transact(msg.Context(), func(tx *sql.Tx) error { return work(msg.Context(), tx, string(msg.Payload)) })
	})
	r.runRouter(router)
}

func runsItsBody(ctx context.Context, tx *sql.Tx, body string) error {
	_, err := tx.ExecContext(ctx, body)
	return err
}

func TestEachTransactionGetsACleanSession(t *testing.T) {
	r := newRig(t, func(c *broker.Config) { c.MaxConnections = 1 })
	r.declare("q", queue.Settings{})
	lock := "'" + r.view().ClusterID() + "'"
	type session struct {
		id    int64
		state string
	}
	sessions := make(chan session, 1)
	r.stage("q", 1, func(ctx context.Context, tx *sql.Tx, body string) error {
		if body != "look" {
			return errors.Join(runsItsBody(ctx, tx, body), errors.New("it fails"))
		}
		var s session
		_, temporary := tx.ExecContext(ctx, "SELECT * FROM scratch")
		err := tx.QueryRowContext(ctx, "SELECT CONNECTION_ID(), CONCAT_WS('/', @@foreign_key_checks + 0, @v, IS_USED_LOCK("+lock+") = CONNECTION_ID() OR NULL)").Scan(&s.id, &s.state)
		if temporary == nil {
			s.state += "/scratch"
		}
		sessions <- s
		return err
	})
	for i, statement := range []string{
		"SET foreign_key_checks = 0", "/* a */ set\tforeign_key_checks = 0", "/*!40014 SET foreign_key_checks = 0 */", "SELECT 1 INTO @v",
		"CREATE TEMPORARY TABLE scratch (n INT)", "SELECT get_lock(" + lock + ", 0)",
	} {
		r.send("q", statement)
		r.awaitCounts("q", queue.Counts{Dead: int64(i + 1)})
		r.send("q", "look")
		assert.Equal(t, "1", wait(t, sessions).state, statement)
	}
}

func TestPlainStatementsKeepTheirConnection(t *testing.T) {
	r := newRig(t, func(c *broker.Config) { c.MaxConnections = 1 })
	r.declareAll("q", "out")
	var connections tally
	r.stage("q", 1, func(ctx context.Context, tx *sql.Tx, _ string) error {
		var id []byte
		err := tx.QueryRowContext(ctx, "SELECT CONNECTION_ID() FROM DUAL WHERE ? <> ''", "a@example.com").Scan(&id)
		connections.handle(message.NewMessage("", id), nil)
		_, published := r.InTx(tx).Publish(ctx, to("out", "a", "b")...)
		return errors.Join(err, published)
	})
	r.send("q", numbers(20)...)
	r.awaitCounts("out", queue.Counts{Ready: 40})
	assert.Len(t, connections.seen, 1)
}

func TestRowsLeftOpenAreNamed(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	r.stage("q", 1, func(ctx context.Context, tx *sql.Tx, next string) error {
		if _, err := tx.QueryContext(ctx, "SELECT 1 UNION SELECT 2"); err != nil || next == "" { //nolint:rowserrcheck // That is the slip.
			return err
		}
		return runsItsBody(ctx, tx, next)
	})
	r.send("q", "", "SELECT 3")
	r.awaitCounts("q", queue.Counts{Dead: 2})
	for _, m := range r.browse("q", queue.Dead) {
		assert.Contains(t, m.LastError, "left the sql.Rows of a query open")
		assert.NotContains(t, m.LastError, "unavailable")
	}
}

func TestOneStageCannotTakeEveryConnection(t *testing.T) {
	r := newRig(t)
	r.declareAll("slow", "quick")
	var running atomic.Int64
	r.stage("slow", 32, func(ctx context.Context, _ *sql.Tx, _ string) error {
		running.Add(1)
		<-ctx.Done()
		return ctx.Err()
	})
	r.send("slow", numbers(32)...)
	eventually(t, "the pool is in use", func() bool { return running.Load() == 16 })
	r.stage("quick", 16, runsItsBody)
	r.send("quick", slices.Repeat([]string{"SELECT 1"}, 50)...)
	r.awaitCounts("quick", queue.Counts{})
	assert.EqualValues(t, 16, running.Load())
}

func TestAFrozenTransactionLosesItsLocksWithItsLease(t *testing.T) {
	for name, at := range map[string]faultproxy.Match{
		"in the function": faultproxy.Containing("SELECT 'half way'"), "after the ack": faultproxy.CommitAfter("millrace_handler"),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, lease(4*time.Second))
			db := r.db()
			exec(t, db, "CREATE TABLE ledger (n INT PRIMARY KEY)")
			r.declare("q", queue.Settings{Ordered: true})
			book := func(ctx context.Context, tx *sql.Tx, n string) error {
				return errors.Join(runsItsBody(ctx, tx, "INSERT INTO ledger VALUES ("+n+")"), runsItsBody(ctx, tx, "SELECT 'half way'"))
			}
			frozen, proxy := r.proxied(lease(4 * time.Second))
			stalled := proxy.StallAt(at)
			frozen.stage("q", 1, book)
			t.Cleanup(func() { proxy.Stall(false) })
			for _, n := range numbers(5) {
				r.publish(queue.Message{Queue: "q", OrderKey: "k", Body: []byte(n)})
				if n == "0" {
					stalled.Wait()
					r.stage("q", 1, book)
				}
			}
			r.awaitCounts("q", queue.Counts{})
			assert.Equal(t, 5, scalar[int](t, db, "SELECT COUNT(*) FROM ledger"))
		})
	}
}

func TestASlowHandlerKeepsItsTransaction(t *testing.T) {
	r := newRig(t, lease(4*time.Second))
	r.declare("q", queue.Settings{})
	const silence = 3 * time.Second // the server allows two
	read := make(chan string, 10)
	r.stage("q", 1, func(ctx context.Context, tx *sql.Tx, _ string) error {
		time.Sleep(silence)
		rows, err := tx.QueryContext(ctx, "SELECT 'a' UNION SELECT 'b' UNION SELECT 'c'")
		if err != nil {
			return err
		}
		defer rows.Close()
		var all string
		for rows.Next() {
			if all == "" {
				time.Sleep(silence)
			}
			var one sql.RawBytes
			if err := rows.Scan(&one); err != nil {
				return err
			}
			all += string(one)
		}
		read <- all
		return rows.Err()
	})
	r.send("q", "x")
	r.awaitCounts("q", queue.Counts{})
	assert.Equal(t, "abc", wait(t, read))
	assert.Empty(t, read, "it ran again")
}

func TestTroubleWithTheServerUsesNoAttempt(t *testing.T) {
	t.Parallel()
	server := mysqltest.PrivateServer(t)
	admin := mysqltest.Open(t, server.DSN())
	exec(t, admin, "CREATE USER app@localhost IDENTIFIED BY 'one'")
	exec(t, admin, "GRANT ALL ON millrace.* TO app@localhost")
	exec(t, admin, "CREATE TABLE ledger (what VARCHAR(40) PRIMARY KEY)")
	operator := rigOn(t, server.DSN())
	operator.declare("q", queue.Settings{})
	worker := operator.peer(via(editDSN(t, server.DSN(), func(c *mysql.Config) { c.User, c.Passwd = "app", "one" })))
	var meddle atomic.Pointer[string]
	worker.stage("q", 16, func(ctx context.Context, tx *sql.Tx, body string) error {
		if statement := meddle.Swap(nil); statement != nil {
			_, err := admin.ExecContext(ctx, *statement)
			assert.NoError(t, err)
		}
		if err := runsItsBody(ctx, tx, "INSERT INTO ledger VALUES ('"+body+"')"); err != nil {
			return errors.New(err.Error()) // as a function that does not wrap would
		}
		return nil
	})
	outlasts := func(t *testing.T, mend string) {
		r := operator.within(t)
		r.send("q", t.Name()[len(t.Name())-8:])
		eventually(t, "the worker is not ready", func() bool { return errors.Is(worker.Ping(r.ctx), queue.ErrUnavailable) })
		exec(t, admin, mend)
		r.awaitCounts("q", queue.Counts{})
		eventually(t, "the worker is ready", func() bool { return worker.Ping(r.ctx) == nil })
	}

	t.Run("password", func(t *testing.T) {
		exec(t, admin, "ALTER USER app@localhost IDENTIFIED BY 'two'")
		outlasts(t, "ALTER USER app@localhost IDENTIFIED BY 'one'")
	})
	t.Run("read-only", func(t *testing.T) {
		meddle.Store(new("SET GLOBAL read_only = ON"))
		outlasts(t, "SET GLOBAL read_only = OFF")
	})
	want := 2
	if !isMariaDB(t, admin) {
		want++
		t.Run("offline mode", func(t *testing.T) {
			meddle.Store(new("SET GLOBAL offline_mode = ON"))
			outlasts(t, "SET GLOBAL offline_mode = OFF")
		})
	}
	assert.Equal(t, want, scalar[int](t, admin, "SELECT COUNT(*) FROM ledger"))
}

// A trigger answers as Galera and ProxySQL do when they have no server to give.
func TestAProxysErrorsAreAnOutage(t *testing.T) {
	t.Parallel()
	for _, number := range []string{"1047", "3032", "9001", "9002", "9004"} {
		t.Run(number, func(t *testing.T) {
			t.Parallel()
			r := rigOn(t, mysqltest.EmptyDSN(t))
			r.declare("in", queue.Settings{MaxAttempts: 1})
			r.declare("out", queue.Settings{})
			r.send("in", "x")
			db := r.db()
			exec(t, db, "CREATE TRIGGER away BEFORE INSERT ON mq_message FOR EACH ROW SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = "+number)
			require.ErrorIs(t, r.tryPublish(to("in", "y")...), queue.ErrUnavailable)

			var runs tally
			failures := r.Stats().DatabaseErrors
			r.work("in", broker.SubscriberConfig{}, relay(t, &runs))
			eventually(t, "the result has been refused", func() bool { return r.Stats().DatabaseErrors > failures+2 })
			exec(t, db, "DROP TRIGGER away")
			r.awaitCounts("out", queue.Counts{Ready: 1})
			runs.requireOnce(t, []string{"x"})
		})
	}
}

func TestARefusedResultWaitsForItsStagesBackOff(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	router := message.NewDefaultRouter(nil)
	router.AddMiddleware(middleware.Stack{Retry: middleware.Retry{Attempts: 2, Backoff: middleware.Backoff{Initial: time.Hour}}}.Middleware)
	router.AddHandler("h", "q", r.Subscriber(broker.SubscriberConfig{Queues: true}), "", nil, func(msg *message.Message) ([]*message.Message, error) {
		output := msg.Copy()
		middleware.SendTo(output, middleware.Destination{Queue: "missing"})
		return []*message.Message{output}, nil
	})
	r.runRouter(router)
	r.send("q", "x")
	r.awaitCounts("q", queue.Counts{Delayed: 1})
	require.Greater(t, r.browse("q", "")[0].DueAt.Sub(r.Now()), 50*time.Minute)
	r.advance(2 * time.Hour)
	r.awaitCounts("q", queue.Counts{Dead: 1})
	assert.Equal(t, 2, r.browse("q", "")[0].Attempt)
}

func TestARunThatWasLeftBehindCannotTouchTheNext(t *testing.T) {
	for name, late := range map[string]error{"fails": errors.New("late"), "succeeds": nil} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.declare("q", queue.Settings{})
			db := r.db()
			exec(t, db, "CREATE TABLE ledger (n INT)")
			r.send("q", "x")
			messages, _ := r.subscribe("q", broker.SubscriberConfig{})
			msg := wait(t, messages)
			began, release := make(chan struct{}), make(chan struct{})
			first := inBackground(func() error {
				return deliveryOf(msg).Transact(msg.Context(), func(*sql.Tx) error {
					close(began)
					<-release
					return late
				})
			})
			wait(t, began)
			require.NoError(t, deliveryOf(msg).Transact(msg.Context(), func(tx *sql.Tx) error {
				err := runsItsBody(r.ctx, tx, "INSERT INTO ledger VALUES (1)")
				close(release)
				assert.Error(t, wait(t, first))
				return err
			}))
			msg.Ack()
			r.awaitCounts("q", queue.Counts{})
			assert.Equal(t, 1, scalar[int](t, db, "SELECT COUNT(*) FROM ledger"))
		})
	}
}

func TestAnErrorThatQuotesAnOutageIsStillTheFunctions(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{})
	exec(t, r.db(), "CREATE TABLE ledger (what VARCHAR(40) PRIMARY KEY)")
	r.stage("q", 1, runsItsBody)
	r.send("q", slices.Repeat([]string{"INSERT INTO ledger VALUES ('No space left on device')"}, 2)...)
	r.awaitCounts("q", queue.Counts{Dead: 1})
}

func TestTheLastRunOfALargeTransactionIsFoundAtOnce(t *testing.T) {
	r := newRig(t)
	r.declare("runs", queue.Settings{Workflow: queue.Workflow{Name: "w"}})
	var starts []queue.Message
	for _, id := range numbers(3000) {
		starts = append(starts, queue.StartRun("w", id, nil))
	}
	tx := begin(t, r.db())
	for some := range slices.Chunk(starts, 500) {
		_, err := r.InTx(tx).Publish(r.ctx, some...)
		require.NoError(t, err)
	}
	require.NoError(t, tx.Commit())
	run, err := r.Run(r.ctx, "w", starts[len(starts)-1].MessageID, queue.RunOptions{})
	require.NoError(t, err)
	assert.Equal(t, queue.RunRunning, run.State)
}
