// Command bench measures Millrace beside its peers, on one private MySQL server with fsync and the
// binary log on, and on a private RabbitMQ and PostgreSQL. See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/pprof"
	"syscall"
)

type options struct {
	cases, peers, out, chart, from, profile, installer string
	rounds                                             int
	scale                                              float64
}

func main() {
	var o options
	flag.StringVar(&o.cases, "cases", "", "cases or groups of them to run, with commas between (default all)")
	flag.StringVar(&o.peers, "peers", "", "peers to run beside Millrace, with commas between, or none (default all)")
	flag.StringVar(&o.out, "out", "", "file for the medians, as JSON")
	flag.StringVar(&o.chart, "chart", "", "file for a chart of throughput beside the peers, as SVG")
	flag.StringVar(&o.from, "from", "", "an earlier -out file to draw the -chart from, measuring nothing")
	flag.StringVar(&o.profile, "cpuprofile", "", "file for a CPU profile of this process")
	flag.StringVar(&o.installer, "installer", "", "the path of scripts/ensure-peer.sh, to run if a peer's server is needed and missing")
	flag.IntVar(&o.rounds, "rounds", 0, "rounds to take the median of (default 5, and fewer for the slowest cases)")
	flag.Float64Var(&o.scale, "scale", 1, "the fraction of each case's messages to use, for a smoke test")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	var err error
	switch {
	case flag.Arg(0) == workerArgument:
		err = runWorker(ctx)
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q: name cases with -cases", flag.Arg(0))
	case o.from != "":
		err = redraw(o.from, o.chart)
	default:
		err = run(ctx, o)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, o options) (err error) {
	p, err := newPlan(o)
	if err != nil {
		return err
	}
	on, err := startServers(ctx, p.hosts(), o.installer)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, on.stop()) }()
	if o.profile != "" {
		file, err := os.Create(o.profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	fmt.Println(on.describe())
	if o.scale < 1 {
		fmt.Printf("A smoke test, with %g of the messages\n", o.scale)
	}
	var all results
	for _, g := range p.groups {
		// Each group is printed and saved as it ends, so that a later failure loses nothing.
		measured, failures := p.measure(ctx, on, g)
		if err = errors.Join(err, failures); len(measured) > 0 {
			all = append(all, measured...)
			err = errors.Join(err, measured.print(os.Stdout), save(all.medians(), o))
		}
	}
	return errors.Join(err, ctx.Err())
}

func save(medians []median, o options) (err error) {
	if o.out != "" {
		err = writeMedians(o.out, medians)
	}
	if panels := panelsOf(medians); o.chart != "" && len(panels) > 0 {
		err = errors.Join(err, os.WriteFile(o.chart, drawChart(panels), 0o644))
	}
	return err
}

func redraw(from, chart string) error {
	if chart == "" {
		return errors.New("-from needs a -chart to draw")
	}
	medians, err := readMedians(from)
	if err != nil {
		return err
	}
	if len(panelsOf(medians)) == 0 {
		return fmt.Errorf("%s has no throughput of a peer to draw", from)
	}
	return save(medians, options{chart: chart})
}
