package console

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/internal/auth"
	"github.com/millrace-mq/millrace/broker/mysqltest"
	"github.com/millrace-mq/millrace/broker/queue"
)

func TestSchedulesArePagedAndSaveOnlyWhatWasChanged(t *testing.T) {
	r := newRig(t, "")
	r.must(r.broker.DeclareQueue(r.ctx, "q", queue.Settings{Topics: []string{"t"}}))
	message := queue.Message{Topic: "t", Body: []byte("\xff\n"), Headers: queue.Headers{"h": queue.String("v")}, OrderKey: "k"}
	for i := range schedulesShown + 2 {
		r.must(r.broker.PutSchedule(r.ctx, queue.Schedule{Name: fmt.Sprintf("s%02d", i), Cron: "0 0 29 2 *", Zone: "Asia/Tokyo", Message: message}))
	}
	c := r.login("")
	page := c.page("/schedules")
	assert.Len(t, targets(page, "href", "/schedule?"), schedulesShown)
	assert.Len(t, targets(c.page(targets(page, `rel="next" href`, "")[0]), "href", "/schedule?"), 2)
	assert.Equal(t, "/schedule?name=s20", targets(c.page("/schedules?from=s2"), "href", "/schedule?")[0])
	assert.Equal(t, "/schedule?name=s21", c.get("/schedules?from=s21").header.Get("Location"))

	assert.Contains(t, c.openForm("/schedule?name=s00", "Save the schedule")(), "Nothing was changed.")
	c.openForm("/schedule?name=s00", "Save the schedule")("when", "7d")
	saved, err := r.broker.Schedule(r.ctx, "s00")
	require.NoError(t, err)
	assert.Equal(t, 7*24*time.Hour, saved.Every)
	assert.Equal(t, []any{message.Body, message.Headers, "k"}, []any{saved.Message.Body, saved.Message.Headers, saved.Message.OrderKey})
}

func TestAReplayFormSendsNothingTwice(t *testing.T) {
	r := newRig(t, "")
	c := r.login("")
	c.do("/queues/new", "queue", "kept", "topics", "t", "retain", "1d")
	r.declare("q")
	r.must(r.broker.Publish(r.ctx, queue.Message{Topic: "t"}))
	assert.Contains(t, c.get("/queue?name=kept").text(), "for 24 h, so that it can be replayed. It has 1 now.")
	assert.Equal(t, http.StatusNotFound, c.get("/queue/replay?name=q").status)
	assert.Contains(t, c.post("/queue/replay?name=kept", "since", "yesterday").text(), `not "yesterday"`)
	for range 2 {
		assert.Contains(t, c.do("/queue/replay?name=kept", "attempt", "a", "topic", "t", "to", "q", "since", "2020-01-02 15:04"), "Replayed 1 message")
	}
	assert.Equal(t, queue.Counts{Ready: 1}, r.counts("q"))
}

func TestAHiddenScheduleIsNotSavedOver(t *testing.T) {
	r := newRig(t, "")
	r.must(r.broker.DeclareQueue(r.ctx, "q", queue.Settings{Topics: []string{"t"}}))
	r.must(r.broker.PutSchedule(r.ctx, queue.Schedule{Name: "s", Cron: "0 0 29 2 *", Message: queue.Message{Topic: "t", Body: []byte("private")}}))
	r.addUser("writer", auth.Operator, auth.Permissions{Write: []string{"t"}})
	c := r.login("writer")
	assert.Regexp(t, `Last run, UTC unknown .* can see its message or edit it`, c.do("/schedule/run?name=s"))
	assert.Equal(t, http.StatusForbidden, c.post("/schedule?name=s", "when", "7d").status)
	saved, err := r.broker.Schedule(r.ctx, "s")
	require.NoError(t, err)
	assert.Equal(t, "private", string(saved.Message.Body))
	assert.Regexp(t, `Last run, UTC waiting in q, .* no worker reads the queue`, r.login("").get("/schedule?name=s").text())
}

func TestAPageOfSchedulesLooksAtOnlySoManyAndNamesNoneThatIsHidden(t *testing.T) {
	t.Parallel()
	dsn := mysqltest.DSN(t)
	r := startRig(t, broker.Config{DSN: dsn}, Config{Token: sharedToken, Accounts: true})
	r.must(r.broker.DeclareQueue(r.ctx, "q", queue.Settings{Topics: []string{"mine", "theirs"}}))
	for name, topic := range map[string]string{"a": "mine", "secret": "theirs", "z": "mine"} {
		r.must(r.broker.PutSchedule(r.ctx, queue.Schedule{Name: name, Cron: "0 0 29 2 *", Message: queue.Message{Topic: topic}}))
	}
	db := mysqltest.Open(t, dsn)
	for first := 0; first < 25_000; first += 5000 {
		var rows []string
		for i := range 5000 {
			rows = append(rows, fmt.Sprintf("('default', '', 'secret-%d', 'every 1h', 0, 0, 'theirs')", first+i))
		}
		r.must(db.ExecContext(r.ctx, "INSERT INTO mq_schedule (tenant, flow, name, timetable, done_until, next_at, topic) VALUES "+strings.Join(rows, ",")))
	}
	r.addUser("writer", auth.Operator, auth.Permissions{Write: []string{"mine"}})

	c := r.login("writer")
	var pages, shown []string
	for next := []string{"/schedules"}; len(next) > 0; {
		page := c.page(next[0])
		assert.NotContains(t, page, "secret")
		pages, shown, next = append(pages, page), append(shown, targets(page, "href", "/schedule?")...), targets(page, `rel="next" href`, "")
	}
	assert.Equal(t, []string{"/schedule?name=a", "/schedule?name=z"}, shown)
	require.Greater(t, len(pages), 2)
	assert.Contains(t, pages[1], "None of yours so far")
}
