package pipelines

import (
	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/store"
)

type joinEvent int

const (
	// slotFilled brings a result or a failure.
	slotFilled joinEvent = iota
	joinOpened
	// These two come with the ack of the join's own message.
	joinRenewed
	joinEnded
	// joinDied comes with the death of its own message, if another join lies ahead.
	joinDied
)

type joinNote struct {
	join  *fanIn
	event joinEvent
	store.Slot
	death death
	// opens is the number of slots, if the note may start the join. A part may not: if its
	// scatter is gone, that was cancelled or given up on.
	opens    int
	envelope store.Envelope
	// message is the join's own message, whose ack this is.
	message queue.ID
	// trace names the span that the note comes from.
	trace queue.Headers
}

// from completes a note of a delivery.
func (n joinNote) from(d *broker.Delivery) joinNote {
	n.trace = d.TraceHeaders()
	return n
}

type death struct {
	queue string
	id    queue.ID
	cause string
}
