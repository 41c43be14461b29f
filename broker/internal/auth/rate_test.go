package auth_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker/internal/auth"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

func batch(n int) []queue.Message {
	return slices.Repeat([]queue.Message{{Topic: "nowhere", DropUnroutable: true}}, n)
}

func TestThePublishRateHoldsAcrossNodes(t *testing.T) {
	const rate, size = 100, 3
	r := newRig(t)
	nodes := []*auth.Session{r.tenant("green", queue.Quotas{PublishRate: rate}), r.peer().rootOf("green")}
	start, published := r.broker.Now(), 0
	for refused, i := 0, 0; refused < 20; i++ {
		if _, err := nodes[i%2].Publish(r.ctx, batch(size+i%3*20)...); err == nil {
			published += size + i%3*20
		} else {
			require.ErrorIs(t, err, queue.ErrQuota)
			refused++
		}
		// A full bucket, what has run in since, and one batch of debt.
		require.LessOrEqual(t, float64(published), rate*(1.1+r.broker.Now().Sub(start).Seconds())+size+40)
	}
	assert.GreaterOrEqual(t, published, rate-2*rate/20)

	r.must(r.root.Publish(r.ctx, batch(1000)...))
	var rows int
	require.NoError(t, mysqltest.Open(t, r.dsn).QueryRowContext(r.ctx, "SELECT COUNT(*) FROM mq_allowance").Scan(&rows))
	assert.Equal(t, 1, rows, "a tenant without a rate needs no row")
}

func TestAReplayIsChargedOnceAsABatch(t *testing.T) {
	r := newRig(t)
	s := r.tenant("green", queue.Quotas{})
	r.must(s.DeclareQueue(r.ctx, "kept", queue.Settings{Topics: []string{"t"}, Retain: 24 * time.Hour}))
	r.must(s.DeclareQueue(r.ctx, "q", queue.Settings{Topics: []string{"t"}}))
	r.must(s.Publish(r.ctx, slices.Repeat([]queue.Message{{Topic: "t"}}, 600)...))
	s = r.tenant("green", queue.Quotas{PublishRate: 1})
	r.advance(time.Second)

	replay := queue.Replay{ID: "once", Topic: "t", To: "q"}
	r.must(s.Replay(r.ctx, replay))
	r.advance(5 * time.Minute)
	assert.ErrorIs(t, errOf(s.Replay(r.ctx, queue.Replay{Topic: "t", To: "q"})), queue.ErrQuota)
	r.advance(6 * time.Minute)
	r.must(s.Replay(r.ctx, replay))
	r.advance(2 * time.Second)
	r.must(s.Publish(r.ctx, batch(1)...))

	// At this rate a node takes two at a time from the bucket, and the second must not pay for a replay.
	s = r.tenant("green", queue.Quotas{PublishRate: 40})
	r.advance(time.Second)
	r.must(s.Replay(r.ctx, queue.Replay{Topic: "t", To: "q"}))
	assert.ErrorIs(t, errOf(s.Replay(r.ctx, queue.Replay{Topic: "t", To: "q"})), queue.ErrQuota)
}

func TestALargeBatchPassesAndIsPaidOff(t *testing.T) {
	r := newRig(t)
	s := r.tenant("green", queue.Quotas{PublishRate: 1})
	r.must(s.Publish(r.ctx, batch(3600)...))
	r.advance(30 * time.Minute)
	assert.ErrorIs(t, errOf(s.Publish(r.ctx, batch(1)...)), queue.ErrQuota)
	assert.ErrorIs(t, errOf(s.Prepare(r.ctx, queue.Preparation{ID: "p", Messages: batch(1)})), queue.ErrQuota)
	assert.ErrorIs(t, errOf(s.Call(r.ctx, batch(1)[0])), queue.ErrQuota)
	r.advance(31 * time.Minute)
	r.must(s.Publish(r.ctx, batch(3600)...))

	// A higher rate pays the debt off sooner.
	r.tenant("green", queue.Quotas{PublishRate: 3600})
	r.advance(2 * time.Second)
	r.must(s.Publish(r.ctx, batch(1)...))
}
