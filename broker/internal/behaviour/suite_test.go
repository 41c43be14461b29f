package behaviour_test

import (
	"context"
	"log/slog"
	"math"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/client"
	"github.com/millrace-mq/millrace/broker/httpapi"
	"github.com/millrace-mq/millrace/broker/internal/auth"
	"github.com/millrace-mq/millrace/broker/internal/node"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/broker/tcp"
)

// driver is what every front end offers, with the broker's signatures.
type driver interface {
	queue.Publisher
	queue.Caller
	queue.Runs
	queue.Scheduler
	queue.Replayer
	DeclareQueue(context.Context, string, queue.Settings) (bool, error)
	Queue(context.Context, string) (queue.Info, error)
	Counts(context.Context, string) (queue.Counts, error)
	DeleteQueue(context.Context, string, queue.DeleteOptions) error
	DeclareExchange(context.Context, queue.Exchange) (bool, error)
	DeleteExchange(context.Context, string, queue.DeleteOptions) error
	Bind(context.Context, queue.Binding) error
	Unbind(context.Context, queue.Binding) error
	Commit(context.Context, queue.Transaction) ([]queue.ID, error)
	Prepare(context.Context, queue.Preparation) ([]queue.ID, error)
	CommitPrepared(context.Context, string) error
	RollbackPrepared(context.Context, string) error
	PreparedTransaction(context.Context, string) (queue.PreparedTransaction, error)
	Receive(context.Context, string, queue.ReceiveOptions) ([]queue.Stored, error)
	Ack(context.Context, string, ...queue.Receipt) ([]queue.Receipt, error)
	Nack(context.Context, string, queue.NackOptions, ...queue.Receipt) ([]queue.Receipt, error)
	Extend(context.Context, string, time.Duration, ...queue.Receipt) ([]queue.Receipt, error)
}

var cases = []func(*user){
	declaring, everySetting, deleting, exchangeTypes, headersExchange, exchangeChains, exchangeRules, unroutable, immediate,
	everyField, everyHeaderType, anyBody, awkwardNames, allOrNone, sizeLimits, badRequests,
	priorities, delays, expiry, pullByTopic, longPoll, orderKeys, keyConcurrency, lengthLimits,
	acking, nacking, backingOff, leases, deadLetters, deadLetterExchange, atMostOnce,
	idempotencyKeys, sequences, transactions, outputsKeepTheChain, outputsOfSeveralAcks, outputsKeepTheUndoMark, chainRights,
	preparedTransactions, silentProducer, calls, callsThatFail,
	uniqueKeys, debounces, badMerges, fairTurns,
	schedules, listingSchedules, badSchedules, scheduleRights, replays, badReplays,
	runToResult, resumingAndCancelling, runIDs, badRunRequests, workflowRights,
}

var limits = queue.Limits{BodyBytes: 4096, HeaderBytes: 1024, BatchMessages: 20, BatchBytes: 32 << 10}

const anyPort = "127.0.0.1:0"

// connect gives a driver that works in a tenant.
type connect func(t *testing.T, tenant string, as *application) driver

type application struct {
	id     string
	rights auth.Permissions
}

// owner may do anything in its tenant.
var owner = &application{appID, auth.Permissions{Configure: []string{"*"}, Write: []string{"*"}, Read: []string{"*"}}}

func TestGo(t *testing.T) { runSuite(t, inProcess) }

// inProcess gives the owner the broker itself, and any other a session.
func inProcess(b *broker.Broker) connect {
	return func(t *testing.T, tenant string, as *application) driver {
		if as == owner {
			return b.ForTenant(tenant)
		}
		authority := auth.New((*node.View)(b), auth.Config{Accounts: true})
		id, err := authority.Login(t.Context(), auth.Credentials{Secret: issueToken(t, b, tenant, as)})
		require.NoError(t, err)
		session, err := authority.Session(t.Context(), id, tenant)
		require.NoError(t, err)
		return session
	}
}

// No user can tell a packed message from another.
func TestGoWithPacksForced(t *testing.T) {
	t.Parallel()
	for name, least := range map[string]int{"on": 1, "off": math.MaxInt32} {
		t.Run(name, func(t *testing.T) {
			runSuite(t, func(b *broker.Broker) connect {
				(*node.View)(b).SetMinPack(least)
				return inProcess(b)
			})
		})
	}
}

func TestHTTP(t *testing.T) {
	runSuite(t, func(b *broker.Broker) connect {
		server, err := httpapi.NewServer(b, httpapi.Config{Addr: anyPort, Accounts: true, Access: httpapi.Full})
		require.NoError(t, err)
		require.NoError(t, server.Start(t.Context()))
		t.Cleanup(func() { assert.NoError(t, server.Stop(context.Background())) })
		return func(t *testing.T, tenant string, as *application) driver {
			return newHTTPDriver(t, server.Addr().String(), issueToken(t, b, tenant, as))
		}
	}, workflowContracts)
}

func TestTCP(t *testing.T) {
	runSuite(t, func(b *broker.Broker) connect {
		server, err := tcp.NewServer(b, tcp.Config{Addr: anyPort, Accounts: true, LoginTimeout: patience})
		require.NoError(t, err)
		require.NoError(t, server.Start(t.Context()))
		t.Cleanup(func() { assert.NoError(t, server.Stop(context.Background())) })
		return func(t *testing.T, tenant string, as *application) driver {
			c, err := client.Dial(t.Context(), client.Config{
				Servers: []string{server.Addr().String()}, Token: issueToken(t, b, tenant, as),
				DialTimeout: patience, Heartbeat: patience / 2, Logger: b.Logger(),
			})
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, c.Close()) })
			return c
		}
	}, workflowContracts)
}

// runSuite gives each case a tenant of its own. They run one at a time, because they share the clock.
func runSuite(t *testing.T, serve func(*broker.Broker) connect, more ...func(*user)) {
	t.Parallel()
	var shift atomic.Int64
	b, err := broker.New(t.Context(), broker.Config{
		DSN: mysqltest.DSN(t), MaxConnections: 4, Limits: limits,
		Logger:     slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		ClockShift: func() time.Duration { return time.Duration(shift.Load()) },
		// The node must outlive every jump of the clock.
		NodeTimeout: 100 * time.Hour,
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	connect := serve(b)
	for _, run := range slices.Concat(cases, more) {
		_, name, _ := strings.Cut(runtime.FuncForPC(reflect.ValueOf(run).Pointer()).Name(), "_test.")
		t.Run(name, func(t *testing.T) {
			_, err := b.PutTenant(t.Context(), name, queue.Quotas{})
			require.NoError(t, err)
			u := &user{
				driver: connect(t, name, owner), Assertions: assert.New(t), t: t, ctx: t.Context(), broker: b, shift: &shift, tenantName: name, connect: connect,
			}
			u.declare(jobs, queue.Settings{})
			run(u)
		})
	}
}

// issueToken makes an application.
func issueToken(t *testing.T, b *broker.Broker, tenant string, app *application) string {
	t.Helper()
	authority := auth.New((*node.View)(b), auth.Config{Accounts: true})
	admin, err := authority.Session(t.Context(), authority.Trusted("test", ""), tenant)
	require.NoError(t, err)
	_, err = admin.PutApplication(t.Context(), app.id, app.rights)
	require.NoError(t, err)
	secret, _, err := admin.IssueToken(t.Context(), app.id)
	require.NoError(t, err)
	return secret
}
