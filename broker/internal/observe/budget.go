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
	// lately is about how many came in the last second, up to the budget. Unlike the rate, a batch cannot inflate it.
	lately float64
}

func (l *load) add(n int64, now time.Time) {
	passed := now.Sub(l.at).Seconds()
	l.excess = min(max(l.excess-passed*queue.TraceBudget, 0)+float64(n), burst+queue.TraceBudget/2)
	l.lately, l.at = min(l.lately*math.Exp(-max(passed, 0))+float64(n), queue.TraceBudget), now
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
	if pastOwn := b.excess() > burst && b.rate() > queue.TraceBudget; pastOwn || b.crowded && b.pastShare(nodes) {
		return int(math.Ceil(math.Log2(b.rate() * float64(nodes) / queue.TraceBudget)))
	}
	return 0
}

func (b *budget) rate() float64   { return max(b.arrivals.rate(), b.departures.rate()) }
func (b *budget) excess() float64 { return max(b.arrivals.excess, b.departures.excess) }

// pastShare reports whether the node's own budget would let it trace more than its share of clusterBudget.
func (b *budget) pastShare(nodes int) bool {
	return min(b.rate(), queue.TraceBudget)*float64(nodes) > clusterBudget
}

// maySample reports whether the node samples, or may be about to.
func (b *budget) maySample(nodes int) bool { return b.excess() > burst/10 || b.pastShare(nodes) }

// demand returns how many a second the node would trace by its own budget, or 0 if that is within its share.
// It is rounded, so that it seldom changes.
func (b *budget) demand(nodes int) int {
	const step = queue.TraceBudget / 10
	if !b.pastShare(nodes) {
		return 0
	}
	return int(math.Round(max(b.arrivals.lately, b.departures.lately)/step)) * step
}
