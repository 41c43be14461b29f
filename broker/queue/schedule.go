package queue

import (
	"context"
	"time"
)

const (
	// NoCatchUp is the CatchUp that lets an overdue tick fire only if it is less than a minute late.
	NoCatchUp = -1
	// MaxCatchUp is the highest CatchUp.
	MaxCatchUp = 1000
	// MaxScheduleBytes bounds the body of a schedule's message.
	MaxScheduleBytes = 64 << 10
)

// ScheduleHeader names the schedule on each message of one that was made at run time.
const ScheduleHeader = "millrace_schedule"

// Schedule publishes a message at set times. Each tick is stored once, by whichever node comes to it.
type Schedule struct {
	// Name is unique in a tenant, among the schedules that are made at run time.
	Name string
	// Cron or Every, never both, says when. Every ticks at each of its multiples since 1970. Zone is the IANA time zone of Cron, and defaults to UTC.
	Cron, Zone string
	Every      time.Duration
	// CatchUp is how many ticks fire when several are overdue: the latest so many. It defaults to 1.
	CatchUp int
	// Message has a Topic, and may have a Body, a ContentType, Headers, an OrderKey and a Priority. Each copy of it
	// has the time of its tick as CreatedAt. A listing shows only the topic.
	Message Message
}

// ScheduleInfo describes a schedule.
type ScheduleInfo struct {
	Schedule
	// Flow is set for one that a flow declares. Only the code can change that.
	Flow string
	// Timetable says when it ticks, in words.
	Timetable string
	Paused    bool
	// SeenAt is when a process last looked after it. NextAt is zero if it is paused, or no tick is in sight.
	SeenAt, NextAt time.Time
	// LastAt is when its last tick was due. That has a message, LastID, unless LastError says why not.
	LastAt    time.Time
	LastID    ID
	LastError string
}

// ScheduleQuery asks for a page of schedules.
type ScheduleQuery struct {
	// After is the Next of the page before.
	After string
	// Limit is 1 to 1,000, and defaults to 100. Those that flows declare do not count.
	Limit int
}

// SchedulePage has schedules by name. The first page starts with all those that flows declare.
type SchedulePage struct {
	Schedules []ScheduleInfo
	// Next is empty at the end. A page looks at about 10,000, so for an account that sees few it can be short, or empty.
	Next string
}

// Scheduler keeps the schedules that are made at run time. A broker is one, and so is the SDK's client.
// A name that is not in use fails with ErrNotFound.
type Scheduler interface {
	// PutSchedule creates or replaces a schedule, which counts from now. One that is paused stays so. It fails with
	// ErrUnroutable if no queue reads the topic, and with ErrConflict if the name is in use for another topic.
	PutSchedule(ctx context.Context, s Schedule) (ScheduleInfo, error)
	// Schedule describes one, with its message.
	Schedule(ctx context.Context, name string) (ScheduleInfo, error)
	// Schedules lists them.
	Schedules(ctx context.Context, query ScheduleQuery) (SchedulePage, error)
	// PauseSchedule stops its ticks.
	PauseSchedule(ctx context.Context, name string) (ScheduleInfo, error)
	// ResumeSchedule lets it tick again, from now. The ticks of the pause do not fire.
	ResumeSchedule(ctx context.Context, name string) (ScheduleInfo, error)
	// RunSchedule fires one more tick now, also while it is paused.
	RunSchedule(ctx context.Context, name string) (ScheduleInfo, error)
	// DeleteSchedule removes it. Ticks that have fired still run.
	DeleteSchedule(ctx context.Context, name string) error
}
