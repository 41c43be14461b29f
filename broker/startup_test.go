package broker_test

import (
	"context"
	"database/sql"
	"fmt"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/faultproxy"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

const secret = "open-sesame"

// assertRefused requires that neither New nor Migrate accepts a configuration, and that both say why.
func assertRefused(t *testing.T, cfg broker.Config, mentions ...string) {
	t.Helper()
	b, newErr := broker.New(t.Context(), cfg)
	if newErr == nil {
		require.NoError(t, b.Close())
	}
	_, migrateErr := broker.Migrate(t.Context(), cfg)
	for _, err := range []error{newErr, migrateErr} {
		require.Error(t, err)
		assert.NotContains(t, err.Error(), secret)
		for _, mention := range mentions {
			assert.ErrorContains(t, err, mention)
		}
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	t.Parallel()
	dsn := editDSN(t, mysqltest.DSN(t), func(c *mysql.Config) { c.Passwd = secret })
	assertRefused(t, broker.Config{}, "DSN is empty")
	assertRefused(t, broker.Config{
		DSN: dsn, Lease: time.Millisecond, Timeout: -time.Second, MaxConnections: -1, NodeTimeout: 1, IdempotencyWindow: -1,
		Limits: queue.Limits{BodyBytes: 1<<30 + 1, HeaderBytes: -1, BatchMessages: -1, BatchBytes: -1},
	}, "Lease is 1ms, and must be at least 100ms", "Timeout is -1s", "MaxConnections", "NodeTimeout", "IdempotencyWindow",
		"Limits.BodyBytes", "Limits.HeaderBytes", "Limits.BatchMessages", "Limits.BatchBytes")
}

func TestUnusableDSNIsRefusedWithoutItsPassword(t *testing.T) {
	t.Parallel()
	dsn := mysqltest.DSN(t)
	away := faultproxy.New(t, dsn)
	away.Refuse(true)
	mistyped := func(c *mysql.Config) { c.Passwd = secret }
	for mention, bad := range map[string]string{
		"malformed":            "user:" + secret,
		"not a valid URL":      "mysql://user:" + secret + "%zz@/db",
		"names no database":    editDSN(t, editDSN(t, dsn, mistyped), func(c *mysql.Config) { c.DBName = "" }),
		"Access denied":        editDSN(t, dsn, mistyped),
		"CREATE DATABASE":      editDSN(t, dsn, func(c *mysql.Config) { c.DBName += "_absent" }),
		"database unavailable": editDSN(t, away.DSN(), mistyped),
	} {
		t.Run(mention, func(t *testing.T) { assertRefused(t, broker.Config{DSN: bad}, mention) })
	}
}

func TestSchemaOfAnotherVersionIsRefused(t *testing.T) {
	t.Parallel()
	cfg := broker.Config{DSN: mysqltest.EmptyDSN(t), SkipMigrations: true}
	_, err := broker.New(t.Context(), cfg)
	assert.ErrorContains(t, err, "older than this program")
	assert.ErrorContains(t, err, "millrace migrate")

	applied, err := broker.Migrate(t.Context(), cfg)
	require.NoError(t, err)
	assert.Positive(t, applied)
	applied, err = broker.Migrate(t.Context(), cfg)
	require.NoError(t, err)
	assert.Zero(t, applied)

	exec(t, mysqltest.Open(t, cfg.DSN), "INSERT INTO mq_schema_version (version_id, is_applied) VALUES (9999, TRUE)")
	assertRefused(t, broker.Config{DSN: cfg.DSN}, "version 9999, newer than this program", "upgrade Millrace")
}

var _ = role("starter", func(args []string) {
	fmt.Println("starting")
	b := childBroker(args[0])
	must(b.DeclareQueue(context.Background(), "q", queue.Settings{}))
	must(b.Publish(context.Background(), to("q", args[1])...))
	check(b.Close())
})

// schemaOf lists a database's columns, indexes and applied migrations.
func schemaOf(t *testing.T, db *sql.DB) []string {
	t.Helper()
	return textColumn(t, db, `
		SELECT CONCAT_WS(' ', table_name, ordinal_position, column_name, column_type, is_nullable)
			FROM information_schema.columns WHERE table_schema = DATABASE()
		UNION ALL SELECT CONCAT_WS(' ', table_name, index_name, seq_in_index, column_name, non_unique)
			FROM information_schema.statistics WHERE table_schema = DATABASE()
		UNION ALL SELECT CONCAT_WS(' ', 'version', version_id, is_applied) FROM mq_schema_version`)
}

func TestProcessesStartTogetherAndOneIsKilledMigrating(t *testing.T) {
	want := schemaOf(t, newRig(t).db())
	for _, statement := range []string{
		"INSERT IGNORE INTO mq_schema_version", "CREATE TABLE IF NOT EXISTS mq_body", "INSERT INTO mq_schema_version",
	} {
		t.Run("at "+statement, func(t *testing.T) {
			dsn := mysqltest.EmptyDSN(t)
			proxy := faultproxy.New(t, dsn)
			midway := proxy.Hold(faultproxy.Containing(statement))
			victim := spawn(t, "starter", proxy.DSN(), "victim")
			midway.Wait()
			var others []*child
			for _, name := range numbers(4) {
				others = append(others, spawn(t, "starter", dsn, name))
			}
			for _, other := range others {
				other.expect("starting")
			}
			victim.kill()
			midway.Release()
			for _, other := range others {
				_, code := other.wait()
				require.Zero(t, code)
			}

			r := rigOn(t, dsn, func(c *broker.Config) { c.SkipMigrations = true })
			assert.ElementsMatch(t, want, schemaOf(t, r.db()))
			assert.ElementsMatch(t, numbers(4), r.drain("q"))
		})
	}
}

func TestAMigrationThatWaitsForATransactionLetsWorkGoOn(t *testing.T) {
	r := rigOn(t, mysqltest.EmptyDSN(t), callTimeout(5*time.Second))
	r.declareAll("q")
	db := r.db()
	open := begin(t, db)
	_, err := r.InTx(open).Publish(r.ctx, to("q", "late")...)
	require.NoError(t, err)
	exec(t, db, "DELETE FROM mq_schema_version WHERE version_id >= 8")

	migrated := make(chan error, 1)
	go func() {
		_, err := broker.Migrate(r.ctx, broker.Config{DSN: r.dsn})
		migrated <- err
	}()
	eventually(t, "the migration waits", func() bool {
		return scalar[int](t, db, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table metadata%'") > 0
	})
	r.send("q", "meanwhile")
	assert.Equal(t, []string{"meanwhile"}, r.drain("q"))
	require.Empty(t, migrated)

	require.NoError(t, open.Commit())
	require.NoError(t, wait(t, migrated))
	assert.Equal(t, []string{"late"}, r.drain("q"))
}
