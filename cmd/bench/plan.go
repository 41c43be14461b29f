package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

const defaultRounds = 5

// plan is what a run measures.
type plan struct {
	groups  []group
	systems []system
	// rounds is 0 for each case's default.
	rounds int
	scale  float64
}

func newPlan(o options) (p plan, err error) {
	if o.rounds < 0 {
		return p, errors.New("-rounds must be at least 1")
	}
	if !(o.scale > 0 && o.scale <= 1) {
		return p, errors.New("-scale must be above 0, and at most 1")
	}
	p = plan{systems: []system{millrace}, rounds: o.rounds, scale: o.scale}
	if o.peers != "none" {
		peers, err := choose("peer", o.peers, allPeers, func(s system) string { return s.name })
		if err != nil {
			return p, err
		}
		p.systems = append(p.systems, peers...)
	}
	p.groups, err = chooseGroups(o.cases)
	return p, err
}

// chooseGroups takes names of cases and of groups, and keeps the order of allGroups.
func chooseGroups(list string) (groups []group, err error) {
	choices := slices.Clone(allGroups)
	for _, g := range allGroups {
		for _, c := range g.cases {
			choices = append(choices, group{c.name, []benchCase{c}})
		}
	}
	if choices, err = choose("case or group", list, choices, func(g group) string { return g.name }); err != nil {
		return nil, err
	}
	wanted := map[string]bool{}
	for _, g := range choices {
		for _, c := range g.cases {
			if wanted[c.name] = true; c.paired {
				wanted[c.against] = true
			}
		}
	}
	for _, g := range allGroups {
		if g.cases = slices.DeleteFunc(slices.Clone(g.cases), func(c benchCase) bool { return !wanted[c.name] }); len(g.cases) > 0 {
			groups = append(groups, g)
		}
	}
	return groups, nil
}

func choose[T any](what, list string, all []T, name func(T) string) ([]T, error) {
	if list == "" {
		return all, nil
	}
	var (
		chosen []T
		names  []string
	)
	for _, item := range all {
		names = append(names, name(item))
	}
	for wanted := range strings.SplitSeq(list, ",") {
		i := slices.Index(names, strings.TrimSpace(wanted))
		if i < 0 {
			return nil, fmt.Errorf("no %s %q: there are %s", what, wanted, strings.Join(names, ", "))
		}
		chosen = append(chosen, all[i])
	}
	return chosen, nil
}

// hosts are the servers that some case needs.
func (p plan) hosts() (hosts []host) {
	for _, g := range p.groups {
		for _, s := range p.seriesOf(g) {
			hosts = append(hosts, s.system.host)
		}
	}
	return hosts
}

func (p plan) seriesOf(g group) (all results) {
	for _, c := range g.cases {
		for _, s := range p.systems {
			if s.runs(c) {
				all = append(all, &series{benchCase: c, system: s})
			}
		}
	}
	return all
}

// measure interleaves a group's cases and systems, so that a slow spell of the machine falls on all
// alike. A series that fails is left out of the results, and does not stop the others.
func (p plan) measure(ctx context.Context, on *servers, g group) (_ results, failures error) {
	all := p.seriesOf(g)
	for round := 1; round <= cmp.Or(p.rounds, defaultRounds); round++ {
		turns := slices.Clone(all)
		if round%2 == 0 {
			slices.Reverse(turns) // so that none always follows the same one, and inherits its clean-up
		}
		for _, s := range turns {
			c := s.benchCase
			if ctx.Err() != nil || len(s.values) < round-1 || round > cmp.Or(p.rounds, c.rounds, defaultRounds) {
				continue
			}
			began := time.Now()
			value, err := c.measure(ctx, p.trial(on, s))
			if err != nil {
				err = fmt.Errorf("%s on %s: %w", c.name, s.system.name, err)
				fmt.Fprintln(os.Stderr, "FAILED:", err)
				if failures = errors.Join(failures, err); ctx.Err() == nil {
					s.values = nil
				}
				continue
			}
			fmt.Fprintf(os.Stderr, "round %d  %-20s %-16s %8s %-12s %6.1f s\n",
				round, c.name, s.system.name, figure(value), c.unit, time.Since(began).Seconds())
			s.add(value)
		}
	}
	return slices.DeleteFunc(all, func(s *series) bool { return len(s.values) == 0 }), failures
}

func (p plan) trial(on *servers, s *series) *trial {
	c := s.benchCase
	t := &trial{on: on, system: s.system, workload: c.workload, scale: p.scale}
	t.workload.messages = t.scaled(cmp.Or(c.fewer[s.system.name], c.messages))
	return t
}
