package join

import (
	"bytes"
	"strconv"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

// joinHeader holds the token of the join that a message stands for. A joined message without it
// has the results in its body.
const joinHeader = queue.JoinHeader

// diedHeader marks a join's message if an earlier one of the same join has told the joins ahead of a failure.
const diedHeader = queue.DiedHeader

// Results up to this size go in the joined message, which saves reading and deleting them later.
const packedBytes = 16 << 10

func packs(state *State) bool {
	return state.Complete() && state.Expected <= smallJoinSlots && state.Bytes <= packedBytes
}

// joinMessage makes the message that stands for a join or, given its results, that replaces it.
func joinMessage(name string, state *State, waits bool, results [][]byte) queue.Message {
	m := queue.Message{
		Queue: name, Headers: queue.Headers{ForkHeader: queue.String(state.Fork)},
		Priority: state.Priority, CorrelationID: state.CorrelationID, RootID: state.RootID, ParentID: state.ParentID,
	}
	if results != nil {
		m.Body = packResults(results)
	} else {
		m.Headers[joinHeader] = queue.String(state.Token)
	}
	if state.Undoes {
		m.Headers[queue.UndoHeader] = queue.String(string(state.RootID))
	}
	if waits {
		m.At = time.UnixMicro(state.DeadlineAt)
	}
	// With a key, a join that waits would hold back all that is behind it in an Ordered stage.
	if state.Complete() {
		m.OrderKey = state.OrderKey
	}
	return m
}

// packResults writes netstrings, which keep any bytes and still read well in a dead letter.
func packResults(results [][]byte) (body []byte) {
	for _, result := range results {
		body = append(strconv.AppendInt(body, int64(len(result)), 10), ':')
		body = append(append(body, result...), ',')
	}
	return body
}

// unpackResults returns copies, none of them nil.
func unpackResults(body []byte) (results [][]byte, ok bool) {
	for len(body) > 0 {
		number, rest, _ := bytes.Cut(body, []byte(":"))
		size, err := strconv.Atoi(string(number))
		if err != nil || size < 0 || size >= len(rest) || rest[size] != ',' {
			return nil, false
		}
		results, body = append(results, bytes.Clone(rest[:size])), rest[size+1:]
	}
	return results, true
}
