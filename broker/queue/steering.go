package queue

// The headers by which pipelines steer their forks, joins and deploys. Through a front end, only an administrator may set them.
const (
	ForkHeader   = "millrace_fork"
	JoinHeader   = "millrace_join"
	PartHeader   = "millrace_part"
	DiedHeader   = "millrace_died_before"
	WiringHeader = "millrace_wiring"
)

// UndoHeader marks what a workflow's undo step publishes, and all that comes of that. It holds the RootID, so that a
// copy of it in another chain means nothing.
const UndoHeader = "millrace_undo"

// Undoes reports whether a message comes of an undo step. Cancelling its chain spares it.
func (m *Stored) Undoes() bool {
	return m.RootID != "" && m.Headers.Get(UndoHeader) == string(m.RootID)
}
