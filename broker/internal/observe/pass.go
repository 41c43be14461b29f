package observe

import (
	"context"
	"errors"
	"time"
)

// PassPeriod is how often Pass is to be called.
const PassPeriod = 250 * time.Millisecond

// Pass writes the traces. A node that may be about to sample does so only once a second, so that it can tell a rush
// from a batch before it has paid for the rush's first traces. Only one goroutine may call it.
func (o *Observer) Pass(ctx context.Context) error {
	o.mu.Lock()
	o.pending = o.thin(o.pending)
	o.spend(0, 0, o.DB.Now())
	ahead, demand := o.budget.ahead(), o.budget.demand(o.Nodes())
	o.mu.Unlock()

	err := o.compareDemand(ctx, demand)
	if o.held += PassPeriod; o.held < time.Second && (ahead || demand > 0) {
		return err
	}
	o.held = 0
	return errors.Join(err, o.WriteTraces(ctx))
}

// compareDemand tells the other nodes of this one's demand, and learns whether there is room for all.
func (o *Observer) compareDemand(ctx context.Context, demand int) (err error) {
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
