package node

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-mq/millrace/broker/internal/check"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Replayed is the outcome of a replay.
type Replayed struct {
	queue.Replayed
	// Fresh counts the copies that this call made.
	Fresh int64
}

// Replay sends a span of a topic's retained messages to one queue. mayRead, if set, says which retaining queues it may use.
func (v *View) Replay(ctx context.Context, r queue.Replay, mayRead func(name string) error) (Replayed, error) {
	if err := cmp.Or(record.CheckName("topic", r.Topic), record.CheckName("name of the queue to replay to", r.To), record.CheckText("replay's id", r.ID)); err != nil {
		return Replayed{}, err
	}
	to, err := v.client.Catalog.Queue(ctx, r.To)
	if err != nil {
		return Replayed{}, err
	}
	begun, err := v.db.LockReplay(ctx, to.ID, r.ID)
	if err != nil {
		return Replayed{}, err
	}
	from, err := v.retainerOf(ctx, r.Topic, begun, mayRead)
	if err == nil {
		err = v.engine.AdmitEarlier(ctx, from)
	}
	if err != nil {
		return Replayed{}, err
	}
	now := v.Now()
	until := cmp.Or(r.Until, now)
	switch {
	case to.Retains() || to.HasRuns() || to.Name == queue.UnreadQueue:
		return Replayed{}, check.Invalid(fmt.Errorf("queue %q retains, or holds runs or unread messages, and takes no replay", to.Name))
	case r.Since.After(until) || r.Since.After(now):
		return Replayed{}, check.Invalid(errors.New("the span is empty: since is after until, or in the future"))
	case until.After(now):
		until = now
	}
	since := record.Time(v.keptSince(from))
	if r.Since.After(since) {
		since = r.Since
	}
	if until.Before(since) && begun == nil {
		return Replayed{}, fmt.Errorf("%w: the span ends before %s, which is as far back as topic %q is retained", queue.ErrNotFound, since.UTC(), r.Topic)
	}
	done, fresh, err := v.engine.Replay(ctx, queuedb.Replay{
		Queue: to.ID, Name: cmp.Or(r.ID, strings.ToLower(rand.Text())), Topic: r.Topic, Source: from.ID, Since: since.UnixMicro(), Until: until.UnixMicro(),
	})
	return Replayed{queue.Replayed{ID: done.Name, Since: record.Time(done.Since), Until: record.Time(done.Until), Messages: done.Replayed}, fresh}, err
}

func (v *View) keptSince(q *routing.Queue) int64 {
	// Another node may have stored a message by a reading of the clock that was just behind the queue's creator's.
	const slack = 1_000_000
	return max(q.CreatedAt-slack, v.db.Now()-record.Micros(q.Retain))
}

// retainerOf returns, of the queues that retain a topic, the one with which a replay has begun, or else the one that reaches furthest back.
func (v *View) retainerOf(ctx context.Context, topic string, begun *queuedb.Replay, mayRead func(string) error) (*routing.Queue, error) {
	if slices.ContainsFunc(strings.Split(topic, "."), func(word string) bool { return word == "*" || word == "#" }) {
		return nil, check.Invalid(fmt.Errorf("%q is a pattern: replay one topic at a time", topic))
	}
	space, err := v.client.Catalog.Space(ctx)
	if err != nil {
		return nil, err
	}
	var (
		best    *routing.Queue
		refusal error
	)
	isBetter := func(q, than *routing.Queue) bool {
		if begun != nil {
			return q.ID == begun.Source
		}
		return v.keptSince(q) < v.keptSince(than)
	}
	for _, q := range space.Forward(queue.TopicExchange, topic, nil) {
		if !q.Retains() || best != nil && !isBetter(q, best) {
			continue
		}
		if mayRead != nil {
			if err := mayRead(q.Name); err != nil {
				refusal = err
				continue
			}
		}
		best = q
	}
	if best == nil {
		return nil, cmp.Or(refusal, fmt.Errorf("%w: no queue retains topic %q: declare one, as Topic.Retain does", queue.ErrNotFound, topic))
	}
	return best, nil
}
