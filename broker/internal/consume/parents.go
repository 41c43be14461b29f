package consume

import (
	"context"
	"slices"

	"github.com/millrace-mq/millrace/broker/internal/chain"
	"github.com/millrace-mq/millrace/broker/internal/engine"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Parents returns the acked message that each output of a transaction follows from, or nil: the only one, or
// among several the one that its ParentID names. It returns no slice where no output can have one.
func (c *Client) Parents(ctx context.Context, acks []engine.Settle, outputs []queue.Message) ([]*queue.Stored, error) {
	mayFollow := func(m queue.Message) bool { return len(acks) == 1 || m.ParentID != "" }
	if len(acks) == 0 || chain.IsUnrelated(ctx) || !slices.ContainsFunc(outputs, mayFollow) {
		return nil, nil
	}
	acked, err := c.leased(ctx, acks)
	// With none, the acks are stale or the transaction is a repeat, and nothing will be stored.
	if err != nil || len(acked) == 0 {
		return nil, err
	}
	byID := make(map[queue.ID]*queue.Stored, len(acked))
	for _, m := range acked {
		byID[m.ID] = m
	}
	parents := make([]*queue.Stored, len(outputs))
	for i := range outputs {
		if parents[i] = byID[outputs[i].ParentID]; len(acks) == 1 {
			parents[i] = acked[0]
		}
	}
	return parents, nil
}

// leased returns the acked messages, without bodies. It reads those that the channel does not hold, or whose headers it needs again.
func (c *Client) leased(ctx context.Context, acks []engine.Settle) ([]*queue.Stored, error) {
	var (
		rows   []*queuedb.Row
		unread []queuedb.Lease
	)
	for _, ack := range acks {
		if ack.Row != nil && !c.Unacked.bequeaths(ack.Lease) {
			rows = append(rows, ack.Row)
		} else {
			unread = append(unread, ack.Lease)
		}
	}
	if len(unread) > 0 {
		read, err := c.db.Read(ctx, unread)
		if err != nil {
			return nil, err
		}
		rows = append(rows, read...)
	}
	messages := make([]*queue.Stored, len(rows))
	for i, row := range rows {
		messages[i] = new(queue.Stored)
		_ = record.Decode(messages[i], row, c.db.ClusterID, "", 0) // It was sound when it was delivered.
	}
	return messages, nil
}
