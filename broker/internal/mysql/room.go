package mysql

import (
	"context"
	"database/sql/driver"
	"math/rand/v2"
	"sync"
	"time"

	gomysql "github.com/go-sql-driver/mysql"
)

// The server's connections are shared with other processes and other applications. A pool that is refused
// one, or finds the server nearly full, halves its limit, and its callers queue for the connections that
// it has. It then grows by one a second. A pool that has none waits ever longer between tries.
const (
	growEvery = time.Second
	minRedial = 20 * time.Millisecond
	maxRedial = time.Second
)

var errCrowded = &gomysql.MySQLError{Number: errTooManyConns, Message: "the last tenth of the server's connections is left to others"}

// room is what a pool has learnt from refusals.
type room struct {
	mu      sync.Mutex
	limit   int
	dialing int
	growing *time.Timer
	closed  bool
	// refusal is the server's last answer, if that was no. It stands in for a try until redialAt.
	refusal  error
	redial   time.Duration
	redialAt time.Time
}

// dialError is a connection that could not be made, whatever the reason.
type dialError struct {
	cause error
	// hasOthers makes database/sql try again, and so wait for one of the pool's connections.
	hasOthers bool
}

func (e *dialError) Error() string        { return e.cause.Error() }
func (e *dialError) Unwrap() error        { return e.cause }
func (e *dialError) Is(target error) bool { return e.hasOthers && target == driver.ErrBadConn }

// dialer is a pool's driver.Connector.
type dialer struct{ *pool }

func (d dialer) Driver() driver.Driver { return d.connector.Driver() }

func (d dialer) Connect(ctx context.Context) (conn driver.Conn, err error) {
	d.mu.Lock()
	d.dialing++
	hasOthers := d.Stats().OpenConnections > d.dialing
	d.mu.Unlock()
	vacancy := &d.connector.hosts.vacancy
	if err = errCrowded; !hasOthers || !d.polite || !vacancy.crowded() {
		conn, err = d.dial(ctx)
	}

	d.mu.Lock()
	others := d.Stats().OpenConnections - d.dialing
	d.dialing--
	d.mu.Unlock()
	if err == nil && others > 0 && d.polite && !vacancy.admits(ctx, conn) {
		_ = conn.Close() // it is not wanted
		err = errCrowded
	}
	switch refused := atConnectionLimit(err) || loginRefused(err); {
	case err == nil:
		return d.wrap(conn)
	case refused && others > 0:
		d.shrink(others / 2)
		return nil, &dialError{err, true}
	default:
		return nil, &dialError{err, false}
	}
}

// dial connects, unless the server has only just refused to.
func (p *pool) dial(ctx context.Context) (driver.Conn, error) {
	p.mu.Lock()
	refusal, tooSoon := p.refusal, time.Now().Before(p.redialAt)
	p.mu.Unlock()
	if tooSoon {
		return nil, refusal
	}
	conn, err := p.connector.Connect(ctx)

	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case err == nil:
		p.refusal, p.redial, p.redialAt = nil, 0, time.Time{}
	case (atConnectionLimit(err) || loginRefused(err)) && time.Now().After(p.redialAt):
		p.refusal, p.redial = err, min(max(2*p.redial, minRedial), maxRedial)
		p.redialAt = time.Now().Add(jittered(p.redial))
	}
	return conn, err
}

func jittered(d time.Duration) time.Duration { return d/2 + rand.N(d) }

// checkLogin fails while the server refuses the pool's credentials, though its open connections still work.
func (p *pool) checkLogin(ctx context.Context) error {
	p.mu.Lock()
	refusal := p.refusal
	p.mu.Unlock()
	if !loginRefused(refusal) {
		return nil
	}
	conn, err := p.dial(ctx)
	if err != nil {
		return &dialError{cause: err}
	}
	return conn.Close()
}

func (p *pool) shrink(to int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.resize(min(max(to, 1), p.limit))
}

func (p *pool) grow() {
	p.mu.Lock()
	full := p.Stats().InUse >= p.limit
	p.resize(min(p.limit+1, p.size))
	p.mu.Unlock()
	// A higher limit wakes nobody who waits, but a connection that is put back does.
	if full {
		ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
		defer cancel()
		_ = p.PingContext(ctx) // the next growth tries again
	}
}

// resize needs the lock, once the pool is in use.
func (p *pool) resize(limit int) {
	if p.limit = limit; p.growing != nil {
		p.growing.Stop()
	}
	if limit < p.size && !p.closed {
		p.growing = time.AfterFunc(jittered(growEvery), p.grow)
	}
	if p.elastic && limit == p.size {
		limit = 0
	}
	p.SetMaxOpenConns(limit)
	p.SetMaxIdleConns(p.size)
}

func (p *pool) stopGrowing() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	p.resize(p.limit)
}
