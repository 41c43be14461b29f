package engine

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Tx is a change as another package sees it. Once a statement has failed, all others do.
type Tx struct {
	c      *change
	tenant string
}

// Now is the time of the change.
func (x *Tx) Now() time.Time { return record.Time(x.c.now) }

// Tenant owns the names and messages that the methods take.
func (x *Tx) Tenant() string { return x.tenant }

// Of returns the same change for another tenant.
func (x *Tx) Of(tenant string) *Tx { return &Tx{x.c, tenant} }

// QueueID returns a queue's id.
func (x *Tx) QueueID(name string) (uint64, bool) {
	if q := x.c.topology.Of(x.tenant).ByName(name); q != nil {
		return q.ID, true
	}
	return 0, false
}

// Exec runs a statement.
func (x *Tx) Exec(ctx context.Context, text string, args ...any) (rows int64, err error) {
	if x.c.err == nil {
		rows, err = x.c.tx.Exec(ctx, text, args...)
		x.c.err = mysql.AsRace(err)
	}
	return rows, x.c.err
}

// Query calls scan for each row of a query.
func (x *Tx) Query(ctx context.Context, scan func(*sql.Rows) error, text string, args ...any) error {
	if x.c.err == nil {
		x.c.err = x.c.tx.Query(ctx, scan, text, args...)
	}
	return x.c.err
}

// PutQueue creates or updates a queue. The change goes on routing by the topology that it began with.
func (x *Tx) PutQueue(ctx context.Context, name string, change func(*queue.Settings) error) error {
	if x.c.rewired = true; x.c.err == nil {
		x.c.err = x.c.engine.Catalog.For(x.tenant, 0).PutQueue(ctx, x.c.tx.Conn, name, change)
	}
	return x.c.err
}

// Publish adds messages. None can be refused for a full queue.
func (x *Tx) Publish(ctx context.Context, messages ...queue.Message) ([]queue.ID, error) {
	drafts, r, err := x.route(messages)
	if err != nil {
		return nil, err
	}
	c, ids := x.c, make([]int64, len(drafts))
	for i, draft := range drafts {
		ids[i] = c.publish(ctx, draft, r.each[i].queues, c.admit)
	}
	if c.err != nil {
		return nil, c.err
	}
	return record.FormatIDs(c.engine.DB.ClusterID, ids), nil
}

// CheckPublish returns the error with which Publish would refuse a message.
func (x *Tx) CheckPublish(m queue.Message) error {
	_, _, err := x.route([]queue.Message{m})
	return err
}

func (x *Tx) route(messages []queue.Message) (drafts []*record.Draft, r routes, err error) {
	drafter := x.c.engine.Drafter
	drafter.Tenant = x.tenant
	if drafts, err = drafter.Unbatched(messages, ""); err != nil {
		return nil, r, err
	}
	// A replica's topology must not be the ground for a refusal.
	if err := x.c.engine.DB.Writable(); err != nil {
		return nil, r, err
	}
	r.update(x.c.topology, refusingUnread(drafts))
	for i, draft := range drafts {
		if err := r.each[i].err; err != nil {
			return nil, r, record.At(i, len(drafts), err)
		}
		if !draft.DropUnroutable && !slices.ContainsFunc(r.each[i].queues, func(q *routing.Queue) bool { return !q.Retains() }) {
			return nil, r, record.At(i, len(drafts), fmt.Errorf("%w: topic %q is retained, but no queue reads it", queue.ErrUnroutable, draft.Topic))
		}
		if draft.Keyed || draft.Immediate || draft.TTL != 0 {
			return nil, r, record.At(i, len(drafts), fmt.Errorf("%w: here a message takes no idempotency key, sequence, TTL or immediate", queue.ErrInvalid))
		}
	}
	return drafts, r, nil
}

// holds reports whether a row is in one of the tenant's queues, and not only retained.
func (x *Tx) holds(row *queuedb.Row) bool {
	q := x.c.topology.ByID(row.Queue)
	return q != nil && q.Tenant == x.tenant && !q.Retains()
}

// Cancel removes every copy of the messages, with an event of this kind.
func (x *Tx) Cancel(ctx context.Context, as queue.EventKind, messages ...queue.ID) error {
	c, ids := x.c, x.numbers(messages)
	if as == queue.EventReplaced {
		c.events.Supersede(ids)
	}
	if len(ids) == 0 {
		return c.err
	}
	if c.err = c.write(ctx); c.err == nil {
		for _, row := range c.lockWanted(ctx, ids, x.holds) {
			c.discardAs(ctx, c.topology.ByID(row.Queue), row, as)
		}
	}
	return c.err
}

// Exists reports which of the messages some queue still holds.
func (x *Tx) Exists(ctx context.Context, ids ...queue.ID) (map[queue.ID]bool, error) {
	c, numbers, found := x.c, x.numbers(ids), map[queue.ID]bool{}
	if len(numbers) == 0 {
		return found, c.err
	}
	var rows []*queuedb.Row
	if c.err = c.write(ctx); c.err == nil {
		rows, c.err = c.tx.Copies(ctx, numbers)
	}
	for _, row := range rows {
		if x.holds(row) {
			found[record.FormatID(c.engine.DB.ClusterID, row.ID)] = true
		}
	}
	return found, c.err
}

// numbers leaves out repeats, and ids that are not this cluster's.
func (x *Tx) numbers(ids []queue.ID) []int64 {
	numbers := make([]int64, 0, len(ids))
	for _, id := range ids {
		if number, err := record.ParseID(x.c.engine.DB.ClusterID, id); err == nil {
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
