package console

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-mq/millrace/broker/queue"
)

const (
	// maxHits bounds the messages that a search reads, and chainsShown the chains that one page does.
	maxHits     = 200
	chainsShown = 20
)

// hit is a chain that has the key.
type hit struct {
	Root   queue.ID
	Topic  string
	At     time.Time
	Status status
}

func keyOf(correlationID, messageID, orderKey string) string {
	return cmp.Or(correlationID, messageID, orderKey)
}

// hitsOf has one for each chain, the latest first. The stages of a pipeline inherit its key.
func hitsOf(traces []queue.Trace) (hits []hit) {
	for _, t := range traces {
		if root := cmp.Or(t.RootID, t.ID); !slices.ContainsFunc(hits, func(h hit) bool { return h.Root == root }) {
			hits = append(hits, hit{Root: root, Topic: t.Topic, At: t.StoredAt, Status: status{Open: t.ID}})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.Root, a.Root)) })
	return hits
}

func searchPage(v *visit) (err error) {
	key := strings.TrimSpace(v.Query("q"))
	var traces []queue.Trace
	if key != "" {
		if traces, err = v.session.Traces(v.ctx, queue.TraceQuery{Key: key, Limit: maxHits}); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(traces, func(t queue.Trace) bool { return t.ID == queue.ID(key) }) {
		return v.redirect(v.URL("/message", "id", key))
	}
	all := hitsOf(traces)
	hits, cut := paginateBy(v, all, chainsShown, 1), len(traces) == maxHits
	var members []queue.ID // not roots: a producer may have named one that is no id
	for _, h := range hits.Rows {
		members = append(members, h.Status.Open)
	}
	statuses, err := v.statuses(members...)
	if err != nil {
		return err
	}
	for i, s := range statuses {
		hits.Rows[i].Status = status{s.Stop, cmp.Or(s.Open, hits.Rows[i].Status.Open)}
	}
	if len(all) == 1 && len(hits.Rows) == 1 && !cut {
		return v.redirect(v.URL("/message", "id", string(hits.Rows[0].Status.Open)))
	}
	coverage, err := v.session.TraceCoverage(v.ctx)
	if err != nil {
		return err
	}
	return v.render("search", "Search", struct {
		Key      string
		Hits     listing[hit]
		Read     int
		Cut      bool
		Coverage queue.TraceCoverage
	}{key, hits, len(traces), cut, coverage})
}
