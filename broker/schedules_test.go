package broker_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/millrace-mq/millrace/broker/internal/faultproxy"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

const century = 100 * 365 * 24 * time.Hour

func (r *rig) putSchedule(name string, every time.Duration) error {
	_, err := r.PutSchedule(r.ctx, queue.Schedule{Name: name, Every: every, Message: queue.Message{Topic: "due", Body: []byte(name)}})
	return err
}

// makeDue is what a century's passing would do to schedules of that interval.
func (r *rig) makeDue() {
	exec(r.t, r.db(), fmt.Sprint("UPDATE mq_schedule SET next_at = 1, done_until = ", -century.Microseconds()))
}

func TestRacingNodesFireEachScheduleOnce(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	nodes := []*rig{r, r.peer(), r.peer()}
	var (
		racing errgroup.Group
		names  []string
	)
	racing.SetLimit(6)
	for i := range 450 {
		name := fmt.Sprintf("s%03d", i)
		names = append(names, name)
		// Some are made by two producers at once.
		for _, node := range nodes[:1+i%2] {
			racing.Go(func() error { return node.putSchedule(name, century) })
		}
	}
	require.NoError(t, racing.Wait())
	r.makeDue()
	for i, node := range nodes {
		racing.Go(func() error { return node.Upkeep(r.ctx) })
		racing.Go(func() error { return node.putSchedule(names[i*200], century) })
	}
	require.NoError(t, racing.Wait())
	r.awaitCounts("q", queue.Counts{Ready: int64(len(names))})
	r.upkeep()
	assert.Equal(t, names, slices.Sorted(slices.Values(r.drain("q"))))
}

func TestANodeThatDiesWhileFiringLosesAndDoublesNoTick(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*faultproxy.Proxy) *faultproxy.Trigger{
		"before its commit": func(p *faultproxy.Proxy) *faultproxy.Trigger {
			return p.CutBefore(faultproxy.CommitAfter("ON DUPLICATE KEY UPDATE timetable"))
		},
		"after its commit": func(p *faultproxy.Proxy) *faultproxy.Trigger {
			return p.DropReply(faultproxy.CommitAfter("ON DUPLICATE KEY UPDATE timetable"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dsn := mysqltest.DSN(t)
			proxy := faultproxy.New(t, dsn)
			dying := rigOn(t, dsn, via(proxy.DSN()))
			dying.declare("q", queue.Settings{Topics: []string{"due"}})
			require.NoError(t, dying.putSchedule("only", century))
			struck := fault(proxy)
			dying.makeDue()
			struck.Wait()
			r := rigOn(t, dsn)
			eventually(t, "the tick is stored", func() bool {
				r.upkeep()
				return r.counts("q").Ready > 0
			})
			assert.Equal(t, []string{"only"}, r.drain("q"))
		})
	}
}

func TestAScheduleTicksByItselfOnANodeWithNoFlows(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	_, err := r.PutSchedule(r.ctx, queue.Schedule{Name: "s", Every: time.Second, CatchUp: queue.MaxCatchUp, Message: queue.Message{Topic: "due"}})
	require.NoError(t, err)
	eventually(t, "it has ticked twice", func() bool { return r.counts("q").Ready >= 2 })
	ticks := r.collect("q", 2)
	assert.Equal(t, time.Second, ticks[1].CreatedAt.Sub(ticks[0].CreatedAt))
}

func TestAScheduleThatCannotBeReadHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	for i := range 3 {
		require.NoError(t, r.putSchedule(strconv.Itoa(i), century))
	}
	exec(t, r.db(), "UPDATE mq_schedule SET timetable = '@daily in Newer/Zone' WHERE name = '0'")
	exec(t, r.db(), "UPDATE mq_schedule SET properties = 'priority=high' WHERE name = '1'")
	r.makeDue()
	r.upkeep()
	assert.Equal(t, []string{"2"}, r.drain("q"))
	for name, cause := range map[string]string{"0": "Newer/Zone", "1": "priority"} {
		info, err := r.Schedule(r.ctx, name)
		require.NoError(t, err)
		assert.Contains(t, info.LastError, cause)
	}
}

func TestAScheduleRefusesAMessageOfWhichItWouldLosePart(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	for _, m := range []queue.Message{{Topic: "due", Delay: time.Minute}, {Topic: "due", Unique: "k"}, {Queue: "q"}} {
		_, err := r.PutSchedule(r.ctx, queue.Schedule{Name: "s", Every: century, Message: m})
		assert.ErrorIs(t, err, queue.ErrInvalid)
	}
	_, err := r.PutSchedule(r.ctx, queue.Schedule{Name: "s", Every: century, Message: queue.Message{Topic: "due", Body: make([]byte, queue.MaxScheduleBytes+1)}})
	assert.ErrorIs(t, err, queue.ErrTooLarge)
}

func TestAScheduleThatTheDatabaseRefusesHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	r := rigOn(t, mysqltest.EmptyDSN(t))
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	for _, name := range []string{"a", "poison", "z"} {
		require.NoError(t, r.putSchedule(name, century))
	}
	exec(t, r.db(), "ALTER TABLE mq_message ADD CONSTRAINT wholesome CHECK (body_size <> LENGTH('poison'))")
	r.makeDue()
	r.upkeep()
	assert.Equal(t, []string{"a", "z"}, r.drain("q"))
	info, err := r.Schedule(r.ctx, "poison")
	require.NoError(t, err)
	assert.Contains(t, info.LastError, "wholesome")

	exec(t, r.db(), "ALTER TABLE mq_message DROP CONSTRAINT wholesome")
	r.advance(time.Minute)
	r.upkeep()
	assert.Equal(t, []string{"poison"}, r.drain("q"), "its tick was only put off")
}

func TestSchedulesKeepToTheirTenantsRate(t *testing.T) {
	r := newRig(t).tenant("slow", queue.Quotas{PublishRate: 2})
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	for _, name := range []string{"a", "b", "b"} {
		require.NoError(t, r.putSchedule(name, time.Second))
	}
	assert.ErrorIs(t, r.putSchedule("c", time.Minute), queue.ErrQuota)
	_, err := r.Schedule(r.ctx, "c")
	assert.ErrorIs(t, err, queue.ErrNotFound)
}

func TestASealedCursorOpensOnAnyNodeButOnlyWholeAndInItsTenant(t *testing.T) {
	r := newRig(t)
	r.declare("q", queue.Settings{Topics: []string{"due"}})
	require.NoError(t, r.putSchedule("z", century))
	var hidden []string
	for i := range 12_000 {
		hidden = append(hidden, fmt.Sprintf("('default', '', '%05d', 'every 1h', 0, 0, 'hidden')", i))
	}
	for some := range slices.Chunk(hidden, 1000) {
		exec(t, r.db(), "INSERT INTO mq_schedule (tenant, flow, name, timetable, done_until, next_at, topic) VALUES "+strings.Join(some, ","))
	}
	list := func(on *rig, tenant, after string) (queue.SchedulePage, error) {
		return on.view().Scheduler().List(r.ctx, tenant, queue.ScheduleQuery{After: after}, func(_, topic string) bool { return topic == "due" })
	}
	first, err := list(r, queue.DefaultTenant, "")
	require.NoError(t, err)
	assert.Empty(t, first.Schedules)

	second, err := list(r.peer(), queue.DefaultTenant, first.Next)
	require.NoError(t, err)
	require.Len(t, second.Schedules, 1)
	assert.Empty(t, second.Next)

	_, err = list(r, "other", first.Next)
	require.ErrorIs(t, err, queue.ErrInvalid)
	_, err = list(r, queue.DefaultTenant, first.Next[4:])
	require.ErrorIs(t, err, queue.ErrInvalid)
}
