package auth

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/millrace-mq/millrace/broker/internal/auth/internal/store"
	"github.com/millrace-mq/millrace/broker/internal/node"
	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	// chunksPerSecond is about how often all nodes together write the row of a tenant at its rate.
	chunksPerSecond = 20
	// maxRefusal is how long a node refuses before it asks the database again.
	maxRefusal = time.Second
)

// rates holds tenants to their publish rates. Each has one token bucket in the database, as deep as a
// second's messages. While it holds anything, a node may take what it needs, and leave a debt: so a
// batch of any size can pass, and small ones cannot starve it.
type rates struct {
	view *node.View

	mu      sync.Mutex
	tenants map[string]*allowance
}

// allowance is what this node has taken from a tenant's bucket, and not yet spent.
type allowance struct {
	tenant queue.Tenant
	// turn guards the rest. It is a semaphore, so that a caller can give up waiting.
	turn       *semaphore.Weighted
	left       int
	emptyUntil time.Time
}

// take charges messages to a tenant, or fails with ErrQuota.
func (r *rates) take(ctx context.Context, name string, messages int) error {
	tenant, _ := r.view.CachedTenant(name)
	rate := tenant.Quotas.PublishRate
	if rate <= 0 || messages == 0 {
		return nil
	}
	a := r.allowanceOf(tenant)
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.turn.Release(1)
	if a.left < messages && !r.view.Now().Before(a.emptyUntil) {
		if err := r.lease(ctx, a, max(messages-a.left, rate/chunksPerSecond)); err != nil {
			return err
		}
	}
	if a.left < messages {
		return fmt.Errorf("%w: tenant %q may publish %d messages a second", queue.ErrQuota, name, rate)
	}
	a.left -= messages
	return nil
}

func (r *rates) allowanceOf(tenant queue.Tenant) *allowance {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.tenants[tenant.Name]; a != nil && a.tenant.Quotas == tenant.Quotas && a.tenant.CreatedAt.Equal(tenant.CreatedAt) {
		return a
	}
	kept := map[string]*allowance{}
	for name, a := range r.tenants {
		if _, exists := r.view.CachedTenant(name); exists {
			kept[name] = a
		}
	}
	kept[tenant.Name] = &allowance{tenant: tenant, turn: semaphore.NewWeighted(1)}
	r.tenants = kept
	return kept[tenant.Name]
}

// charge is take for messages that are stored already. The caller cannot avoid it by hanging up.
func (s *Session) charge(ctx context.Context, messages int) {
	tenant, _ := s.view.CachedTenant(s.tenant)
	if tenant.Quotas.PublishRate <= 0 || messages <= 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), auditPatience)
	defer cancel()
	if err := s.authority.rates.owe(ctx, tenant, messages); err != nil {
		s.view.Logger().Warn("messages were not charged to their tenant's rate", "tenant", s.tenant, "messages", messages, "error", err)
	}
}

// owe also hands back what this node has left, which would let more pass before the debt is paid.
func (r *rates) owe(ctx context.Context, tenant queue.Tenant, messages int) error {
	a := r.allowanceOf(tenant)
	if err := a.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer a.turn.Release(1)
	debt := float64(messages - a.left)
	a.left, a.emptyUntil = 0, time.Time{}
	return r.change(ctx, tenant, func(balance float64) float64 { return balance - debt })
}

// lease moves a chunk from the bucket to the allowance, unless the bucket is empty.
func (r *rates) lease(ctx context.Context, a *allowance, chunk int) error {
	var (
		left    float64
		granted bool
	)
	err := r.change(ctx, a.tenant, func(balance float64) float64 {
		if left, granted = balance, balance >= 1; granted {
			left -= float64(chunk)
		}
		return left
	})
	if errors.Is(err, queue.ErrOutcomeUnknown) {
		// Of the messages, the outcome is known: they were not stored.
		return fmt.Errorf("%w: the publish rate of tenant %q could not be checked", queue.ErrUnavailable, a.tenant.Name)
	}
	if err != nil {
		return err
	}
	if granted {
		a.left += chunk
	}
	refill := min(max(1-left, 0)/float64(a.tenant.Quotas.PublishRate), maxRefusal.Seconds())
	a.emptyUntil = r.view.Now().Add(time.Duration(refill * float64(time.Second)))
	return nil
}

// change refills a tenant's bucket, and gives it a new balance.
func (r *rates) change(ctx context.Context, tenant queue.Tenant, to func(balance float64) float64) error {
	rate := float64(tenant.Quotas.PublishRate)
	return r.view.Atomically(ctx, func(tx *node.Tx) error {
		bucket, err := store.LockAllowance(ctx, tx, tenant.Name)
		if err != nil {
			return err
		}
		now := r.view.Now().UnixMicro()
		// Nodes' clocks differ a little. One that is far behind the row has been set back.
		if behind := bucket.CountedAt - now; behind > 0 && behind < time.Second.Microseconds() {
			now = bucket.CountedAt
		}
		bucket.Balance = to(min(bucket.Balance+float64(max(now-bucket.CountedAt, 0))*rate/1e6, rate))
		bucket.CountedAt = now
		return store.UpdateAllowance(ctx, tx, tenant.Name, bucket)
	})
}
