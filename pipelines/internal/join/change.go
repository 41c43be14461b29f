package join

import (
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/graph"
)

// change is a locked join, and what a batch does to it.
type change struct {
	*State
	join *graph.FanIn
	// before is the join as it was locked. Its Expected is 0 if it starts in this batch.
	before State
	// mended says that a failed slot is so no longer, and retold that one has failed anew.
	renewed, mended, retold bool
	// watching says that it is renewed to wait for a dead letter.
	watching bool
	// orphaned says that it starts again, since a result came after it was cancelled.
	orphaned bool
	// trace is the latest note's: the join's next message descends from the branch that it waited for.
	trace queue.Headers
}

// take counts a slot, unless it is a repeat. A result is final, and a failure yields to anything later.
func (c *change) take(note *Note, failed map[SlotKey]bool) (news bool) {
	hadFailed, filled := failed[note.SlotKey]
	if note.Index >= c.Expected || filled && !hadFailed {
		return false
	}
	failed[note.SlotKey] = note.Failed
	switch {
	case note.Failed && hadFailed:
		c.retold = true
	case note.Failed:
		c.Failed++
	case hadFailed:
		c.Failed, c.mended = c.Failed-1, true
	}
	if note.Failed {
		note.Data = []byte(note.death.String())
	} else {
		c.Arrived, c.Bytes = c.Arrived+1, c.Bytes+len(note.Data)
	}
	return true
}

// takeBack forgets a slot's failure, if it has one.
func (c *change) takeBack(key SlotKey, failed map[SlotKey]bool) (news bool) {
	if news = failed[key]; news {
		delete(failed, key)
		c.Failed, c.mended = c.Failed-1, true
	}
	return news
}

// outdated reports whether the join's message no longer says the right thing at the right time.
func (c *change) outdated() bool {
	return c.MessageID == "" || c.renewed || c.mended || c.retold || c.Failed > 0 && c.before.Failed == 0 || c.Quiet() && !c.before.Quiet()
}

// waits reports whether the next message is delayed. After any news of a failure it is due at once,
// so that the stage can decide what that means.
func (c *change) waits() bool {
	return !c.Complete() && (c.Failed == 0 || c.renewed && c.Failed == c.before.Failed && !c.mended && !c.retold)
}

// patience is how long the next message waits.
func (c *change) patience() time.Duration {
	if c.watching && c.waits() {
		return max(c.join.Deadline(), minWatch)
	}
	return c.join.Deadline()
}
