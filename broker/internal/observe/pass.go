package observe

import (
	"context"
	"time"
)

// PassPeriod is how often Pass is to be called.
const PassPeriod = 50 * time.Millisecond

// Pass writes the traces, if they are due. Only one goroutine may call it.
func (o *Observer) Pass(ctx context.Context) error {
	if o.held += PassPeriod; o.held < o.patience() {
		return nil
	}
	o.held = 0
	return o.WriteTraces(ctx)
}

// patience is how long the events so far may wait.
func (o *Observer) patience() time.Duration {
	const few = 10
	o.mu.Lock()
	defer o.mu.Unlock()
	o.review()
	switch {
	case o.budget.maySample(o.Nodes()) && o.pendingBytes < maxPendingBytes/4:
		return time.Second // to tell a rush from a batch, before paying for the rush's first traces
	case len(o.pending) < few:
		return 250 * time.Millisecond // so that a quick life takes one row
	}
	return 0 // a small write holds up other commits for less time
}

// CompareDemand tells the other nodes of this one's demand, and learns whether there is room for all. It does nothing
// on a node that is within its share. Only one goroutine may call it.
func (o *Observer) CompareDemand(ctx context.Context) (err error) {
	o.mu.Lock()
	demand := o.budget.demand(o.Nodes())
	o.mu.Unlock()
	if demand != o.demanded {
		if err := o.DB.SetTraceDemand(ctx, o.Node, demand); err != nil {
			return err
		}
		o.demanded = demand
	}
	var total int
	if demand > 0 {
		total, err = o.DB.TraceDemand(ctx, o.DB.Now())
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.budget.crowded = total > clusterBudget
	return err
}
