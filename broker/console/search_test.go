package console

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/millrace-mq/millrace/broker/queue"
)

func TestASearchFindsChainsWhoseRootsTheirProducerNamed(t *testing.T) {
	r := newRig(t, "")
	r.declare("q")
	r.must(r.broker.Publish(r.ctx, queue.Message{Queue: "q", CorrelationID: "k", RootID: "first"}, queue.Message{Queue: "q", CorrelationID: "k", RootID: "second"}))
	assert.Regexp(t, `second .*waiting in q.* first .*waiting in q`, r.login("").get("/search?q=k").text())
}
