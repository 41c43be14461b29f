package pipelines

import (
	"fmt"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/store"
)

// joinChange is a locked join, and what a batch does to it.
type joinChange struct {
	*store.Join
	join *fanIn
	// before is the join as it was locked. Its Expected is 0 if it starts in this batch.
	before          store.Join
	renewed, mended bool
	// trace is the latest note's: the join's next message descends from the branch that it waited for.
	trace queue.Headers
}

// take counts a slot, unless it is a repeat. A result is final, and a failure yields to a result.
func (c *joinChange) take(note *joinNote, failed map[store.SlotKey]bool) (news bool) {
	hadFailed, filled := failed[note.SlotKey]
	if note.Index >= c.Expected || filled && (note.Failed || !hadFailed) {
		return false
	}
	failed[note.SlotKey] = note.Failed
	if note.Failed {
		c.Failed++
		note.Data = fmt.Appendf(nil, "%s in %q: %s", note.death.id, note.death.queue, note.death.cause)
		return true
	}
	if hadFailed {
		c.Failed, c.mended = c.Failed-1, true
	}
	c.Arrived, c.Bytes = c.Arrived+1, c.Bytes+len(note.Data)
	return true
}

// outdated reports whether the join's message no longer says the right thing at the right time.
func (c *joinChange) outdated() bool {
	return c.MessageID == "" || c.renewed || c.mended || c.Failed > 0 && c.before.Failed == 0 || c.Quiet() && !c.before.Quiet()
}

func (c *joinChange) waits() bool {
	return !c.Complete() && (c.Failed == 0 || c.renewed && c.Failed == c.before.Failed)
}
