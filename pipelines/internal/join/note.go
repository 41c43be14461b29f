package join

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/deploy"
	"github.com/millrace-mq/millrace/pipelines/internal/graph"
)

// Event is what a Note has to tell.
type Event int

const (
	// SlotFilled brings a result or a failure.
	SlotFilled Event = iota
	// slotCleared takes back a failure, since the branch is on its way again.
	slotCleared
	// Opened starts a join, and fills no slot.
	Opened
	// PartSkipped only has a scatter that is over deleted.
	PartSkipped
	// Renewed starts the deadline again. Like the next two, it comes with the ack of the join's own message.
	Renewed
	// waiting has the dead letter that the join waits for.
	waiting
	// Ended deletes the join.
	Ended
	// parked comes with the death of its own message, if a branch has failed.
	parked
	// died says that the joins ahead have been told of a failure.
	died
)

// Note is one change to one join.
type Note struct {
	FanIn *graph.FanIn
	Event Event
	Slot
	death death
	// Opens is the number of slots, if the note may start the join. A part may not: if its
	// scatter is gone, that was cancelled or given up on.
	Opens    int
	Envelope Envelope
	// message is the join's own message, whose ack this is.
	message queue.ID
	// trace names the span that the note comes from.
	trace queue.Headers
}

// from completes a note of a delivery.
func (n Note) from(d *broker.Delivery) Note {
	n.trace = d.TraceHeaders()
	return n
}

// death is a branch's dead letter, or just a cause if there is none.
type death struct {
	queue string
	id    queue.ID
	cause string
}

// String is what a failed slot holds.
func (d death) String() string {
	if d.id == "" {
		return d.cause
	}
	return fmt.Sprintf("%s in %q: %s", d.id, d.queue, d.cause)
}

func parseDeath(text string) death {
	id, rest, _ := strings.Cut(text, " in ")
	quoted, err := strconv.QuotedPrefix(rest)
	if err != nil {
		return death{cause: text}
	}
	name, _ := strconv.Unquote(quoted) // QuotedPrefix has checked it.
	return death{name, queue.ID(id), strings.TrimPrefix(rest[len(quoted):], ": ")}
}

// Report collects what one message has to tell joins.
type Report struct {
	Delivery *broker.Delivery
	Route    *deploy.Route
	notes    []Note
}

// NewReport begins the report of a delivered message.
func NewReport(input *message.Message) (Report, error) {
	ctx := input.Context()
	delivery, ok := broker.DeliveryFrom(ctx)
	if !ok {
		return Report{}, errors.New("a middleware replaced the message's context with one that does not descend from it")
	}
	return Report{Delivery: delivery, Route: deploy.RouteFrom(ctx)}, nil
}

// Add keeps notes for Submit.
func (r *Report) Add(notes ...Note) { r.notes = append(r.notes, notes...) }

// Submit has the notes applied in the transaction that acks the message.
func (r *Report) Submit() {
	for _, note := range r.notes {
		hook.OnAck(r.Delivery, note.on(r.Route).from(r.Delivery))
	}
}
