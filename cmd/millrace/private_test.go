package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/localmysql"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/cmd/millrace/internal/exit"
)

// The parts share a folder, which takes seconds to make.
func TestPrivateDatabase(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "data")
	t.Cleanup(func() { require.NoError(t, localmysql.Remove(context.Background(), dir)) })
	rig{t: t}.fails(exit.NotFound, "doctor --data-dir", dir)
	require.NoDirExists(t, dir)

	t.Run("keeps messages, and takes visitors", func(t *testing.T) { keepsMessages(t, dir) })

	// A client certificate can be shown only over TCP.
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", anyPort)
	require.NoError(t, err)
	_, port, _ := strings.Cut(free.Addr().String(), ":")
	// The server's certificate names no host, like those that MySQL generates.
	server, guest := identityFor(t), newIdentity(t)
	require.NoError(t, free.Close())
	database, err := localmysql.Start(t.Context(), localmysql.Config{Dir: dir, Args: []string{
		"--skip-networking=0", "--skip-name-resolve", "--port=" + port, "--ssl-cert=" + server.cert, "--ssl-key=" + server.key, "--ssl-ca=" + guest.ca,
	}})
	require.NoError(t, err)
	t.Cleanup(database.Kill)
	execute := func(statements ...string) {
		db := mysqltest.Open(t, database.DSN())
		for _, statement := range statements {
			_, err := db.ExecContext(t.Context(), statement)
			require.NoError(t, err, statement)
		}
	}
	execute("CREATE USER guest@'127.0.0.1' IDENTIFIED BY 'pw' REQUIRE X509", "GRANT ALL ON millrace.* TO guest@'127.0.0.1'")

	remote := rig{t: t}.via("--dsn", fmt.Sprintf("mysql://guest:pw@127.0.0.1:%s/millrace", port))
	certified := remote.with("--db-tls-cert", guest.cert, "--db-tls-key", guest.key)
	assert.Contains(t, remote.fails(exit.Failure, "whoami --db-tls-ca", server.ca), "Access denied")
	assert.Contains(t, certified.fails(exit.Unreachable, "whoami --db-tls-ca", guest.ca), "certificate")
	certified.ok("whoami --db-tls-ca", server.ca)
	password := filepath.Join(t.TempDir(), "the password")
	require.NoError(t, os.WriteFile(password, []byte("pw\r\n"), 0o600))
	rig{t: t}.via("--dsn", fmt.Sprintf("mysql://guest@127.0.0.1:%s/millrace", port)).
		with("--db-tls-cert", guest.cert, "--db-tls-key", guest.key, "--db-password-file", password).ok("whoami --db-tls-ca", server.ca)
	limited := certified.ok("doctor --db-tls-ca", server.ca)
	assert.Regexp(t, `warning +oldest_transaction .* PROCESS`, limited)
	assert.Regexp(t, `warning +replication_lag .* (REPLICATION CLIENT|SLAVE MONITOR)`, limited)

	local := rig{t: t}.via("--dsn", database.DSN())
	follow := "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = " + port
	if strings.Contains(limited, "MariaDB") {
		follow = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = " + port
	}
	execute(follow, `SET GLOBAL binlog_format = 'STATEMENT', GLOBAL max_allowed_packet = 65536, GLOBAL sync_binlog = 0,
		GLOBAL innodb_flush_log_at_trx_commit = 2`, "SET GLOBAL read_only = ON")
	local.fails(exit.Failure, "whoami")
	p := local.begin("doctor --json")
	assert.Contains(t, p.exits(exit.Unhealthy), "6 checks failed")
	var failed []string
	for _, finding := range decode[[]queue.Finding](t, p.stdout.String()) {
		if finding.Severity == queue.Failure {
			failed = append(failed, finding.Check)
		}
	}
	assert.Equal(t, []string{"innodb_flush_log_at_trx_commit", "sync_binlog", "binlog_format", "max_allowed_packet", "read_only", "replication_lag"}, failed)
	assert.Contains(t, local.fails(exit.Unhealthy, "doctor"), "  sync_binlog: set sync_binlog=1\n")
}

func keepsMessages(t *testing.T, dir string) {
	serve := func(args ...string) *process {
		return start(t, []string{"MILLRACE_TCP=", "MILLRACE_AMQP="}, append([]string{"serve", "--data-dir", dir}, args...)...)
	}
	folder := rig{t: t}.via("--data-dir", dir)

	first := serve("--tcp", anyPort, "--amqp", anyPort)
	served := rig{t: t}.via("--server", first.url())
	first.await("user add NAME --role administrator --data-dir ")
	folder.feed(password).ok("user add ann --role administrator --password-stdin")
	served.as("ann", password, "queue create q").exits(exit.OK)
	folder.ok("publish -q q", "before the kill")
	assert.Contains(t, serve("--tcp", anyPort, "--amqp", anyPort).exits(exit.Failure), "in use")
	first.signal(syscall.SIGKILL).exits(-1)

	second := serve("--dev", "--access", "publish")
	second.request(201, "POST /v1/queues/q/messages", "before the stop")
	second.request(403, "POST /v1/queues/q/receive", "")
	assert.NotRegexp(t, "TCP|AMQP", second.signal(syscall.SIGTERM).exits(exit.OK))

	assert.Equal(t, "before the kill\nbefore the stop\n", folder.drain("q"))
}
