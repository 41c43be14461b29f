package join

import (
	"cmp"
	"crypto/rand"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/deploy"
	"github.com/millrace-mq/millrace/pipelines/internal/graph"
)

// ForkHeader says which value a message is a branch of. Stages with one result for each input pass
// it on, and the others start a new one, so it serves every join ahead however they nest.
const ForkHeader = deploy.ForkHeader

// maxForkBytes leaves room for a stamp.
const maxForkBytes = queue.MaxNameBytes - 30

// ForkOf believes the header only on a message that was sent straight to its queue, as stages do.
// A topic's producers have no say: the copies of their message share its id.
func ForkOf(m *queue.Stored) string {
	if fork := deploy.Unstamped(m.Headers.Get(ForkHeader)); fork != "" && len(fork) <= maxForkBytes && m.Exchange == queue.DefaultExchange {
		return fork
	}
	return string(m.ID)
}

// NewFork starts with an id, which keeps new rows together in the index.
func NewFork(m *queue.Stored) string { return string(m.ID) + "/" + rand.Text() }

// EnvelopeOf returns what a joined message inherits from one of its branches.
func EnvelopeOf(m *queue.Stored, fork string) Envelope {
	return Envelope{
		Fork: fork, Priority: m.Priority, CorrelationID: m.CorrelationID, OrderKey: m.OrderKey,
		RootID: cmp.Or(m.RootID, m.ID), ParentID: m.ID, Undoes: m.Undoes(),
	}
}

// BranchNote begins what the branch tells its join of a message.
func BranchNote(b graph.Branch, fork string, m *queue.Stored) Note {
	return Note{
		FanIn: b.Join, Event: SlotFilled, Slot: Slot{SlotKey: SlotKey{Token: deploy.Unstamped(fork), Index: b.Slot}},
		Opens: len(b.Join.Sides), Envelope: EnvelopeOf(m, fork),
	}
}

// on stamps the join's own message with the wiring of its branches.
func (n Note) on(route *deploy.Route) Note {
	n.Envelope.Fork = route.StampFork(n.Envelope.Fork)
	return n
}
