package scheduler

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/check"
	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	defaultPage, maxPage = 100, 1000
	// A page looks at between so many schedules, for a caller who sees few. If the number were fixed, the caller could
	// spell out a hidden name by trying cursors.
	minScan, maxScan = 8000, 12_000
)

// Visible says whether a caller may see a flow's schedules or, if flow is empty, those that publish to a topic.
type Visible func(flow, topic string) bool

// All is the Visible of a caller who is trusted.
func All(string, string) bool { return true }

func (visible Visible) describe(rows []*row) (shown []queue.ScheduleInfo) {
	for _, r := range rows {
		if visible(r.flow, r.message.Topic) {
			shown = append(shown, r.describe())
		}
	}
	return shown
}

// List returns a page of the tenant's schedules that are visible.
func (s *Scheduler) List(ctx context.Context, tenant string, query queue.ScheduleQuery, visible Visible) (page queue.SchedulePage, err error) {
	limit, db := cmp.Or(query.Limit, defaultPage), s.engine.DB.Pool()
	if limit < 1 || limit > maxPage {
		return page, check.Invalid(fmt.Errorf("the limit is %d, and must be from 1 to %d", limit, maxPage))
	}
	after, err := s.unseal(ctx, tenant, query.After)
	if err != nil {
		return page, err
	}
	if after == "" {
		declared, err := read(ctx, db, selectBrief+"FORCE INDEX (PRIMARY) WHERE tenant = ? AND flow > '' ORDER BY flow, name LIMIT ?", []byte(tenant), mysql.PageRows)
		if err != nil {
			return page, err
		}
		page.Schedules = visible.describe(declared)
	}
	end := len(page.Schedules) + limit
	for left, batch := minScan+rand.IntN(maxScan-minScan), limit+1; left > 0; batch = min(left, maxPage) {
		rows, err := read(ctx, db, selectBrief+"FORCE INDEX (PRIMARY) WHERE tenant = ? AND flow = '' AND name > ? ORDER BY name LIMIT ?", []byte(tenant), []byte(after), batch)
		if err != nil {
			return queue.SchedulePage{}, err
		}
		if page.Schedules = append(page.Schedules, visible.describe(rows)...); len(page.Schedules) > end {
			return queue.SchedulePage{Schedules: page.Schedules[:end], Next: page.Schedules[end-1].Name}, nil
		}
		if len(rows) < batch {
			return page, nil
		}
		after, left = rows[batch-1].name, left-batch
	}
	if page.Next, err = s.seal(ctx, tenant, after); err != nil {
		return queue.SchedulePage{}, err
	}
	return page, nil
}

// Overdue returns the tenant's schedules whose next tick was due before a time. Of those made at run time, it looks
// only at the hundred that have waited longest in any tenant: if those are late, so are the rest.
func (s *Scheduler) Overdue(ctx context.Context, tenant string, before time.Time, visible Visible) ([]queue.ScheduleInfo, error) {
	db := s.engine.DB.Pool()
	declared, err := read(ctx, db, selectBrief+"FORCE INDEX (PRIMARY) WHERE tenant = ? AND flow > '' AND next_at BETWEEN 1 AND ? ORDER BY flow, name LIMIT ?",
		[]byte(tenant), before.UnixMicro(), defaultPage)
	if err != nil {
		return nil, err
	}
	made, err := read(ctx, db, selectBrief+"FORCE INDEX (by_next) WHERE flow = '' AND next_at BETWEEN 1 AND ? ORDER BY next_at LIMIT ?", before.UnixMicro(), defaultPage)
	made = slices.DeleteFunc(made, func(r *row) bool { return r.tenant != tenant })
	return visible.describe(append(declared, made...)), err
}
