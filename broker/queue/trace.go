package queue

import "time"

// TraceMode says which of a queue's messages have their life recorded.
type TraceMode string

const (
	// TraceAuto records every message while a node handles up to TraceBudget a second. Above that it records
	// failures, and as many whole chains as that allows when divided among all nodes. Busy nodes do the same once
	// all together would record over four times that. It is the default, and is also accepted as "auto".
	TraceAuto TraceMode = ""
	// TraceFailures records a message only from its first failure on.
	TraceFailures TraceMode = "failures"
	// TraceSample also records a fixed share of all messages, chosen so that a chain is recorded whole.
	TraceSample TraceMode = "sample"
	// TraceAll records every message.
	TraceAll TraceMode = "all"
)

// TraceBudget is about how many messages a second one node records whole under TraceAuto.
const TraceBudget = 1000

// EventKind is a step in a message's life.
type EventKind string

// The kinds of Event.
const (
	EventPublished EventKind = "published"
	// EventRouted is its arrival in a queue, from its producer or as another queue's dead letter.
	EventRouted    EventKind = "routed"
	EventDelivered EventKind = "delivered"
	EventAcked     EventKind = "acked"
	// EventRetried is a failed attempt, after which it runs again.
	EventRetried EventKind = "retried"
	// EventReleased is a delivery that was given back or snoozed, and used no attempt.
	EventReleased EventKind = "released"
	// EventLapsed is a lease that ran out. It is seen when the message is next claimed.
	EventLapsed   EventKind = "lapsed"
	EventExpired  EventKind = "expired"
	EventDead     EventKind = "dead"
	EventRedriven EventKind = "redriven"
	// EventRemoved is a cancel, a purge, a discard or the end of a dead letter's retention.
	EventRemoved EventKind = "removed"
	// EventMoved is its leaving for another queue, by a move or because its topic has found a reader.
	EventMoved EventKind = "moved"
	// EventReplaced ends a message for which another now stands: a join's, when a branch reports, or with an Error
	// that says so, one that was merged by its unique or debounce key.
	EventReplaced EventKind = "replaced"
)

// Event is one thing that happened to a message. Fields that do not apply are zero.
type Event struct {
	Kind  EventKind
	At    time.Time
	Queue string
	// Actor and Host are the producer or the consumer.
	Actor   string
	Host    string
	Attempt int
	// Took is how long a delivery lasted, if its end is known.
	Took    time.Duration
	Error   string
	Reason  DeadReason
	Handler string
	// DueAt is when a message that was delayed or retried may run.
	DueAt time.Time
}

// Trace is what is known of a message's life, also after it is gone.
type Trace struct {
	ID, RootID, ParentID ID

	MessageID, CorrelationID, OrderKey string
	Exchange, Topic, Type              string
	Sender, AppID, ProducerHost        string
	StoredAt                           time.Time

	// Events are in order of time.
	Events []Event
}

// TraceQuery finds traces. Set either Key or Chain.
type TraceQuery struct {
	// Key is a message's id, or the message id, correlation id or order key that its producer gave it.
	// The latest matches are returned.
	Key string
	// Chain is the id of a chain's first message: any member's RootID. The earliest members are returned.
	Chain ID
	// Limit defaults to 100, and is at most 1,000.
	Limit int
}

// TraceCoverage says what a search of traces can have missed.
type TraceCoverage struct {
	// Since is how far back the traces of successes reach, and FailuresSince those of chains that failed.
	Since, FailuresSince time.Time
	// Sampled are the latest periods in which some node was too busy to trace every message, the latest first.
	Sampled []Period
}

// Period is a span of time.
type Period struct{ From, Until time.Time }
