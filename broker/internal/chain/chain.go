// Package chain links what a consumer publishes to the message that it is handling, for the broker and the SDK.
package chain

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/millrace-mq/millrace/broker/internal/w3c"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Inherit returns the messages with the root, parent and correlation id of the message in ctx, where
// they have none of their own. It does not change the caller's.
func Inherit(ctx context.Context, messages []queue.Message) []queue.Message {
	parent, ok := queue.MessageFrom(ctx)
	if !ok {
		return messages
	}
	messages = slices.Clone(messages)
	for i := range messages {
		link(&messages[i], parent)
	}
	return messages
}

func link(m *queue.Message, parent *queue.Stored) {
	m.CorrelationID = cmp.Or(m.CorrelationID, parent.CorrelationID)
	if m.RootID == "" {
		m.RootID, m.ParentID = cmp.Or(parent.RootID, parent.ID), cmp.Or(m.ParentID, parent.ID)
	}
	passUndo(m, parent)
}

// Descend puts a message in its parent's chain, whatever it names.
func Descend(m *queue.Message, parent *queue.Stored) {
	m.RootID, m.ParentID = cmp.Or(parent.RootID, parent.ID), parent.ID
	passUndo(m, parent)
}

// passUndo does not change the caller's map of headers.
func passUndo(m *queue.Message, parent *queue.Stored) {
	if m.RootID == parent.RootID && parent.Undoes() {
		headers := make(queue.Headers, len(m.Headers)+1)
		maps.Copy(headers, m.Headers)
		headers[queue.UndoHeader], m.Headers = parent.Headers[queue.UndoHeader], headers
	}
}

// Follow returns the outputs that commit with their parents' acks, with what a stage's outputs inherit: the ids
// that Inherit gives, the priority, and the trace context unless ctx has one. KeyOf gives the rest. A nil parent
// gives nothing. It does not change the caller's messages.
func Follow(ctx context.Context, outputs []queue.Message, parents []*queue.Stored, limits queue.Limits) []queue.Message {
	outputs = slices.Clone(outputs)
	for i, parent := range parents {
		if m := &outputs[i]; parent != nil {
			link(m, parent)
			m.Priority = cmp.Or(m.Priority, parent.Priority)
		}
	}
	if trace.SpanContextFromContext(ctx).IsValid() {
		return outputs
	}
	return w3c.InjectEach(ctx, outputs, limits, func(i int) queue.Headers {
		if parents[i] == nil {
			return nil
		}
		return w3c.Headers(w3c.Extract(ctx, parents[i].Headers))
	})
}

// KeyOf returns the order key that an output takes from its parent, if any.
func KeyOf(output *queue.Message, parent *queue.Stored) string {
	if parent == nil || output.OrderKey != "" || output.Unkeyed {
		return ""
	}
	return parent.OrderKey
}

type unrelatedKey struct{}

// Unrelated returns a context under which a transaction's messages are not the outputs of those that it acks.
func Unrelated(ctx context.Context) context.Context {
	return context.WithValue(ctx, unrelatedKey{}, true)
}

// IsUnrelated reports whether ctx comes from Unrelated.
func IsUnrelated(ctx context.Context) bool { return ctx.Value(unrelatedKey{}) != nil }
