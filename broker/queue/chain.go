package queue

import "time"

// ChainState says what has become of a chain: a message, and all that stages made of it.
type ChainState string

// A chain is in the first of these states that any part of it is in.
const (
	// ChainFailed has a dead letter that nobody has redriven or discarded.
	ChainFailed ChainState = "failed"
	// ChainRemoved lost a part to a cancel, a purge, a discard or the deletion of a queue.
	ChainRemoved ChainState = "removed"
	ChainRunning ChainState = "running"
	ChainWaiting ChainState = "waiting"
	// ChainUnknown has nothing stored that is known of, but its record is incomplete.
	ChainUnknown ChainState = "unknown"
	// ChainDone has nothing left, and lost nothing.
	ChainDone ChainState = "done"
)

// MaxChainMessages is how many of a chain's first messages a Chain describes. Of a longer one's latest, it adds
// some that are still stored.
const MaxChainMessages = 1000

// Stop is a message's stay in one queue.
type Stop struct {
	Message ID
	Queue   string
	State   ChainState
	// Reason says why it is in that state, where that is not plain. For a failure, it has the error.
	Reason string
	// Since is when it came to be so, as near as is known.
	Since    time.Time
	Attempts int
	// Stored says that it is still in the queue.
	Stored bool
}

// Chain is the status of a chain.
type Chain struct {
	// Stop is the one that gives the chain its state: where and why. Of several failures it is the first.
	// Its Queue and Message are empty if no one stop is the cause, or the caller may not see that queue.
	Stop
	// Root is the chain's first message.
	Root ID
	// Remaining counts its copies that are still stored, dead letters included.
	Remaining int
	// Stops are in the order in which their messages were stored. They leave out those that were moved or replaced.
	Stops []Stop
	// Traces has the lives of those messages.
	Traces []Trace
}
