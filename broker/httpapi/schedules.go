package httpapi

import (
	"context"
	"net/http"

	"github.com/millrace-mq/millrace/broker/httpapi/internal/wire"
	"github.com/millrace-mq/millrace/broker/internal/auth"
	"github.com/millrace-mq/millrace/broker/queue"
)

const schedulePath = "/v1/schedules/{name}"

type scheduleInput struct {
	Name string `path:"name" doc:"A schedule that was made at run time."`
}

type listSchedulesInput struct {
	After string `query:"after" doc:"The next of the previous page."`
	Limit int    `query:"limit" minimum:"1" maximum:"1000" default:"100" doc:"Those that flows declare do not count."`
}

func (h *Handler) addScheduleRoutes() {
	const tag = "Schedules"
	register(h, route{
		id: "list-schedules", method: http.MethodGet, path: "/v1/schedules", need: needFull,
		tag: tag, summary: "List schedules", description: "The first page starts with all those that flows declare. The others follow by name. Go on until next is empty: a page can be short.",
	}, func(ctx context.Context, c *call, in *listSchedulesInput) (*reply[wire.ScheduleList], error) {
		page, err := c.session.Schedules(ctx, queue.ScheduleQuery{After: in.After, Limit: in.Limit})
		return &reply[wire.ScheduleList]{wire.ScheduleList{Schedules: listOf(page.Schedules, wire.ShowSchedule), Next: page.Next}}, err
	})
	register(h, route{
		id: "put-schedule", method: http.MethodPut, path: schedulePath, need: needFull,
		tag: tag, summary: "Create or replace a schedule", description: "It counts from now. One that is paused stays so.",
		status: http.StatusCreated, alsoStatus: http.StatusOK, alsoMeans: "Replaced",
		errors: mayConflict, body: jsonBody[wire.PutSchedule](h, true),
	}, putSchedule)
	for _, action := range []struct {
		id, method, suffix, summary string
		do                          func(*auth.Session, context.Context, string) (queue.ScheduleInfo, error)
	}{
		{"get-schedule", http.MethodGet, "", "Show a schedule", (*auth.Session).Schedule},
		{"pause-schedule", http.MethodPost, "/pause", "Stop a schedule's ticks", (*auth.Session).PauseSchedule},
		{"resume-schedule", http.MethodPost, "/resume", "Let a schedule tick again, from now", (*auth.Session).ResumeSchedule},
		{"run-schedule", http.MethodPost, "/run", "Fire one more tick now", (*auth.Session).RunSchedule},
	} {
		register(h, route{
			id: action.id, method: action.method, path: schedulePath + action.suffix, need: needFull, tag: tag, summary: action.summary,
		}, func(ctx context.Context, c *call, in *scheduleInput) (*reply[wire.WholeSchedule], error) {
			info, err := action.do(c.session, ctx, in.Name)
			return &reply[wire.WholeSchedule]{wire.ShowWholeSchedule(info)}, err
		})
	}
	register(h, route{
		id: "delete-schedule", method: http.MethodDelete, path: schedulePath, need: needFull,
		tag: tag, summary: "Delete a schedule",
	}, func(ctx context.Context, c *call, in *scheduleInput) (*none, error) {
		return nil, c.session.DeleteSchedule(ctx, in.Name)
	})
}

func putSchedule(ctx context.Context, c *call, in *scheduleInput) (*statusReply[wire.WholeSchedule], error) {
	// Every byte of a body in a string may be escaped.
	body, err := readJSON[wire.PutSchedule](c, settingsLimit+6*queue.MaxScheduleBytes+c.limits.HeaderBytes)
	if err != nil {
		return nil, err
	}
	schedule, err := body.ToBroker(in.Name, c.limits)
	if err != nil {
		return nil, err
	}
	if err := c.applyContract(ctx, &schedule.Message); err != nil {
		return nil, err
	}
	info, created, err := c.session.SaveSchedule(ctx, schedule)
	out := &statusReply[wire.WholeSchedule]{http.StatusOK, wire.ShowWholeSchedule(info)}
	if created {
		out.Status = http.StatusCreated
	}
	return out, err
}
