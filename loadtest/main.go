// Loadtest measures "plumbline up" from outside: time to ready, memory, latency at low load and
// throughput, for one pipeline beside passthrough. It starts its own processes, on loopback.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"
)

type options struct {
	binary, pipeline, file string
	probes, events         int
	timeout                time.Duration
}

func main() {
	var o options
	flag.StringVar(&o.binary, "binary", "./plumbline", "the program to measure")
	flag.StringVar(&o.pipeline, "pipeline", "fast", "the pipeline to measure beside passthrough")
	flag.StringVar(&o.file, "file", "", "take events from this file, over and over, instead of making them up")
	flag.IntVar(&o.probes, "probes", 21, "events sent one at a time, for latency")
	flag.IntVar(&o.events, "events", 10_000, "events sent at once, for throughput and memory")
	flag.DurationVar(&o.timeout, "timeout", 30*time.Minute, "limit on the whole run")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "loadtest:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	if o.probes < 1 || o.events < 1 {
		return fmt.Errorf("-probes and -events must be at least 1, not %d and %d", o.probes, o.events)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()

	events, err := encodeEvents(o.file, o.probes+o.events)
	if err != nil {
		return err
	}
	var columns [2]figures
	for i, pipeline := range []string{o.pipeline, "passthrough"} {
		fmt.Fprintf(os.Stderr, "Measuring %s\n", pipeline)
		if columns[i], err = measure(ctx, o.binary, pipeline, events[:o.probes], events[o.probes:]); err != nil {
			return fmt.Errorf("%s: %w", pipeline, err)
		}
	}
	return report(os.Stdout, o, columns[0], columns[1])
}

func report(out io.Writer, o options, named, ceiling figures) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	row := func(name, format string, a, b float64) {
		fmt.Fprintf(table, "%s\t"+format+"\t"+format+"\n", name, a, b)
	}
	fmt.Fprintf(table, "%s/%s, %d cores\t%s\tpassthrough\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), o.pipeline)
	row("time to ready", "%.2f s", named.ready.Seconds(), ceiling.ready.Seconds())
	row("peak memory at ready", "%.0f MB", named.readyMB, ceiling.readyMB)
	row("peak memory under load", "%.0f MB", named.peakMB, ceiling.peakMB)
	row(fmt.Sprintf("publish to results topic, median of %d", o.probes), "%.1f ms", 1000*named.latency.Seconds(), 1000*ceiling.latency.Seconds())
	row("publish to queryable, median", "%.2f s", named.queryable.Seconds(), ceiling.queryable.Seconds())
	row("publish to queryable, longest", "%.2f s", named.slowestQueryable.Seconds(), ceiling.slowestQueryable.Seconds())
	row(fmt.Sprintf("gateway to stored, %d events", o.events), "%.1f/s", named.throughput, ceiling.throughput)
	row("share of passthrough", "%.2f", named.throughput/ceiling.throughput, 1)
	return table.Flush()
}
