package queue

// The headers by which pipelines steer their forks, joins and deploys. Through a front end, only an administrator may set them.
const (
	ForkHeader   = "millrace_fork"
	JoinHeader   = "millrace_join"
	PartHeader   = "millrace_part"
	DiedHeader   = "millrace_died_before"
	WiringHeader = "millrace_wiring"
)

// UndoHeader marks what a workflow's undo step publishes, and all that comes of that. Cancelling its chain spares it.
const UndoHeader = "millrace_undo"
