package main

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// crew is a session that publishes from this process, and consumes in worker processes.
// They all report to the trial's one ledger.
type crew struct {
	session
	trial   *trial
	members []*member
	// fail ends the trial when a worker dies.
	fail      context.CancelCauseFunc
	listeners sync.WaitGroup
}

type member struct {
	process   *exec.Cmd
	input     io.Closer
	orders    *gob.Encoder
	reports   *gob.Decoder
	peakBytes int64
	// answers gets a value for each of the first two reports, and is closed after the last.
	answers chan struct{}
}

// hireCrew wraps the trial's session, even if it fails. It returns once every worker is connected.
func hireCrew(ctx context.Context, t *trial, address string, fail context.CancelCauseFunc) error {
	c := &crew{session: t.session, trial: t, fail: fail}
	t.session = c
	w := t.workload
	for range w.processes {
		m, err := startMember(ctx)
		if err != nil {
			return err
		}
		c.members = append(c.members, m)
		c.listeners.Go(func() { c.listen(m) })
	}
	return c.order(workerOrder{System: t.system.name, Address: address, Messages: w.messages, BodyBytes: w.bodyBytes, Sparse: w.sparse})
}

func startMember(ctx context.Context) (*member, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, self, workerArgument)
	process.Stderr = os.Stderr
	input, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	m := &member{process: process, input: input, orders: gob.NewEncoder(input), reports: gob.NewDecoder(output), answers: make(chan struct{}, 2)}
	return m, process.Start()
}

func (c *crew) listen(m *member) {
	defer close(m.answers)
	for n := 0; m.peakBytes == 0; n++ {
		var report workerReport
		if err := m.reports.Decode(&report); err != nil {
			c.fail(fmt.Errorf("a worker process ended early: %w", err))
			return
		}
		if n < cap(m.answers) {
			m.answers <- struct{}{}
		}
		for _, s := range report.Sightings {
			c.trial.ledger.record(s)
		}
		m.peakBytes = report.PeakBytes
	}
}

// order tells every worker, and then waits for all to answer.
func (c *crew) order(order any) error {
	for _, m := range c.members {
		if err := m.orders.Encode(order); err != nil {
			return err
		}
	}
	for _, m := range c.members {
		if _, alive := <-m.answers; !alive {
			return errors.New("a worker process did not answer")
		}
	}
	return nil
}

func (c *crew) consume(context.Context) error { return c.order(true) }

func (c *crew) close() (err error) {
	for _, m := range c.members {
		err = errors.Join(err, m.input.Close())
	}
	c.listeners.Wait()
	for _, m := range c.members {
		err = errors.Join(err, m.process.Wait())
		c.trial.peakBytes = max(c.trial.peakBytes, m.peakBytes)
	}
	return errors.Join(err, c.session.close())
}
