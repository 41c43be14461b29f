package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"
)

const (
	settleLimit = time.Minute
	// A server at rest may keep a few transactions unpurged, and a few pages dirty.
	restingHistory = 100
	restingPages   = 200
)

// settle waits until InnoDB has purged and flushed what was written, so that a drain does not pay
// for its fill. It hurries the flushing, and then puts the server's settings back.
func (s *mysqlServer) settle(ctx context.Context) (err error) {
	const setDirtyLimits = "SET GLOBAL innodb_max_dirty_pages_pct = %f, GLOBAL innodb_max_dirty_pages_pct_lwm = %f"
	var high, low float64
	if err := s.admin.QueryRowContext(ctx, "SELECT @@innodb_max_dirty_pages_pct, @@innodb_max_dirty_pages_pct_lwm").Scan(&high, &low); err != nil {
		return err
	}
	if _, err := s.admin.ExecContext(ctx, fmt.Sprintf(setDirtyLimits, 0.0, 0.0)); err != nil {
		return err
	}
	defer func() {
		_, restoreErr := s.admin.ExecContext(context.WithoutCancel(ctx), fmt.Sprintf(setDirtyLimits, high, low))
		err = errors.Join(err, restoreErr)
	}()
	for began := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		var history int
		dirty, err := s.status(ctx, "Innodb_buffer_pool_pages_dirty")
		if err == nil {
			err = s.admin.QueryRowContext(ctx, "SELECT `count` FROM information_schema.innodb_metrics WHERE name = 'trx_rseg_history_len'").Scan(&history)
		}
		if err != nil || history <= restingHistory && dirty <= restingPages {
			return err
		}
		if time.Since(began) > settleLimit {
			fmt.Fprintf(os.Stderr, "going on with %d transactions unpurged and %d pages dirty\n", history, dirty)
			return nil
		}
	}
}
