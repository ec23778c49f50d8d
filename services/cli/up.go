package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
	"plumbline/services/gateway"
	"plumbline/services/sink"
	"plumbline/services/worker"
)

const (
	// drainGrace is how long checks and requests in flight may go on after Ctrl-C.
	drainGrace = 5 * time.Second
	// storeGrace is how long their results then have to reach the store.
	storeGrace = 2 * time.Second
)

func newUpCommand() *cobra.Command {
	var demo bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the whole system in one process",
		Long: `Up runs the HTTP API, the pipeline's workers and the sink, on an embedded NATS server and an
embedded ClickHouse unless you name your own. The first start downloads what they need.

Ctrl-C finishes the work in flight and leaves the backlog for the next start.
A second Ctrl-C ends at once. Neither loses an event.`,
		Example: `  plumbline up --demo
  plumbline up --pipeline fast --data ./data --retention 30d`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := loadConfig(cmd)
			if err != nil {
				return err
			}
			s := &system{config: cfg, stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr()}
			defer s.close()
			if err := s.open(cmd.Context()); err != nil {
				return err
			}
			return s.run(cmd.Context(), demo)
		},
	}
	cmd.Flags().BoolVar(&demo, "demo", false, "send made-up traffic through the system, and print a running summary")
	addConfigFlags(cmd)
	return cmd
}

// run serves until ctx ends. The sink stops last, so that it stores what the others drain.
func (s *system) run(ctx context.Context, demo bool) error {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	workers, err := worker.New(ctx, worker.Settings{
		Bus: s.bus, Pipeline: s.runner, Trial: s.trialCommand, Grace: drainGrace, Metrics: registry,
	})
	if err != nil {
		return err
	}
	writer := sink.New(sink.Settings{Bus: s.bus, Store: s.store, Metrics: registry})
	api := gateway.New(gateway.Settings{Bus: s.bus, Store: s.store, Live: s.runner, Others: s.builtInPipelines(), Metrics: registry})
	defer api.Close()

	group, ctx := errgroup.WithContext(ctx)
	storing, stopStoring := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStoring()
	s.front.ready(api)
	s.announce()

	go limitMemory(storing)
	group.Go(func() error { return writer.Run(storing) })
	group.Go(func() error {
		defer stopStoring()
		defer s.awaitStored(storing)
		producers, ctx := errgroup.WithContext(ctx)
		producers.Go(func() error { return workers.Run(ctx) })
		producers.Go(func() error { return s.front.serveUntil(ctx) })
		if demo {
			producers.Go(func() error { return s.runDemo(ctx, workers) })
		}
		<-ctx.Done()
		fmt.Fprintln(s.stderr, "\nFinishing the work in flight. The backlog stays on the bus. Ctrl-C again ends at once.")
		return producers.Wait()
	})
	return group.Wait()
}

// awaitStored waits a short while for the sink to catch up.
func (s *system) awaitStored(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeGrace)
	defer cancel()
	for _, topic := range []string{s.bus.Topics().Results(), s.bus.Topics().Dead()} {
		for {
			lag, err := s.bus.Lag(ctx, topic, bus.GroupSink)
			if err != nil || lag == 0 || pause.For(ctx, 20*time.Millisecond) != nil {
				break
			}
		}
	}
}

// announce prints the real addresses. It leaves out those of the user's own servers, which may hold passwords.
func (s *system) announce() {
	natsAt, storeAt := "your server", "your ClickHouse server"
	if s.nats != nil {
		natsAt = s.nats.URL()
	}
	if s.ClickHouse == "" {
		storeAt = "embedded ClickHouse in " + printable(s.Data)
	}
	hops := make([]string, len(s.runner.Hops))
	for i, hop := range s.runner.Hops {
		hops[i] = strings.Join(hop.Stages, "+")
	}
	topics := s.bus.Topics()
	fmt.Fprintf(s.stderr, `Plumbline is ready.
  Pipeline  %s: %s
  HTTP      %s
  NATS      %s (events to %s, results on %s)
  Store     %s
`, s.runner.Name, strings.Join(hops, " > "), s.front.url(), natsAt, topics.Responses(), topics.Results(), storeAt)
}
