package observe

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestTheBudget(t *testing.T) {
	var (
		b     budget
		level int
		nodes = 1
		now   = time.Unix(1, 0)
	)
	// run offers a rate for some seconds, and returns how many a second were traced.
	run := func(rate, seconds int64) int64 {
		var traced float64
		for range 100 * seconds {
			traced += float64(rate) / 100 / float64(int(1)<<level)
			now = now.Add(10 * time.Millisecond)
			level = b.spend(rate/100, rate/100, nodes, now)
		}
		return int64(traced) / seconds
	}
	assert.EqualValues(t, 1000, run(1000, 60))
	assert.EqualValues(t, 1900, run(1900, 1), "a short burst is traced whole")
	for _, rate := range []int64{1500, 10_000, 100_000} {
		assert.InDelta(t, 800, run(rate, 30), 300, "at %d a second", rate)
	}
	run(0, 1)
	assert.EqualValues(t, 500, run(500, 1), "it ends with the rush")

	nodes = 16
	assert.EqualValues(t, 1000, run(1000, 60), "each node has the whole budget while it keeps to that")
	assert.InDelta(t, 800, 16*run(3000, 60), 400, "past that they share one")
	run(0, 1)

	b.crowded = true
	assert.EqualValues(t, 200, run(200, 10), "a quiet node is within its share")
	assert.Zero(t, b.demand(nodes))
	assert.InDelta(t, 800, 16*run(900, 60), 400, "together they would fill the database")
	assert.Equal(t, 900, b.demand(nodes), "its demand stands while it samples")
	run(50_000, 1)
	assert.Equal(t, 1000, b.demand(nodes), "one in a rush does not crowd out the others")
	assert.Zero(t, b.demand(4))

	run(0, 10)
	b.spend(0, 300, nodes, now)
	assert.Equal(t, 300, b.demand(nodes), "a batch counts as its size")
}
