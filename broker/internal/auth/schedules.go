package auth

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker/internal/scheduler"
	"github.com/millrace-mq/millrace/broker/queue"
)

// A schedule belongs to its topic: whoever may publish there may make, list and change it.

// SaveSchedule is PutSchedule that also says whether the schedule is new.
func (s *Session) SaveSchedule(ctx context.Context, want queue.Schedule) (info queue.ScheduleInfo, created bool, err error) {
	if err := s.check(ctx); err != nil {
		return info, false, err
	}
	admitted, err := s.admit(ctx, []queue.Message{want.Message})
	if err != nil {
		return info, false, err
	}
	want.Message = admitted[0]
	if info, created, err = s.view.Scheduler().Put(ctx, s.tenant, want); err == nil {
		s.record(ctx, "schedule.put", want.Name, fmt.Sprintf("%s, to topic %q", info.Timetable, want.Message.Topic))
	}
	return info, created, err
}

// PutSchedule needs what a publish of its message does.
func (s *Session) PutSchedule(ctx context.Context, want queue.Schedule) (queue.ScheduleInfo, error) {
	info, _, err := s.SaveSchedule(ctx, want)
	return info, err
}

// scheduleRef does not tell a caller who has no right on a schedule what its topic is.
func (s *Session) scheduleRef(ctx context.Context, need right, name string) scheduler.Ref {
	return scheduler.Ref{Tenant: s.tenant, Name: name, Allow: func(topic string) error {
		if s.onDestination(ctx, need, queue.TopicExchange, topic) != nil {
			return s.refuse(need, "the topic of schedule", name)
		}
		return nil
	}}
}

// HidesMessage reports whether a schedule's message is kept from the caller: one who may only write to its topic
// sees another's no more than they would a published one.
func (s *Session) HidesMessage(ctx context.Context, info queue.ScheduleInfo) bool {
	m := &info.Message
	return s.onDestination(ctx, look, queue.TopicExchange, m.Topic) != nil && (m.Sender != s.id.User || m.AppID != s.id.App)
}

func (s *Session) redact(ctx context.Context, info queue.ScheduleInfo) queue.ScheduleInfo {
	if s.HidesMessage(ctx, info) {
		info.Message = queue.Message{Topic: info.Message.Topic}
	}
	return info
}

// Schedule needs any right on its topic. Its message shows to its maker, and to those with read on the topic.
func (s *Session) Schedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	if err := s.check(ctx); err != nil {
		return queue.ScheduleInfo{}, err
	}
	info, err := s.view.Scheduler().Get(ctx, s.scheduleRef(ctx, see, name))
	return s.redact(ctx, info), err
}

// Schedules lists those that Schedule would show, and those of the flows that Flows does.
func (s *Session) Schedules(ctx context.Context, query queue.ScheduleQuery) (queue.SchedulePage, error) {
	visible, err := s.seesSchedules(ctx)
	if err != nil {
		return queue.SchedulePage{}, err
	}
	return s.view.Scheduler().List(ctx, s.tenant, query, visible)
}

// OverdueSchedules lists those of Schedules whose next tick was due before a time.
func (s *Session) OverdueSchedules(ctx context.Context, before time.Time) ([]queue.ScheduleInfo, error) {
	visible, err := s.seesSchedules(ctx)
	if err != nil {
		return nil, err
	}
	return s.view.Scheduler().Overdue(ctx, s.tenant, before, visible)
}

func (s *Session) seesSchedules(ctx context.Context) (scheduler.Visible, error) {
	flows, err := s.Flows(ctx)
	return func(flow, topic string) bool {
		if flow == "" {
			return s.onDestination(ctx, see, queue.TopicExchange, topic) == nil
		}
		return s.rights.all || slices.ContainsFunc(flows, func(f queue.Flow) bool { return f.Name == flow })
	}, err
}

// steerSchedule checks and audits a change.
func (s *Session) steerSchedule(ctx context.Context, action, name string, do func(scheduler.Ref) (queue.ScheduleInfo, error)) (queue.ScheduleInfo, error) {
	if err := s.check(ctx); err != nil {
		return queue.ScheduleInfo{}, err
	}
	info, err := do(s.scheduleRef(ctx, write, name))
	if err == nil {
		s.record(ctx, "schedule."+action, name, "")
	}
	return s.redact(ctx, info), err
}

// PauseSchedule needs write on its topic.
func (s *Session) PauseSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return s.steerSchedule(ctx, "pause", name, func(ref scheduler.Ref) (queue.ScheduleInfo, error) {
		return s.view.Scheduler().SetPaused(ctx, ref, true)
	})
}

// ResumeSchedule needs write on its topic.
func (s *Session) ResumeSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return s.steerSchedule(ctx, "resume", name, func(ref scheduler.Ref) (queue.ScheduleInfo, error) {
		return s.view.Scheduler().SetPaused(ctx, ref, false)
	})
}

// RunSchedule needs write on its topic, and counts towards the tenant's rate.
func (s *Session) RunSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return s.steerSchedule(ctx, "run", name, func(ref scheduler.Ref) (queue.ScheduleInfo, error) {
		// Looked at first, so that a stranger cannot use the rate up.
		if _, err := s.view.Scheduler().Get(ctx, ref); err != nil {
			return queue.ScheduleInfo{}, err
		}
		if err := s.authority.rates.take(ctx, s.tenant, 1); err != nil {
			return queue.ScheduleInfo{}, err
		}
		return s.view.Scheduler().Run(ctx, ref)
	})
}

// DeleteSchedule needs write on its topic.
func (s *Session) DeleteSchedule(ctx context.Context, name string) error {
	_, err := s.steerSchedule(ctx, "delete", name, func(ref scheduler.Ref) (queue.ScheduleInfo, error) {
		return queue.ScheduleInfo{}, s.view.Scheduler().Delete(ctx, ref)
	})
	return err
}
