package worker

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
	"plumbline/services/internal/backlog"
)

const (
	// defaultAbandoned is longer than a dead member's lease and a rebalance.
	defaultAbandoned = 30 * time.Second
	// sweepsPerWait is how often the topics are looked at in the time that makes one abandoned.
	sweepsPerWait  = 6
	leastSweepWait = 200 * time.Millisecond
)

// sweeper drains the stage topics that another live pipeline has left behind. It leaves a topic alone
// while anyone works it off, as the old replicas do in a rolling change, and lets go of it once it is empty.
// A topic with no group of live workers, such as a shadow's, is never its business.
type sweeper struct {
	*Worker
	leftovers map[string]*leftover
	draining  sync.WaitGroup
}

type leftover struct {
	standstill backlog.Standstill
	// stop is set while the topic is being drained.
	stop context.CancelFunc
}

func (w *Worker) sweep(ctx context.Context) {
	s := sweeper{Worker: w, leftovers: map[string]*leftover{}}
	defer s.draining.Wait()
	for ctx.Err() == nil {
		// While the bus is away, the worker's consumers say so.
		topics, _ := w.settings.Bus.StageTopics(ctx)
		for _, topic := range topics {
			// The input of an installation whose prefix is ours and one more word looks like a stage's.
			if !slices.Contains(w.processor.inputs, topic) && !strings.HasSuffix(topic, ".responses") {
				s.visit(ctx, topic)
			}
		}
		wait := max(w.settings.Abandoned/sweepsPerWait, leastSweepWait)
		if w.settings.Alone {
			wait = defaultAbandoned // No topic can be left behind while this worker runs.
		}
		_ = pause.For(ctx, wait)
	}
}

func (s *sweeper) visit(ctx context.Context, topic string) {
	if s.leftovers[topic] == nil {
		s.leftovers[topic] = new(leftover)
	}
	l, reading := s.leftovers[topic], backlog.Read(ctx, s.settings.Bus, topic, bus.GroupWorker)
	abandoned := l.standstill.Observe(reading) >= s.settings.Abandoned || s.settings.Alone
	switch {
	case l.stop != nil && (reading.Err != nil || reading.Lag == 0):
		l.stop()
		l.stop = nil
	case l.stop == nil && reading.Err == nil && reading.Lag > 0 && abandoned:
		s.settings.Log.Info("starting again what another pipeline left behind", "topic", topic, "records", reading.Lag)
		ctx, l.stop = context.WithCancel(ctx)
		for range s.settings.Members {
			s.draining.Go(func() { s.drain(ctx, topic) })
		}
	}
}

func (s *sweeper) drain(ctx context.Context, topic string) {
	for s.consumer(topic).Run(ctx) != nil && pause.For(ctx, time.Second) == nil { //nolint:revive // Run fails only to join, which is tried again.
	}
}
