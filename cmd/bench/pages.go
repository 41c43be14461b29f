package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/millrace-mq/millrace/broker/console"
	"github.com/millrace-mq/millrace/broker/queue"
)

// What the pages have behind them, beside runsByState. Each order leaves three traces.
const (
	siteMessages  = 5_000_000
	siteSchedules = 100_000
	siteOrders    = 100_000
	siteQueues    = 200
)

// pageCases time one load of each page of the console that reads the database.
// A page must show some text, so that an empty one cannot pass.
func pageCases() (cases []benchCase) {
	add := func(name, path, shows string) {
		cases = append(cases, benchCase{name: "page-" + name, unit: milliseconds, measure: pageTime(path, shows, false)})
	}
	add("overview", "/", shipQueue)
	add("pipelines", "/pipelines?name=shop", "charge")
	add("queues", "/queues?sort=ready", lastQueue)
	add("queue", "/queue?name="+lastQueue, lastQueue)
	add("settings", "/queue/settings?name="+lastQueue, lastQueue)
	add("move", "/queue/move?name="+lastQueue, lastQueue)
	add("publish", "/publish?name="+lastQueue, lastQueue)
	add("browse", "/queue/messages?name="+lastQueue, "/message?")
	add("browse-text", "/queue/messages?text=nowhere&name="+lastQueue, lastQueue)
	add("browse-topic", "/queue/messages?topic=nowhere&name="+lastQueue, lastQueue)
	add("dead", "/dead", "has no address")
	add("dead-queue", "/dead?name="+shipQueue, "has no address")
	// A search that finds one chain goes on to its page, so these time both.
	add("chain-failed", "/search?q="+orderKey(0), "has no address")
	add("chain-done", "/search?q="+orderKey(1), shipQueue)
	add("search-none", "/search?q=nowhere", "nowhere")
	add("workflows", "/workflows", "/run?")
	for _, runs := range runsByState {
		state, id := string(runs.state), runID(runs.state, 1)
		add("runs-"+state, "/workflows?name="+fated.Name()+"&state="+state, "id="+state+"-")
		add("run-"+state, "/run?name="+fated.Name()+"&id="+id, id)
	}
	add("schedules", "/schedules", numberText(0))
	add("schedules-later", "/schedules?after="+laterMark, "/schedule?")
	add("schedule", "/schedule?name="+numberText(1), leapDay)
	add("exchanges", "/exchanges", queue.TopicExchange)
	add("exchange", "/exchange?name="+queue.TopicExchange, lastQueue)
	for _, name := range []string{"cluster", "tenants", "users", "applications", "audit"} {
		add(name, "/"+name, "")
	}
	return append(cases, benchCase{name: "page-schedules-hidden", unit: milliseconds, measure: pageTime("/schedules", `class="empty"`, true)})
}

// laterMark, in a path, stands for the name of a schedule that is half way down the list.
const laterMark = "{later}"

func pageTime(path, shows string, asOutsider bool) measurement {
	return func(ctx context.Context, t *trial) (float64, error) {
		if t.on.site == nil {
			t.on.site = &site{}
			t.on.site.failure = t.on.site.open(ctx, t)
		}
		s := t.on.site
		if s.failure != nil {
			return 0, s.failure
		}
		tab := s.admin
		if asOutsider {
			tab = s.outsider
		}
		began := time.Now()
		page, err := tab.load(ctx, strings.Replace(path, laterMark, numberText(t.scaled(siteSchedules)/2), 1))
		took := millisecondsSince(began)
		if err == nil && !strings.Contains(page, shows) {
			err = fmt.Errorf("%s does not show %q", path, shows)
		}
		return took, err
	}
}

// site is a console on a large database. It is filled once, and serves until the run ends.
type site struct {
	node            *millraceSession
	admin, outsider *tab
	failure         error
}

func (s *site) open(ctx context.Context, t *trial) error {
	ctx, cancel := context.WithTimeout(ctx, 2*timeLimit)
	defer cancel()
	b, err := newBacklog(ctx, t.on.mysql, "site")
	if err != nil {
		return err
	}
	if err := fillSite(ctx, t, b); err != nil {
		return err
	}
	node, err := openMillrace(ctx, b.dsn, workload{})
	if err != nil {
		return err
	}
	s.node = node
	if s.admin, err = openTab(ctx, node.broker, console.Config{Dev: true}); err != nil {
		return err
	}
	if s.outsider, err = logInOutsider(ctx, node.broker); err != nil {
		return err
	}
	return pause(ctx, idleSettling) // for the new node to count the queues
}

func fillSite(ctx context.Context, t *trial, b *backlog) error {
	for _, part := range []struct {
		name string
		fill func() error
	}{
		{"orders and runs", func() error { return fillShop(ctx, t, b.dsn, t.scaled(siteOrders)) }},
		{"queues", func() error { return b.addQueues(ctx, t.scaled(siteQueues)) }},
		{"messages", func() error { return b.fill(ctx, 0, t.scaled(siteMessages)) }},
		{"schedules", func() error { return b.addSchedules(ctx, queue.Schedule{Cron: leapDay}, t.scaled(siteSchedules)) }},
		{"settling", func() error { return t.on.mysql.settle(ctx) }},
	} {
		began := time.Now()
		if err := part.fill(); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
		fmt.Fprintf(os.Stderr, "set-up   %-59s %6.1f s\n", part.name, time.Since(began).Seconds())
	}
	return withDB(b.dsn, func(db *sql.DB) error {
		var runs, schedules, traces int
		err := db.QueryRowContext(ctx, "SELECT (SELECT COUNT(*) FROM mq_run), (SELECT COUNT(*) FROM mq_schedule), (SELECT COUNT(DISTINCT id) FROM mq_trace)").
			Scan(&runs, &schedules, &traces)
		if err == nil {
			fmt.Printf("The console has %d waiting messages, %d runs, %d schedules and %d traces\n", t.scaled(siteMessages), runs, schedules, traces)
		}
		return err
	})
}

func (s *site) close() (err error) {
	for _, tab := range []*tab{s.admin, s.outsider} {
		if tab != nil {
			err = errors.Join(err, tab.close())
		}
	}
	if s.node != nil {
		err = errors.Join(err, s.node.close())
	}
	return err
}
