package metrics_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/faultproxy"
	"github.com/millrace-mq/millrace/broker/metrics"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

type rig struct {
	*broker.Broker
	t        *testing.T
	registry *prometheus.Registry
}

func newRig(t *testing.T, dsn string, config metrics.Config, options ...func(*broker.Config)) *rig {
	cfg := broker.Config{DSN: dsn, MaxConnections: 4, Logger: slog.New(slog.DiscardHandler)}
	for _, apply := range options {
		apply(&cfg)
	}
	b, err := broker.New(t.Context(), cfg)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, b.Close()) })
	r := &rig{b, t, prometheus.NewPedanticRegistry()}
	r.registry.MustRegister(metrics.NewCollector(b, config))
	return r
}

// fill declares a queue, and publishes to it.
func (r *rig) fill(name string, count int) {
	_, err := r.DeclareQueue(r.t.Context(), name, queue.Settings{})
	require.NoError(r.t, err)
	for range count {
		_, err = r.Publish(r.t.Context(), queue.Message{Queue: name})
		require.NoError(r.t, err)
	}
}

func (r *rig) scrape() string {
	answer := httptest.NewRecorder()
	promhttp.HandlerFor(r.registry, promhttp.HandlerOpts{}).ServeHTTP(answer, httptest.NewRequestWithContext(r.t.Context(), http.MethodGet, "/", nil))
	require.Equal(r.t, http.StatusOK, answer.Code, answer.Body.String())
	return answer.Body.String()
}

// shows checks a scrape for lines, given without their prefix and their tenant.
func (r *rig) shows(lines ...string) string {
	r.t.Helper()
	text := strings.ReplaceAll(r.scrape(), `,tenant="default"`, "")
	for _, line := range lines {
		assert.Contains(r.t, text, "\nmillrace_"+line+"\n")
	}
	return text
}

func (r *rig) awaitLine(line string) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return strings.Contains(r.scrape(), "\nmillrace_"+line+"\n") }, time.Minute, 20*time.Millisecond, line)
}

func TestSeriesFollowTheMessages(t *testing.T) {
	t.Parallel()
	r := newRig(t, mysqltest.DSN(t), metrics.Config{})
	r.fill("q", 5)
	r.fill("idle", 0)
	r.fill("q\xff", 1)
	r.fill("q\xfe", 2)
	_, err := r.Publish(t.Context(), queue.Message{Topic: "nowhere", DropUnroutable: true})
	require.NoError(t, err)
	messages, err := r.Subscriber(broker.SubscriberConfig{Queues: true, Concurrency: 1}).Subscribe(t.Context(), "q")
	require.NoError(t, err)
	for i := range 5 {
		msg := <-messages
		switch delivery, _ := broker.DeliveryFrom(msg.Context()); i {
		case 0:
			delivery.Retry(time.Hour, assert.AnError)
		case 1:
			delivery.DeadLetter(queue.Rejected, "", assert.AnError)
		}
		msg.Ack()
	}
	require.Eventually(t, func() bool { return strings.Contains(r.scrape(), `acked_total{queue="q",tenant="default"} 3`) }, time.Minute, 20*time.Millisecond)
	require.NoError(t, r.Upkeep(t.Context()))

	text := r.shows(`up 1`, `nodes 1`, `connections 0`, `unroutable_total 1`, `database_confirming 1`,
		`published_total{queue="q"} 5`, `delivered_total{queue="q"} 5`, `retried_total{queue="q"} 1`, `dead_lettered_total{queue="q"} 1`,
		`handler_seconds_count{queue="q"} 5`, `queue_consumers{queue="q"} 1`, `queue_oldest_ready_seconds{queue="q"} 0`,
		`queue_messages{queue="q",state="delayed"} 1`, `queue_messages{queue="q",state="dead"} 1`, `dead_lettered_total{queue="idle"} 0`,
		`queue_messages{queue="amq.bytes.q%FF",state="ready"} 1`, `queue_messages{queue="amq.bytes.q%FE",state="ready"} 2`)
	assert.Regexp(t, `oldest_ready_seconds\{queue="amq.bytes.q%FF"\} [\d.]*[1-9]`, text)
	assert.Regexp(t, `database_role\{host="[^"]+",role="primary"\} 1`, text)
	assert.Regexp(t, `\nmillrace_database_purge_lag \d`, text)
}

func TestFoldedCountersOnlyCountWhatHappens(t *testing.T) {
	t.Parallel()
	r := newRig(t, mysqltest.DSN(t), metrics.Config{MaxQueues: 2})
	for name, count := range map[string]int{"b": 1, "u": 10, "x": 2, "y": 3, "tail." + strings.Repeat("a", 26): 1} {
		r.fill(name, count)
	}
	require.NoError(t, r.Upkeep(t.Context()))
	text := r.shows(`published_total{queue="u"} 10`, `published_total{queue="amq.other"} 6`, `queue_messages{queue="amq.other",state="ready"} 6`)
	assert.Equal(t, 3, strings.Count(text, "\nmillrace_published_total"))

	require.NoError(t, r.DeleteQueue(t.Context(), "y", queue.DeleteOptions{}))
	r.fill("a", 0)
	assert.NotContains(t, r.shows(`published_total{queue="amq.other"} 6`), `"u"`)
	r.fill("u", 1)
	r.fill("y", 1)
	r.shows(`published_total{queue="amq.other"} 8`)
}

func TestWhatIsKeptShowsWhateverTheLimitOnSeries(t *testing.T) {
	t.Parallel()
	r := newRig(t, mysqltest.DSN(t), metrics.Config{MaxQueues: 1})
	r.fill("a", 0)
	r.fill("folded", 1)
	held, err := r.Receive(t.Context(), "folded", queue.ReceiveOptions{})
	require.NoError(t, err)
	_, err = r.Nack(t.Context(), "folded", queue.NackOptions{Dead: true}, held[0].Receipt)
	require.NoError(t, err)
	_, err = r.Publish(t.Context(), queue.Message{Topic: "nobody.reads", KeepUnread: true})
	require.NoError(t, err)
	require.NoError(t, r.Upkeep(t.Context()))
	text := r.shows(`queue_messages{queue="amq.unread",state="ready"} 1`, `queue_messages{queue="amq.other",state="dead"} 1`,
		`queue_messages{queue="amq.other",state="ready"} 0`, `queue_messages{queue="a",state="ready"} 0`)
	assert.Regexp(t, `oldest_ready_seconds\{queue="amq.unread"\} [\d.]*[1-9]`, text)

	rules, err := os.ReadFile("../../docs/alerts.yml")
	require.NoError(t, err)
	assert.Regexp(t, `(?m)expr: .*millrace_queue_messages\{queue="amq\.unread"\}\) > 0$`, string(rules), "no alert watches that series")
}

func TestALongRunShowsUntilItEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t, mysqltest.DSN(t), metrics.Config{}, func(c *broker.Config) { c.Lease = time.Second })
	r.fill("q", 1)
	messages, err := r.Subscriber(broker.SubscriberConfig{Queues: true}).Subscribe(t.Context(), "q")
	require.NoError(t, err)
	msg := <-messages
	r.awaitLine("long_running_handlers 1")
	msg.Ack()
	r.awaitLine("long_running_handlers 0")
}

func TestAScrapeOutlastsTheDatabase(t *testing.T) {
	t.Parallel()
	proxy := faultproxy.New(t, mysqltest.DSN(t))
	r := newRig(t, proxy.DSN(), metrics.Config{})
	r.fill("q", 2)
	proxy.Refuse(true)
	proxy.Cut()
	text := r.shows(`up 0`, `database_confirming 0`, `published_total{queue="q"} 2`)
	assert.NotRegexp(t, `millrace_queue_|millrace_nodes`, text, "what cannot be read must not show as zero")
	assert.Regexp(t, `\nmillrace_database_errors_total [1-9]`, r.scrape())
	proxy.Refuse(false)
	r.awaitLine("up 1")
}

func TestTheDocsAndTheirAlertsNameExactlyTheSeriesThatExist(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/monitoring.md")
	require.NoError(t, err)
	rules, err := os.ReadFile("../../docs/alerts.yml")
	require.NoError(t, err)
	names := func(text string) map[string]bool {
		found := map[string]bool{}
		for _, name := range regexp.MustCompile(`millrace_\w+`).FindAllString(text, -1) {
			found[strings.TrimSuffix(name, "_bucket")] = true
		}
		return found
	}
	descriptions := make(chan *prometheus.Desc, 100)
	metrics.NewCollector(nil, metrics.Config{}).Describe(descriptions)
	close(descriptions)
	var described strings.Builder
	for description := range descriptions {
		fmt.Fprintln(&described, description)
	}
	require.Contains(t, string(rules), "- alert:")
	assert.Equal(t, names(described.String()), names(string(page)))
	assert.Subset(t, names(described.String()), names(string(rules)))
}
