package main

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-mq/millrace/broker"
)

// server is the life cycle that every front end has.
type server interface {
	Start(ctx context.Context) error
	// Done is closed once a started server takes no more connections.
	Done() <-chan struct{}
	// Stop lets work finish for a grace period, and returns why the server ended, if it did so alone.
	Stop(ctx context.Context) error
}

// serve runs until ctx ends or any listener fails. With no listener, the broker still does its upkeep.
func serve(ctx context.Context, b *broker.Broker, listeners []listener) (err error) {
	running, end := context.WithCancel(ctx)
	var servers sync.WaitGroup
	failures := make([]error, len(listeners))
	defer func() {
		end()
		servers.Wait()
		err = errors.Join(err, errors.Join(failures...))
	}()
	for i, l := range listeners {
		s, err := l.open(b)
		if err == nil {
			err = s.Start(ctx)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", l.flag, err)
		}
		// All stop at once, so that they share one grace period.
		servers.Go(func() {
			select {
			case <-running.Done():
			case <-s.Done():
				end()
			}
			failures[i] = s.Stop(context.WithoutCancel(ctx))
		})
	}
	b.Logger().InfoContext(ctx, "ready", "version", broker.Version(), "node", b.NodeID())
	<-running.Done()
	b.Logger().InfoContext(ctx, "shutting down")
	return nil
}
