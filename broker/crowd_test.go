package broker_test

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines"
)

var invoices = pipelines.NewTopic[int]("invoice")

var _ = role("bookkeeper", func(args []string) {
	flow := pipelines.NewFlow("crowd")
	invoices.In(flow).HandleTx("book", func(ctx context.Context, tx *sql.Tx, invoice int) error {
		_, err := tx.ExecContext(ctx, "INSERT INTO booked VALUES (?)", invoice)
		return err
	}, pipelines.Attempts(3))
	runner := must(pipelines.NewRunner(childBroker(args[0]), pipelines.Config{}, flow))
	check(runner.Start(context.Background()))
	fmt.Println("started")
	select {}
})

// Between them the workers could open several times the connections that the server has.
func TestThirtyWorkersShareAStockServer(t *testing.T) {
	t.Parallel()
	const workers, stockLimit = 30, 151
	server := mysqltest.PrivateServer(t, fmt.Sprint("--max-connections=", stockLimit))
	admin := mysqltest.Open(t, server.DSN())
	admin.SetMaxOpenConns(1)
	// An administrator would get a connection past the limit.
	exec(t, admin, "CREATE USER app@localhost")
	exec(t, admin, "GRANT ALL ON millrace.* TO app@localhost")
	exec(t, admin, "CREATE TABLE booked (invoice INT NOT NULL)")
	dsn := editDSN(t, server.DSN(), func(c *mysql.Config) { c.User = "app" })
	r := rigOn(t, dsn)
	for range workers {
		spawn(t, "bookkeeper", dsn).expect("started")
	}

	// All of it falls due at once, on workers that are ready for it.
	all := make([]int, sized(10_000, 2000))
	for i := range all {
		all[i] = i
	}
	require.NoError(t, errorOf(invoices.PublishBatch(r.ctx, r, all)))
	began := time.Now()
	left := func() int { return scalar[int](t, admin, "SELECT COUNT(*) FROM mq_message WHERE lane <> 259") }
	for before := len(all); before > 0; before = left() {
		eventually(t, "the workers get on", func() bool {
			time.Sleep(200 * time.Millisecond)
			return left() < before
		})
	}
	ended := time.Now()
	require.Zero(t, scalar[int](t, admin, "SELECT COUNT(*) FROM mq_message"), "dead letters")
	assert.Equal(t, len(all), scalar[int](t, admin, "SELECT COUNT(*) FROM booked"))
	assert.Equal(t, len(all), scalar[int](t, admin, "SELECT COUNT(DISTINCT invoice) FROM booked"))

	// A pool's worth, so that one connection that happened to be free does not pass.
	other, err := sql.Open("mysql", dsn)
	require.NoError(t, err)
	defer other.Close()
	for open := 0; open < 10; time.Sleep(10 * time.Millisecond) {
		conn, err := other.Conn(r.ctx)
		if err != nil {
			require.Less(t, time.Since(ended), 10*time.Second, "another client has %d connections, and then: %v", open, err)
			continue
		}
		defer conn.Close()
		open++
	}
	// At work they hold nine tenths of the server's connections, and at rest two or three each.
	eventually(t, "the workers give their idle connections back", func() bool {
		return scalar[int](t, admin, "SELECT COUNT(*) FROM information_schema.processlist") <= 4*workers
	})

	var name string
	var refused float64
	require.NoError(t, admin.QueryRowContext(r.ctx, "SHOW GLOBAL STATUS LIKE 'Connection_errors_max_connections'").Scan(&name, &refused))
	t.Logf("the work took %s, and the server refused %.0f connections", ended.Sub(began).Round(time.Millisecond), refused)
	// After a first burst, a worker that backs off tries about once a second.
	assert.Less(t, refused/workers, 20+5*time.Since(began).Seconds(), "refusals for each worker")
}

func TestABurstOfConnectionsSeldomAsksHowFullTheServerIs(t *testing.T) {
	t.Parallel()
	const handlers = 16
	r := rigOn(t, mysqltest.PrivateServer(t, "--max-connections=1000").DSN())
	db := r.db()
	asked := func() (n int) {
		require.NoError(t, db.QueryRowContext(r.ctx, "SHOW GLOBAL STATUS LIKE 'Com_show_status'").Scan(new(string), &n))
		return n
	}
	var together sync.WaitGroup
	together.Add(handlers)
	flow := pipelines.NewFlow("burst")
	invoices.In(flow).HandleTx("book", func(ctx context.Context, tx *sql.Tx, _ int) error {
		_, err := tx.ExecContext(ctx, "DO 1")
		together.Done()
		together.Wait()
		return err
	}, pipelines.Concurrency(handlers))
	runner, err := pipelines.NewRunner(r.Broker, pipelines.Config{}, flow)
	require.NoError(t, err)
	require.NoError(t, runner.Start(r.ctx))
	defer func() { assert.NoError(t, runner.Stop(r.ctx)) }()

	before := asked()
	require.NoError(t, errorOf(invoices.PublishBatch(r.ctx, r, make([]int, handlers))))
	r.awaitCounts("burst.book", queue.Counts{})
	assert.Less(t, asked()-before, handlers/2)
}
