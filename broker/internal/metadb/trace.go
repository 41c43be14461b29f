package metadb

import (
	"context"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/mysql"
)

// TracePart is one row of mq_trace.
type TracePart struct {
	ID, Part                                   int64
	Tenant                                     string
	WrittenAt                                  int64
	RootID, CorrelationID, MessageID, OrderKey string
	Story                                      string
	Failed                                     bool
}

const traceColumns = "id, part, tenant, written_at, root_id, correlation_id, message_id, order_key, story"

// InsertTraces stores parts, and passes over those that are there, so that it can be repeated.
func (c Conn) InsertTraces(ctx context.Context, parts []TracePart) error {
	for len(parts) > 0 {
		n := 0
		for room := c.Dialect().StatementBytes; n < len(parts) && (n == 0 || room > len(parts[n].Story)); n++ {
			const others = 1 << 10
			room -= len(parts[n].Story) + others
		}
		if err := insert(ctx, c, "INSERT IGNORE INTO mq_trace ("+traceColumns+", failed) VALUES %s", parts[:n], func(p TracePart) []any {
			return []any{p.ID, p.Part, []byte(p.Tenant), p.WrittenAt, orNull(p.RootID), orNull(p.CorrelationID), orNull(p.MessageID), orNull(p.OrderKey), orNull(p.Story), p.Failed}
		}); err != nil {
			return err
		}
		parts = parts[n:]
	}
	return nil
}

func orNull(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(text)
}

// PartShift is how many of a part's low bits tell nodes apart. The others are the time at which it was first written.
const PartShift = 10

// TraceParts returns the tenant's parts since a time: the latest ones, up to a number for each id.
func (c Conn) TraceParts(ctx context.Context, ids []int64, since int64, each int) (all []*TracePart, err error) {
	for chunk := range slices.Chunk(ids, max(mysql.PageRows/each, 1)) {
		const latest = "(SELECT " + traceColumns + " FROM mq_trace FORCE INDEX (PRIMARY) WHERE id = ? AND tenant = ? AND part >= ? ORDER BY part DESC LIMIT ?)"
		var args []any
		for _, id := range chunk {
			args = append(args, id, []byte(c.tenant), since<<PartShift, each)
		}
		parts, err := mysql.Rows(ctx, c, func(p *TracePart) []any {
			return []any{
				&p.ID, &p.Part, &p.Tenant, &p.WrittenAt,
				(*mysql.Text)(&p.RootID), (*mysql.Text)(&p.CorrelationID), (*mysql.Text)(&p.MessageID), (*mysql.Text)(&p.OrderKey), &p.Story,
			}
		}, repeat(latest, " UNION ALL ", len(chunk)), args...)
		if err != nil {
			return nil, err
		}
		all = append(all, parts...)
	}
	return all, nil
}

// TracedByKey returns ids of the tenant's latest messages that their producers gave this key. They may repeat.
func (c Conn) TracedByKey(ctx context.Context, key string) ([]int64, error) {
	return mysql.Column[int64](ctx, c, `
		(SELECT id FROM mq_trace FORCE INDEX (by_correlation) WHERE correlation_id = ? AND tenant = ? ORDER BY id DESC LIMIT 3000) UNION ALL
		(SELECT id FROM mq_trace FORCE INDEX (by_message) WHERE message_id = ? AND tenant = ? ORDER BY id DESC LIMIT 3000) UNION ALL
		(SELECT id FROM mq_trace FORCE INDEX (by_order_key) WHERE order_key = ? AND tenant = ? ORDER BY id DESC LIMIT 3000)`,
		slices.Repeat([]any{[]byte(key), []byte(c.tenant)}, 3)...)
}

// TracedByRoot returns the ids, above some id, of the tenant's earliest messages of a chain.
func (c Conn) TracedByRoot(ctx context.Context, root string, after int64, limit int) ([]int64, error) {
	return mysql.Column[int64](ctx, c, "SELECT DISTINCT id FROM mq_trace FORCE INDEX (by_root) WHERE root_id = ? AND tenant = ? AND id > ? ORDER BY id LIMIT ?",
		[]byte(root), []byte(c.tenant), after, limit)
}

// LatestByRoot returns some ids, above one, from the latest mysql.PageRows parts of a chain: those with a failure
// first, and then the newest. They may repeat.
func (c Conn) LatestByRoot(ctx context.Context, root string, after int64, limit int) ([]int64, error) {
	return mysql.Column[int64](ctx, c, `
		SELECT id FROM (SELECT id, failed FROM mq_trace FORCE INDEX (by_root) WHERE root_id = ? AND tenant = ? AND id > ? ORDER BY id DESC LIMIT ?) AS latest
		ORDER BY failed DESC, id DESC LIMIT ?`, []byte(root), []byte(c.tenant), after, mysql.PageRows, limit)
}

// SetTraceDemand records how many messages a second a node would trace.
func (c Conn) SetTraceDemand(ctx context.Context, nodeID int64, demand int) error {
	_, err := c.Exec(ctx, "UPDATE mq_node SET trace_demand = ? WHERE node_id = ?", demand, nodeID)
	return err
}

// TraceDemand adds up those of the live nodes.
func (c Conn) TraceDemand(ctx context.Context, now int64) (int, error) {
	return mysql.First(mysql.Column[int](ctx, c, "SELECT COALESCE(SUM(trace_demand), 0) FROM mq_node WHERE alive_until > ?", now))
}

// Gap is one row of mq_trace_gap.
type Gap struct {
	Slot  int64
	Level int
}

func gapFields(g *Gap) []any { return []any{&g.Slot, &g.Level} }

// AddGaps keeps the highest level of each slot.
func (c Conn) AddGaps(ctx context.Context, gaps []Gap) error {
	return insert(ctx, c, "INSERT INTO mq_trace_gap (slot, level) VALUES %s ON DUPLICATE KEY UPDATE level = GREATEST(level, VALUES(level))",
		gaps, func(g Gap) []any { return []any{g.Slot, g.Level} })
}

// GapsFrom returns the first mysql.PageRows gaps from a slot on.
func (c Conn) GapsFrom(ctx context.Context, slot int64) ([]*Gap, error) {
	return mysql.Rows(ctx, c, gapFields, "SELECT slot, level FROM mq_trace_gap WHERE slot >= ? ORDER BY slot LIMIT ?", slot, mysql.PageRows)
}

// LatestGaps returns the last mysql.PageRows gaps, the latest first.
func (c Conn) LatestGaps(ctx context.Context) ([]*Gap, error) {
	return mysql.Rows(ctx, c, gapFields, "SELECT slot, level FROM mq_trace_gap ORDER BY slot DESC LIMIT ?", mysql.PageRows)
}
