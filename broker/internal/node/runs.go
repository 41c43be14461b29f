package node

import (
	"context"
	"fmt"

	"github.com/millrace-mq/millrace/broker/internal/check"
	"github.com/millrace-mq/millrace/broker/internal/queuedb"
	"github.com/millrace-mq/millrace/broker/internal/record"
	"github.com/millrace-mq/millrace/broker/internal/topology/routing"
	"github.com/millrace-mq/millrace/broker/queue"
)

// workflow returns a workflow's queue, with a page of what callers' transactions have committed to it taken in.
func (v *View) workflow(ctx context.Context, name string) (*routing.Queue, error) {
	space, err := v.client.Catalog.Space(ctx)
	if err != nil {
		return nil, err
	}
	q, err := space.Workflow(name)
	if err != nil {
		return nil, err
	}
	return q, v.engine.AdmitSome(ctx, q)
}

// WorkflowQueue returns the name of a workflow's queue.
func (v *View) WorkflowQueue(ctx context.Context, workflow string) (string, error) {
	q := v.client.Catalog.Cached().Of(v.TenantName()).ByWorkflow(workflow)
	if q == nil {
		var err error
		if q, err = v.workflow(ctx, workflow); err != nil {
			return "", err
		}
	}
	return q.Name, nil
}

// findRun first tries what is cached, so that the usual wait for a result costs only its share of a read.
func (v *View) findRun(ctx context.Context, workflow, id string, options queue.RunOptions) (q *routing.Queue, run *queuedb.Run, err error) {
	if err := check.Invalid(check.AtLeast("the wait", options.Wait, 0)); err != nil {
		return nil, nil, err
	}
	if err := record.CheckName("run's id", id); err != nil {
		return nil, nil, err
	}
	await := func() (*queuedb.Run, error) {
		return v.consumers.Runs.Await(ctx, queuedb.RunKey{Queue: q.ID, ID: id}, options.Wait, v.consumers.Closed())
	}
	if q = v.client.Catalog.Cached().Of(v.TenantName()).ByWorkflow(workflow); q != nil && options.Wait > 0 {
		if run, err = await(); err != nil || run != nil {
			return q, run, err
		}
	}
	if q, err = v.workflow(ctx, workflow); err == nil {
		run, err = await()
	}
	if err == nil && run == nil && q.MayStage { // its start may be beyond that page
		if err = v.engine.AdmitEarlier(ctx, q); err == nil {
			run, err = await()
		}
	}
	if err == nil && run == nil {
		err = fmt.Errorf("%w: workflow %q has no run %q", queue.ErrNotFound, workflow, id)
	}
	return q, run, err
}

// Run describes a run of a workflow.
func (v *View) Run(ctx context.Context, workflow, id string, options queue.RunOptions) (queue.Run, error) {
	q, run, err := v.findRun(ctx, workflow, id, options)
	if err != nil {
		return queue.Run{}, err
	}
	described := v.consumers.Runs.Describe(v.client.Catalog.Cached(), q, run)
	if options.Steps {
		err = v.consumers.Runs.AddHistory(ctx, &described, run)
	}
	return described, err
}

// Runs lists a workflow's runs.
func (v *View) Runs(ctx context.Context, query queue.RunQuery) (queue.RunPage, error) {
	q, err := v.workflow(ctx, query.Workflow)
	if err != nil {
		return queue.RunPage{}, err
	}
	return v.consumers.Runs.List(ctx, v.client.Catalog.Cached(), q, query)
}

// ResumeRun redrives the message of a run that has failed.
func (v *View) ResumeRun(ctx context.Context, workflow, id string) error {
	q, run, err := v.findRun(ctx, workflow, id, queue.RunOptions{})
	if err != nil {
		return err
	}
	if run.Phase != queuedb.Parked {
		state := v.consumers.Runs.Describe(v.client.Catalog.Cached(), q, run).State
		return fmt.Errorf("%w: run %q of workflow %q is %s, and has no dead letter to resume", queue.ErrConflict, id, workflow, state)
	}
	result, err := v.engine.RedriveSome(ctx, q, []record.Ref{{ID: run.Message}})
	if err == nil && len(result.Failed) > 0 {
		err = result.Failed[0].Err
	}
	return err
}
