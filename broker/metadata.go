package broker

import (
	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker/internal/wmeta"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Watermill metadata that stands for a message's fields, when it is published and when it is
// delivered. All other metadata are string headers.
const (
	CorrelationIDKey = wmeta.CorrelationIDKey
	PriorityKey      = wmeta.PriorityKey
	ReplyToKey       = wmeta.ReplyToKey
	OrderKeyKey      = wmeta.OrderKeyKey
	ContentTypeKey   = wmeta.ContentTypeKey
	// DelayedUntilKey holds an RFC 3339 time, and DelayedForKey a Go duration.
	DelayedUntilKey = wmeta.DelayedUntilKey
	DelayedForKey   = wmeta.DelayedForKey
)

// FromWatermill converts a message as Publisher does. Its UUID becomes the MessageID.
func FromWatermill(topic string, msg *message.Message) (queue.Message, error) {
	return wmeta.FromWatermill(topic, msg)
}
