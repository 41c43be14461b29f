package pipelines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/millrace-mq/millrace/broker"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/pipelines/internal/store"
	"github.com/millrace-mq/millrace/pipelines/internal/timetable"
)

const (
	// scheduleBeat is how often a schedule's row shows that some process still has its timetable.
	scheduleBeat = 5 * time.Second
	// scheduleTakeover is how long that must have stopped before another timetable replaces it.
	scheduleTakeover = 4 * scheduleBeat
	// onTime is how late a tick may fire under CatchUp(0).
	onTime = time.Minute
)

// scheduler fires one flow's schedules. There is no leader: every process looks when a tick is due,
// and the first to lock the schedule's row publishes the tick and moves the row past it.
//
// The timetable in force is replaced only when its processes are gone. Were it the latest start
// that decided, an old process that restarts during a deploy would undo the change.
type scheduler struct {
	broker *broker.Broker
	flow   *Flow
	// outvoted holds the timetables of other deploys that have been logged, by schedule.
	outvoted map[*schedule]string
	// watches hold what this process has seen of each row since its last failed read.
	watches map[*schedule]watch
}

// watch is how long a process has seen a row stand still. The row's own age would not do: while the
// database is away, its processes are silent without being gone.
type watch struct {
	row    store.Schedule
	seenAt time.Time
	still  time.Duration
}

func sameRow(a, b store.Schedule) bool {
	return a.Timetable == b.Timetable && a.DoneUntil.Equal(b.DoneUntil)
}

// after adds a read. It counts for a beat at most, since a longer gap may hide an outage.
func (w watch) after(row store.Schedule, now time.Time) watch {
	if !sameRow(w.row, row) {
		return watch{row: row, seenAt: now}
	}
	return watch{row: row, seenAt: now, still: w.still + min(now.Sub(w.seenAt), scheduleBeat)}
}

func newScheduler(b *broker.Broker, flow *Flow) chore {
	s := &scheduler{broker: b, flow: flow, outvoted: map[*schedule]string{}, watches: map[*schedule]watch{}}
	return chore{name: fmt.Sprintf("the schedules of flow %q", flow.name), pass: s.pass}
}

func (s *scheduler) pass(ctx context.Context) (next time.Time, err error) {
	now := s.broker.Now()
	// The first look takes no lock, since most processes find nothing left to do.
	var rows map[string]store.Schedule
	err = s.broker.Atomically(ctx, func(tx *broker.Tx) (err error) {
		rows, err = store.Schedules(ctx, tx, s.flow.name)
		return err
	})
	if err != nil {
		clear(s.watches)
		return next, err
	}
	var failures []error
	for _, one := range s.flow.schedules {
		row, exists := rows[one.name]
		seen := s.watches[one].after(row, now)
		s.watches[one] = seen
		if !exists || one.needsTurn(row, seen, now) {
			failures = append(failures, wrap(s.broker.Atomically(ctx, func(tx *broker.Tx) error { return one.turn(ctx, tx, seen) }), "schedule %q", one.name))
		} else if row.Timetable != one.timetable.String() && s.outvoted[one] != row.Timetable {
			s.outvoted[one] = row.Timetable
			s.broker.Logger().Warn("the schedule has changed; it keeps its earlier timetable until no process has that one",
				"flow", s.flow.name, "schedule", one.name, "in_force", row.Timetable, "here", one.timetable.String())
		}
	}
	return timetable.Sooner(now.Add(scheduleBeat), nextTick(s.flow, now)), join(failures...)
}

// needsTurn reports whether this process has anything to write to the row.
func (s *schedule) needsTurn(row store.Schedule, seen watch, now time.Time) bool {
	silence := now.Sub(row.DoneUntil)
	if row.Timetable != s.timetable.String() {
		return seen.still >= scheduleTakeover && sameRow(seen.row, row)
	}
	tick := s.timetable.Next(row.DoneUntil)
	// Half a beat, since a pass comes just short of a whole one after the last write.
	return silence >= scheduleBeat/2 || !tick.IsZero() && !tick.After(now)
}

// turn publishes the ticks that are due, and moves the row past them.
func (s *schedule) turn(ctx context.Context, tx *broker.Tx, seen watch) error {
	now := tx.Now()
	moved := store.Schedule{Flow: s.flow.name, Name: s.name, Timetable: s.timetable.String(), DoneUntil: now}
	row, exists, err := store.LockSchedule(ctx, tx, s.flow.name, s.name)
	switch {
	case err != nil:
		return err
	case !exists:
		return store.InsertSchedule(ctx, tx, moved, s.timetable.Next(now))
	case !s.needsTurn(row, seen, now):
		return nil
	}
	messages, err := s.due(row.DoneUntil, now)
	if err != nil {
		return err
	}
	if len(messages) > 0 {
		if _, err := tx.Publish(ctx, messages...); err != nil {
			return err
		}
	}
	return store.UpdateSchedule(ctx, tx, moved, s.timetable.Next(now))
}

// due returns the messages for the ticks after one time and up to now.
func (s *schedule) due(after, now time.Time) ([]queue.Message, error) {
	times, count := s.timetable.Between(after, now, max(s.catchUp, 1))
	if s.catchUp == 0 {
		times = slices.DeleteFunc(times, func(at time.Time) bool { return now.Sub(at) >= onTime })
	}
	messages, missed := make([]queue.Message, len(times)), count-len(times)
	for i, at := range times {
		// The stages may have been retired by a later deploy.
		messages[i].DropUnroutable = true
		if err := s.ticks().fill(&messages[i], Tick{At: at, Missed: missed}, nil); err != nil {
			return nil, err
		}
		missed = 0
	}
	return messages, nil
}

// nextTick returns the first tick of any of a flow's schedules after a time, or zero.
func nextTick(flow *Flow, after time.Time) (first time.Time) {
	for _, s := range flow.schedules {
		first = timetable.Sooner(first, s.timetable.Next(after))
	}
	return first
}
