// Package metrics describes a broker to Prometheus. Package httpapi serves it at /metrics; in a
// program of your own, register a [Collector].
package metrics

import (
	"context"
	"errors"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/auth"
	"github.com/millrace-mq/millrace/broker/internal/frontend"
	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	defaultMaxQueues = 500
	// patience leaves a scrape well inside Prometheus's default time-out of 10 s.
	patience = 4 * time.Second
	// maxScrapers bounds the callers whose folded counters are remembered.
	maxScrapers = 256
)

// Config holds a Collector's settings. The zero value has the defaults.
type Config struct {
	// MaxQueues is how many of each tenant's queues, by name, have series of their own. The rest are
	// added up under the name amq.other. Unless it is above 0, it is 500.
	MaxQueues int
}

// Collector is a prometheus.Collector for a node and the queues of every tenant. Each scrape reads
// the database. One that cannot still has the node's own counts, and millrace_up is 0.
type Collector struct {
	broker    *broker.Broker
	maxQueues int
	whole     *roster
	scrapers  *lru.Cache[scraper, *roster]
}

type scraper struct{ identity, tenant string }

// NewCollector does no I/O, and the collector needs no closing.
func NewCollector(b *broker.Broker, config Config) *Collector {
	if config.MaxQueues <= 0 {
		config.MaxQueues = defaultMaxQueues
	}
	scrapers, _ := lru.New[scraper, *roster](maxScrapers) // Only a size below 1 fails.
	return &Collector{broker: b, maxQueues: config.MaxQueues, whole: newRoster(config.MaxQueues), scrapers: scrapers}
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range catalogue {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(out chan<- prometheus.Metric) {
	(&scrape{c, context.Background(), unfiltered{c.broker}, c.whole, true}).Collect(out)
}

// For returns a collector for one request. It has the queues that the session may see and, for an
// administrator or a caller with no account, the series of the node and its database.
func (c *Collector) For(ctx context.Context, session *auth.Session) prometheus.Collector {
	key := scraper{session.Identity().String(), session.TenantName()}
	r, known := c.scrapers.Get(key)
	if !known {
		r = newRoster(c.maxQueues)
		c.scrapers.Add(key, r)
	}
	return &scrape{c, ctx, session, r, frontend.SeesNode(session.Identity())}
}

// source is where a scrape learns of queues.
type source interface {
	Statuses(ctx context.Context) ([]queue.Status, error)
	Meters(ctx context.Context) ([]queue.Meter, error)
}

type unfiltered struct{ *broker.Broker }

func (u unfiltered) Meters(context.Context) ([]queue.Meter, error) { return u.Broker.Meters(), nil }

type scrape struct {
	*Collector
	ctx      context.Context
	source   source
	roster   *roster
	seesNode bool
}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(s.ctx, patience)
	defer cancel()
	// Side by side, so that a host that is silent does not use up the time of the others' readings.
	var node sync.WaitGroup
	defer node.Wait()
	if s.seesNode {
		collectNode(out, s.broker)
		node.Go(func() { collectCluster(ctx, out, s.broker) })
		node.Go(func() { collectDatabase(out, s.broker.Database(ctx)) })
	}
	lines, err := s.roster.read(ctx, s.source)
	for _, l := range lines {
		l.collect(out, s.broker.Now())
	}
	sink(out).gauge(up, truth(errors.Join(err, s.broker.Ping(ctx)) == nil))
}

// Down is a collector of only millrace_up 0, for when a caller cannot be checked without the database.
func Down() prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) { sink(out).gauge(up, 0) })
}
