package node

import (
	"context"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

// Chain returns the status of the chain that a message is in.
func (v *View) Chain(ctx context.Context, id queue.ID) (queue.Chain, error) {
	root, err := v.rootOf(ctx, id)
	if err != nil {
		return queue.Chain{}, err
	}
	return v.settledChain(ctx, root)
}

// settledChain gives a stage that has just ended the time to say so. root may be any name that a producer gave.
func (v *View) settledChain(ctx context.Context, root queue.ID) (queue.Chain, error) {
	const longestWait = 800 * time.Millisecond
	for wait := longestWait / 16; ; wait *= 2 {
		chain, unsettled, err := v.history.Chain(ctx, v.TenantName(), root)
		if err != nil || !unsettled || wait > longestWait {
			return chain, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return queue.Chain{}, ctx.Err()
		}
		_ = v.observer.WriteTraces(ctx)
	}
}

// PeekChain is Chain without the wait for other nodes' traces, so a stage that has only just ended may read as unknown.
func (v *View) PeekChain(ctx context.Context, id queue.ID) (queue.Chain, error) {
	root, err := v.rootOf(ctx, id)
	if err != nil {
		return queue.Chain{}, err
	}
	chain, _, err := v.history.Chain(ctx, v.TenantName(), root)
	return chain, err
}

func (v *View) rootOf(ctx context.Context, id queue.ID) (queue.ID, error) {
	_ = v.observer.WriteTraces(ctx) // what is stored can still be shown
	return v.history.RootOf(ctx, v.TenantName(), id)
}
