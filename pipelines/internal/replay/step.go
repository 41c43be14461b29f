package replay

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/millrace-mq/millrace/broker/journal"
	"github.com/millrace-mq/millrace/broker/queue"
	"github.com/millrace-mq/millrace/handlers"
	"github.com/millrace-mq/millrace/pipelines/internal/graph"
	"github.com/millrace-mq/millrace/pipelines/internal/mistake"
)

// Work is a call of Step, Do, StepTx or Undo.
type Work struct {
	Name    string
	Options []graph.Option
	// Run returns JSON, or nil. It gets a transaction if InTx.
	Run  func(context.Context, *sql.Tx) ([]byte, error)
	InTx bool
	// Result is zero for work that has none.
	Result Value
}

// StepError is described in package workflow.
type StepError struct {
	// Step is the name of the step or child.
	Step string
	// Text is that of its error.
	Text string
}

func (e *StepError) Error() string { return fmt.Sprintf("%q failed: %s", e.Step, e.Text) }

// Step returns the recorded outcome of work, after running it if there is none.
func Step(ctx context.Context, work Work) error {
	b, err := enter(ctx)
	if err != nil {
		return err
	}
	config, err := b.configOf(&work)
	if err != nil {
		return err
	}
	step, _, err := b.visit(ctx, work.Name, queue.WorkStep)
	if err != nil {
		return err
	}
	if step.State != queue.StepPending {
		b.forgetProgress()
	} else if err := b.try(ctx, &step, work, config); err != nil {
		return err
	}
	return b.outcome(ctx, &step, work.Result, config)
}

// configOf applies a step's options to the stage's, and gives the work its stored name.
func (b *branch) configOf(work *Work) (*graph.Config, error) {
	if work.Run == nil {
		return nil, b.park(fmt.Errorf("step %q: %w", work.Name, mistake.InFunction(false)))
	}
	if len(work.Options) == 0 {
		return &b.stage.Config, nil
	}
	var own graph.Config
	own.Apply(work.Options)
	if own.RenamedFrom != nil {
		work.Name = *own.RenamedFrom
	}
	config := b.stage.Config
	config.Apply(work.Options)
	err := config.Validate()
	if !reflect.DeepEqual(own, graph.Config{Attempts: own.Attempts, Backoff: own.Backoff, Timeout: own.Timeout, RenamedFrom: own.RenamedFrom, Changes: own.Changes}) {
		err = errors.New("only Attempts, Backoff, Timeout, RenamedFrom, RenamedField and AcceptChange are options for a step")
	}
	if err != nil {
		return nil, b.park(mistake.Wrap(err, "step %q", work.Name))
	}
	return &config, nil
}

// outcome gives a function what a record says, which is the same in every pass.
func (b *branch) outcome(ctx context.Context, step *queue.RunStep, result Value, config *graph.Config) error {
	b.mu.Lock()
	if b.reached = max(b.reached, step.Seq); step.State == queue.StepFailed && step.Seq > b.lastFailed.Seq {
		b.lastFailed = *step
	}
	b.mu.Unlock()
	if step.State == queue.StepFailed {
		return handlers.Permanent(&StepError{Step: step.Name, Text: step.Error})
	}
	if err := b.decode(result, step.Result, config); err != nil {
		return b.misfit(ctx, step, err.Error())
	}
	return nil
}

// try makes one attempt of a pending step, if it is due, and returns nil once its outcome is committed.
func (b *branch) try(ctx context.Context, step *queue.RunStep, work Work, config *graph.Config) error {
	if b.stopping && !b.undoing {
		return b.standBy()
	}
	if step.DueAt.After(b.Broker.Now()) {
		return b.haltUntil(step.DueAt)
	}
	b.slots <- struct{}{}
	defer func() { <-b.slots }()
	if b.Intake.Err() != nil || b.journal.Lapsed() || b.interrupted() || b.overdue() || b.isHalted() {
		return b.yield()
	}
	if step.DueAt.IsZero() {
		step.Attempts = 0 // it is new, or was given up on and has been resumed
	}
	step.Attempts, step.Node, step.DueAt, step.Error = step.Attempts+1, b.node, time.Time{}, ""
	ctx, end := b.journal.StartSpan(b.inAttempt(ctx, step), step)
	done := *step
	run := func(tx *sql.Tx) (e journal.Entry, err error) {
		done.Result, err = b.attempt(ctx, step.Name, work, tx, config.Timeout)
		done.State, done.EndedAt = queue.StepDone, b.Broker.Now()
		return journal.Entry{Steps: []queue.RunStep{done}, Progress: b.unsavedProgress()}, err
	}
	var (
		entry   journal.Entry
		failure error
	)
	if work.InTx {
		failure = b.heed(b.journal.WriteWith(ctx, run))
	} else {
		entry, failure = run(nil)
	}
	if end(failure); failure != nil {
		return b.judge(ctx, step, failure, config)
	}
	if *step = done; !work.InTx {
		return b.commit(step, entry)
	}
	return b.committed(step)
}

// commit writes the entry that gives a step its outcome.
func (b *branch) commit(step *queue.RunStep, e journal.Entry) error {
	if err := b.write(e); err != nil {
		return b.abort(fmt.Errorf("cannot record %s %q: %w", step.Kind, step.Name, err))
	}
	return b.committed(step)
}

func (b *branch) committed(step *queue.RunStep) error {
	b.mu.Lock()
	b.bytes, b.advanced = b.bytes+len(step.Result), true
	b.mu.Unlock()
	if b.Probe != nil && b.Probe.Replays {
		return b.yield()
	}
	return nil
}

// judge acts on a failed attempt. Only an error that is permanent is the step's outcome.
func (b *branch) judge(ctx context.Context, step *queue.RunStep, failure error, config *graph.Config) error {
	// The attempt was cut short, so its error says nothing about the step.
	if b.interrupted() || ctx.Err() != nil && b.isHalted() {
		return b.yield()
	}
	verdict := b.journal.Judge(queue.RetryPolicy{Attempts: config.Attempts, Backoff: config.Backoff}, step.Attempts, failure)
	if _, snoozed := handlers.Snoozed(failure); !snoozed {
		step.Error = queue.ErrorText(failure)
	}
	switch {
	case isUnstorable(failure), errors.Is(failure, journal.ErrTxEnded):
	case verdict.Dead == queue.Rejected && !b.undoing:
		step.State, step.EndedAt = queue.StepFailed, b.Broker.Now()
		return b.commit(step, journal.Entry{Steps: []queue.RunStep{*step}})
	case verdict.Dead == "":
		if verdict.Refund {
			step.Attempts--
		} else {
			b.OnRetry(b.messageIn(ctx), fmt.Errorf("%s %q of run %q: %w", step.Kind, step.Name, b.journal.Run.ID, failure), verdict.After)
		}
		step.DueAt = b.Broker.Now().Add(min(verdict.After, queue.MaxRunWait))
		b.keep(*step)
		return b.haltUntil(step.DueAt)
	}
	b.keep(*step)
	return b.park(fmt.Errorf("%s %q failed in attempt %d: %s", step.Kind, step.Name, step.Attempts, step.Error))
}
