package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"sync"
	"time"
)

const (
	crowdedPercent = 90
	// One count lets a process take this part of the free connections, since others may be taking theirs.
	vacancyShare = 32
	vacancyLife  = time.Second
)

// vacancy is what a process knows of the server's free connections. It asks seldom: the server adds up every
// session's counters to answer, under a lock, which takes it seconds when a fleet connects at once.
type vacancy struct {
	mu sync.Mutex
	// spare may be opened before the next count, which is due by stale. It is negative if the server was crowded.
	spare int64
	stale time.Time
	// counting is closed when the count that is under way has ended.
	counting chan struct{}
}

// crowded reports whether the server was near its limit a moment ago.
func (v *vacancy) crowded() bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.spare < 0 && time.Now().Before(v.stale)
}

// admits reports whether the server has room for a connection that was just made.
func (v *vacancy) admits(ctx context.Context, conn driver.Conn) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for v.counting != nil {
		counting := v.counting
		v.mu.Unlock()
		select {
		case <-counting:
			v.mu.Lock()
		case <-ctx.Done():
			v.mu.Lock()
			return true
		}
	}
	if v.spare != 0 && time.Now().Before(v.stale) {
		v.spare--
		return v.spare >= 0
	}
	v.counting = make(chan struct{})
	v.mu.Unlock()
	spare := spareConnections(ctx, conn)
	v.mu.Lock()
	close(v.counting)
	v.spare, v.stale, v.counting = spare, time.Now().Add(vacancyLife), nil
	return spare >= 0
}

// spareConnections is negative if the server is near its limit. One that will not say is taken to have room.
func spareConnections(ctx context.Context, conn driver.Conn) int64 {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout) // other dials wait for it
	defer cancel()
	connected, err := lastNumber(ctx, conn, "SHOW GLOBAL STATUS LIKE 'Threads_connected'")
	if err != nil {
		return 0
	}
	limit, err := lastNumber(ctx, conn, "SELECT @@global.max_connections")
	switch free := limit*crowdedPercent/100 - connected; {
	case err != nil:
		return 0
	case free < 0:
		return -1
	default:
		return free / vacancyShare
	}
}

// lastNumber reads the last column of a result's first row.
func lastNumber(ctx context.Context, conn driver.Conn, text string) (n int64, err error) {
	queryer, ok := conn.(driver.QueryerContext)
	if !ok {
		return 0, errors.ErrUnsupported
	}
	rows, err := queryer.QueryContext(ctx, text, nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	values := make([]driver.Value, len(rows.Columns()))
	if err := rows.Next(values); err != nil {
		return 0, err
	}
	var last Number
	err = last.Scan(values[len(values)-1])
	return int64(last), err
}
