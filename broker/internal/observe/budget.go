package observe

import (
	"math"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	// burst is how far a node may run ahead of its budget, so that a quiet one traces a batch whole.
	burst = queue.TraceBudget * 5 / 4
	// clusterBudget is for all nodes together. Without it, many that each keep to their own could fill the database's
	// time with traces, and so never get fast enough to sample.
	clusterBudget = 4 * queue.TraceBudget
	// window is the time over which a busy node measures its rate.
	window = 250 * time.Millisecond
	// lostLevel is that of a slot from which events were lost: it is above every chain's.
	lostLevel = 65
)

// budget chooses the level at which a node samples: one chain in 2^level, by its hash.
//
// Each level's chains are among those of the one below, so nodes that choose apart still trace the same chains whole. A
// mark that each chain carried from its start would not do: a backlog that was all marked could not be drained quickly.
type budget struct {
	// arrivals and departures are counted apart, so that a message counts once on a node that sees both.
	arrivals, departures load
	// crowded says that the demands of all nodes come to more than clusterBudget.
	crowded bool
}

// load is a leaky bucket.
type load struct {
	// excess is how many have come beyond the budget, as of at. It is capped, so that sampling ends soon after a rush.
	excess float64
	at     time.Time
	// counted have come since began. before is the rate of the window before.
	counted, before float64
	began           time.Time
}

func (l *load) add(n int64, now time.Time) {
	l.excess = min(max(l.excess-now.Sub(l.at).Seconds()*queue.TraceBudget, 0)+float64(n), burst+queue.TraceBudget/2)
	l.at = now
	if age := now.Sub(l.began); age >= window {
		l.before, l.counted, l.began = l.counted/age.Seconds(), 0, now
	}
	l.counted += float64(n)
}

func (l *load) rate() float64 { return max(l.before, l.counted/window.Seconds()) }

// spend counts messages, whether they were traced or not, and returns the level for those to come.
// A node that samples takes only its share of one budget, since all write to one database.
func (b *budget) spend(arrivals, departures int64, nodes int, now time.Time) int {
	b.arrivals.add(arrivals, now)
	b.departures.add(departures, now)
	if over := b.excess() > burst && b.rate() > queue.TraceBudget; !over && (!b.crowded || b.demand(nodes) == 0) {
		return 0
	}
	return int(math.Ceil(math.Log2(b.rate() * float64(nodes) / queue.TraceBudget)))
}

func (b *budget) rate() float64   { return max(b.arrivals.rate(), b.departures.rate()) }
func (b *budget) excess() float64 { return max(b.arrivals.excess, b.departures.excess) }

// ahead reports whether more have just come than the budget allows for, as in a batch or a rush.
func (b *budget) ahead() bool { return b.excess() > burst/10 }

// demand returns how many a second the node would trace by its own budget, or 0 if that is within its share of
// clusterBudget. It is rounded up, so that it seldom changes.
func (b *budget) demand(nodes int) int {
	const step = queue.TraceBudget / 10
	if rate := min(b.rate(), queue.TraceBudget); rate*float64(nodes) > clusterBudget {
		return int(math.Ceil(rate/step)) * step
	}
	return 0
}
