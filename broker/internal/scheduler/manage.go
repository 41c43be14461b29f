package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/millrace-mq/millrace/broker/internal/check"
	"github.com/millrace-mq/millrace/broker/internal/engine"
	"github.com/millrace-mq/millrace/broker/internal/mysql"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/scheduler/timetable"
	"github.com/millrace-mq/millrace/broker/queue"
)

// Ref names a schedule that was made at run time.
type Ref struct {
	Tenant, Name string
	// Allow, if set, may refuse to act on it by its topic, which is read under its lock.
	Allow func(topic string) error
}

func (ref Ref) key() key { return key{tenant: ref.Tenant, name: ref.Name} }

func (ref Ref) admit(r *row) error {
	switch {
	case r == nil:
		return fmt.Errorf("%w: no schedule %.255q was made at run time", queue.ErrNotFound, ref.Name)
	case ref.Allow != nil:
		return ref.Allow(r.message.Topic)
	}
	return nil
}

func parse(s *queue.Schedule) (timetable.Timetable, error) {
	switch {
	case s.CatchUp < queue.NoCatchUp || s.CatchUp > queue.MaxCatchUp:
		return nil, fmt.Errorf("it cannot catch up %d ticks: the most is %d, and the least none", s.CatchUp, queue.MaxCatchUp)
	case s.CatchUp*len(s.Message.Body) > batchBytes:
		return nil, fmt.Errorf("it cannot catch up %d ticks of %d bytes: the most is %d bytes in all", s.CatchUp, len(s.Message.Body), batchBytes)
	case (s.Cron == "") == (s.Every == 0):
		return nil, errors.New("it needs either a cron expression or an interval")
	case s.Cron != "":
		return timetable.Cron(s.Cron, cmp.Or(s.Zone, "UTC"))
	case s.Zone != "" && s.Zone != "UTC":
		return nil, errors.New("a zone is for a cron expression: an interval ignores the time of day")
	}
	return timetable.Every(s.Every)
}

// Put creates or replaces a schedule. It returns whether it is new.
func (s *Scheduler) Put(ctx context.Context, tenant string, want queue.Schedule) (info queue.ScheduleInfo, created bool, err error) {
	if err := record.CheckName("schedule's name", want.Name); err != nil {
		return info, false, err
	}
	table, err := parse(&want)
	if err != nil {
		return info, false, check.Invalid(fmt.Errorf("schedule %q: %w", want.Name, err))
	}
	message, err := record.EncodeTemplate(want.Message)
	if err != nil {
		return info, false, err
	}
	var r *row
	err = s.engine.Atomically(ctx, tenant, func(tx *engine.Tx) (err error) {
		k := key{tenant: tenant, name: want.Name}
		if r, err = lock(ctx, tx, k); err != nil {
			return err
		}
		if created = r == nil; created {
			r = &row{key: k}
			err = insert(ctx, tx, r)
		} else {
			err = r.conclude(ctx, tx, message.Topic)
		}
		if err != nil {
			return err
		}
		r.message, r.catchUp = message, max(cmp.Or(want.CatchUp, 1), 0)
		r.countFrom(tx.Now(), table)
		tick, err := r.encode(tx.Now(), 0)
		return cmp.Or(err, tx.CheckPublish(tick), save(ctx, tx, r), saveMessage(ctx, tx, r), s.checkRate(ctx, tx))
	})
	if err != nil {
		return info, false, err
	}
	return r.describe(), created, nil
}

// conclude readies a row to be replaced. A tick that is due fires as it was defined.
func (r *row) conclude(ctx context.Context, tx *engine.Tx, topic string) error {
	// Two jobs that both name their schedules after a customer must not silently replace each other's.
	if r.message.Topic != topic {
		return fmt.Errorf("%w: the schedule %q publishes to another topic: choose another name, or delete it first", queue.ErrConflict, r.name)
	}
	if table, unknown := timetable.Parse(r.timetable); unknown == nil && !r.paused {
		_, err := r.fire(ctx, tx, table, r.encode)
		return err
	}
	return nil
}

// edit changes a schedule under its lock.
func (s *Scheduler) edit(ctx context.Context, ref Ref, change func(*engine.Tx, *row) error) (info queue.ScheduleInfo, err error) {
	err = s.engine.Atomically(ctx, ref.Tenant, func(tx *engine.Tx) error {
		r, err := lock(ctx, tx, ref.key())
		if err := cmp.Or(err, ref.admit(r)); err != nil {
			return err
		}
		err = change(tx, r)
		info = r.describe()
		return err
	})
	if err != nil {
		return queue.ScheduleInfo{}, err
	}
	return info, nil
}

// SetPaused stops a schedule, or lets it count from now.
func (s *Scheduler) SetPaused(ctx context.Context, ref Ref, paused bool) (queue.ScheduleInfo, error) {
	return s.edit(ctx, ref, func(tx *engine.Tx, r *row) error {
		table, err := timetable.Parse(r.timetable)
		if err != nil || r.paused == paused {
			return err
		}
		r.paused = paused
		r.countFrom(tx.Now(), table)
		return save(ctx, tx, r)
	})
}

// Run fires one more tick.
func (s *Scheduler) Run(ctx context.Context, ref Ref) (queue.ScheduleInfo, error) {
	return s.edit(ctx, ref, func(tx *engine.Tx, r *row) error {
		return cmp.Or(r.publish(ctx, tx, tx.Now(), 0, r.encode), save(ctx, tx, r))
	})
}

// Delete removes a schedule.
func (s *Scheduler) Delete(ctx context.Context, ref Ref) error {
	_, err := s.edit(ctx, ref, func(tx *engine.Tx, r *row) error { return remove(ctx, tx, r) })
	return err
}

// Get describes a schedule, with its message.
func (s *Scheduler) Get(ctx context.Context, ref Ref) (queue.ScheduleInfo, error) {
	r, err := mysql.First(read(ctx, s.engine.DB.Pool(), selectWhole+byKey, ref.key().args()...))
	if err := cmp.Or(err, ref.admit(r)); err != nil {
		return queue.ScheduleInfo{}, err
	}
	return r.describe(), nil
}

func (r *row) describe() queue.ScheduleInfo {
	info := queue.ScheduleInfo{
		Schedule: queue.Schedule{Name: r.name, CatchUp: cmp.Or(r.catchUp, queue.NoCatchUp)}, Flow: r.flow, Timetable: r.timetable, Paused: r.paused,
		SeenAt: record.Time(r.doneUntil), NextAt: record.Time(r.nextAt), LastAt: record.Time(r.lastAt), LastID: r.lastID, LastError: r.lastError,
	}
	info.Cron, info.Zone, info.Every = timetable.Definition(r.timetable)
	if info.Message, _ = r.message.Message(); r.flow != "" { // damage shows as its ticks' error
		info.Message.Topic = Topic(r.flow, r.name)
	}
	return info
}
