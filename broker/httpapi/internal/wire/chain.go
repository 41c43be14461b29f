package wire

import (
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

// Stop is a message's stay in one queue.
type Stop struct {
	State    queue.ChainState `json:"state" enum:"failed,removed,running,waiting,unknown,done"`
	Queue    string           `json:"queue,omitempty"`
	Message  queue.ID         `json:"message,omitempty"`
	Reason   string           `json:"reason,omitempty" doc:"Why it is in that state. For a failure, the error."`
	Since    time.Time        `json:"since,omitzero"`
	Attempts int              `json:"attempts,omitempty"`
	Stored   bool             `json:"stored,omitempty" doc:"It is still in the queue."`
}

func showStop(s queue.Stop) Stop {
	return Stop{s.State, s.Queue, s.Message, s.Reason, s.Since.UTC(), s.Attempts, s.Stored}
}

// Chain is the status of a message and of all that stages made of it. Its state is the first in the enum that any stop has.
type Chain struct {
	Root queue.ID `json:"root" doc:"The chain's first message."`
	Stop
	Remaining int    `json:"remaining" doc:"How many copies are still stored, dead letters included."`
	Stops     []Stop `json:"stops" nullable:"false" doc:"Those of its first 1,000 messages, and of some of its latest that are still stored, in the order in which they were stored."`
}

// ShowChain converts a chain, but for its traces.
func ShowChain(c queue.Chain) Chain {
	stops := make([]Stop, len(c.Stops))
	for i, s := range c.Stops {
		stops[i] = showStop(s)
	}
	return Chain{c.Root, showStop(c.Stop), c.Remaining, stops}
}
