package mysql

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/millrace-mq/millrace/broker/internal/mysql/dsn"
	"github.com/millrace-mq/millrace/broker/queue"
)

// hosts are the servers that a DSN names. Of several, it follows the one that takes writes.
// Promoting one is not its business.
type hosts struct {
	cfg   Config
	all   []*host
	route atomic.Pointer[route]
	// moves counts the changes of route.
	moves   atomic.Int64
	vacancy vacancy

	// mu guards what the hosts last said.
	mu      sync.Mutex
	stop    context.CancelFunc
	probing sync.WaitGroup
}

type host struct {
	addr   string
	probes *pool

	// semiSync says that it has semi-synchronous replication enabled, and that this makes us strict.
	semiSync atomic.Bool

	writable bool
	// contested says that it last answered as writable while another host seemed so too.
	contested bool
	misses    int
	failure   error
}

// route is where new connections go. Those of an earlier route are closed, which also ends a call
// that waits on a frozen server.
type route struct {
	// host is an index, or -1 if none answers.
	host int
	// trouble says why nothing may be written.
	trouble error
	ended   context.Context
	end     context.CancelFunc
}

func newRoute(host int, trouble error) *route {
	r := &route{host: host, trouble: trouble}
	r.ended, r.end = context.WithCancel(context.Background())
	return r
}

// openHosts returns once each of several hosts has answered, or failed to.
func openHosts(ctx context.Context, cfg Config) (*hosts, error) {
	hs := &hosts{cfg: cfg, stop: func() {}}
	for _, addr := range dsn.Hosts(cfg.MySQL) {
		hs.all = append(hs.all, &host{addr: addr})
	}
	hs.route.Store(newRoute(0, nil))
	if len(hs.all) == 1 {
		return hs, nil
	}
	for _, h := range hs.all {
		var err error
		// Without the database, whose absence is for start-up to explain.
		if h.probes, err = hs.alone(h).openPool(1, cfg.IdleTimeout, func(settings *gomysql.Config) { settings.DBName = "" }); err != nil {
			hs.close()
			return nil, err
		}
	}
	hs.meet(ctx)
	watching, stop := context.WithCancel(context.Background())
	hs.stop = stop
	for _, h := range hs.all {
		hs.probing.Go(func() { hs.watch(watching, h) })
	}
	return hs, nil
}

// alone is the host as if the DSN named no other.
func (hs *hosts) alone(h *host) *hosts {
	only := &hosts{cfg: hs.cfg, all: []*host{h}}
	only.route.Store(newRoute(0, nil))
	return only
}

func (hs *hosts) close() {
	hs.stop()
	hs.probing.Wait()
	for _, h := range hs.all {
		if h.probes != nil {
			h.probes.close()
		}
	}
}

// at says where an error happened.
func (hs *hosts) at(err error) error {
	addrs := make([]string, len(hs.all))
	for i, h := range hs.all {
		addrs[i] = h.addr
	}
	if cause := shortage(err); cause != "" && queue.CodeOf(err) == "" {
		err = fmt.Errorf("%w: %s: %w", queue.ErrUnavailable, cause, err)
	}
	return fmt.Errorf("database %q at %s: %w", hs.cfg.MySQL.DBName, strings.Join(addrs, ", "), err)
}

// WatchPrimary returns a function that reports whether all that was read since came from one primary.
func (db *DB) WatchPrimary() (onPrimary func() bool) {
	r := db.hosts.route.Load()
	return func() bool { return r.trouble == nil && db.hosts.route.Load().ended == r.ended }
}
