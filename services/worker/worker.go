// Package worker runs a pipeline on the bus, with one consumer group for each hop.
package worker

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"plumbline/pkg/bus"
	"plumbline/pkg/pipeline"
)

// batchTarget is long enough to spread the cost of a round trip to the broker, and short enough
// that a slow stage passes on each record as soon as it is done.
const batchTarget = 250 * time.Millisecond

// Settings is what a worker needs.
type Settings struct {
	Bus bus.Bus
	// Pipeline must have all its hops open.
	Pipeline *pipeline.Runner
	// Trial makes the command for a process that calls ServeTrial with the same pipeline. Messages
	// that were in flight during several deaths are handled there, to find the one that kills.
	// Without it, no message is ever blamed.
	Trial func() *exec.Cmd
	// Members is how many batches each hop works on at a time. The default is the number of cores,
	// at least 2 so that one huge answer does not hold up the rest, and at most 8.
	Members int
	// Grace is how long work in flight may go on once Run's context has ended. The default is 5 s.
	Grace time.Duration
	// Metrics, if set, gets the worker's metrics.
	Metrics prometheus.Registerer
	// Log defaults to slog.Default.
	Log *slog.Logger
}

// Worker takes events from the responses topic to the results topic or the dead topic.
type Worker struct {
	settings  Settings
	processor *processor
	trials    *trials
	// leftovers are the stage topics of other pipelines. What waits there is started again.
	leftovers []string
}

// New creates the pipeline's topics and returns a worker that is not yet running.
func New(ctx context.Context, settings Settings) (*Worker, error) {
	settings.Members = cmp.Or(settings.Members, min(max(runtime.GOMAXPROCS(0), 2), 8))
	settings.Log = cmp.Or(settings.Log, slog.Default())
	b := settings.Bus
	terms := terms{Revision: settings.Pipeline.Revision, Topics: b.Topics(), MaxMessage: b.MaxMessage()}
	w := &Worker{
		settings:  settings,
		processor: newProcessor(settings.Pipeline, terms),
		trials:    newTrials(settings.Trial, terms),
	}
	for _, topic := range w.processor.inputs {
		if err := b.Declare(ctx, topic, bus.GroupWorker); err != nil {
			return nil, err
		}
	}
	topics, err := b.StageTopics(ctx)
	if err != nil {
		return nil, err
	}
	w.leftovers = slices.DeleteFunc(topics, func(topic string) bool { return slices.Contains(w.processor.inputs, topic) })
	if settings.Metrics != nil {
		if err := w.register(settings.Metrics); err != nil {
			return nil, fmt.Errorf("register the worker's metrics: %w", err)
		}
	}
	return w, nil
}

// Run works until ctx ends, finishes the batches in flight and returns nil. The backlog stays on
// the bus. It fails only if it cannot join a consumer group.
func (w *Worker) Run(ctx context.Context) error {
	defer w.trials.close()
	group, ctx := errgroup.WithContext(ctx)
	for _, topic := range slices.Concat(slices.Repeat(w.processor.inputs, w.settings.Members), w.leftovers) {
		consumer := bus.Consumer{
			Bus: w.settings.Bus, Topic: topic, Group: bus.GroupWorker, Handle: w.handle,
			Target: batchTarget, Grace: w.settings.Grace, Log: w.settings.Log,
		}
		group.Go(func() error { return consumer.Run(ctx) })
	}
	return group.Wait()
}

// Backlog counts the messages that wait for a hop of the pipeline or are in one.
func (w *Worker) Backlog(ctx context.Context) (total int64, err error) {
	for _, topic := range w.processor.inputs {
		lag, err := w.settings.Bus.Lag(ctx, topic, bus.GroupWorker)
		if err != nil {
			return 0, err
		}
		total += lag
	}
	return total, nil
}

// handle gives one message for each delivery.
func (w *Worker) handle(ctx context.Context, batch []bus.Delivery) ([]bus.Message, error) {
	var output []bus.Message
	var trusted []bus.Delivery
	for _, delivery := range batch {
		if delivery.Attempt <= trustedAttempts || w.settings.Trial == nil {
			trusted = append(trusted, delivery)
			continue
		}
		messages, err := w.handleSuspect(ctx, delivery)
		if err != nil {
			return nil, err
		}
		output = append(output, messages...)
	}
	messages, err := w.processor.process(ctx, trusted)
	return append(output, messages...), err
}

func (w *Worker) handleSuspect(ctx context.Context, delivery bus.Delivery) ([]bus.Message, error) {
	messages, death, err := w.trials.run(ctx, delivery)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		w.settings.Log.Warn("could not try a redelivered message in a process of its own; handling it here", "error", err)
		return w.processor.process(ctx, []bus.Delivery{delivery})
	case death != "":
		w.settings.Log.Warn("a message kills its worker, and becomes a dead letter", "topic", delivery.Topic, "death", death)
		letter, err := w.processor.bury(delivery, "the message kills its worker: "+death)
		return []bus.Message{letter}, err
	}
	return messages, nil
}
