package broker

import (
	"context"

	"github.com/millrace-mq/millrace/broker/internal/scheduler"
	"github.com/millrace-mq/millrace/broker/queue"
)

var _ queue.Scheduler = (*Broker)(nil)

func (b *Broker) scheduleRef(name string) scheduler.Ref {
	return scheduler.Ref{Tenant: b.view().TenantName(), Name: name}
}

// PutSchedule creates or replaces a schedule, as [queue.Scheduler] describes. Topic.Schedule is the typed form.
func (b *Broker) PutSchedule(ctx context.Context, s queue.Schedule) (queue.ScheduleInfo, error) {
	info, _, err := b.view().Scheduler().Put(ctx, b.view().TenantName(), s)
	return info, err
}

// Schedule describes one that was made at run time, with its message.
func (b *Broker) Schedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return b.view().Scheduler().Get(ctx, b.scheduleRef(name))
}

// Schedules lists those that flows declare, and those that were made at run time.
func (b *Broker) Schedules(ctx context.Context, query queue.ScheduleQuery) (queue.SchedulePage, error) {
	return b.view().Scheduler().List(ctx, b.view().TenantName(), query, scheduler.All)
}

// PauseSchedule stops a schedule's ticks.
func (b *Broker) PauseSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return b.view().Scheduler().SetPaused(ctx, b.scheduleRef(name), true)
}

// ResumeSchedule lets it tick again, from now. The ticks of the pause do not fire.
func (b *Broker) ResumeSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return b.view().Scheduler().SetPaused(ctx, b.scheduleRef(name), false)
}

// RunSchedule fires one more tick now, also while it is paused.
func (b *Broker) RunSchedule(ctx context.Context, name string) (queue.ScheduleInfo, error) {
	return b.view().Scheduler().Run(ctx, b.scheduleRef(name))
}

// DeleteSchedule removes it. Ticks that have fired still run.
func (b *Broker) DeleteSchedule(ctx context.Context, name string) error {
	return b.view().Scheduler().Delete(ctx, b.scheduleRef(name))
}
