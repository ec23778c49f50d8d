package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/services/internal/backlog"
)

const (
	// renewEvery is well within bus.ShadowAbsence.
	renewEvery = time.Minute
	watchEvery = time.Second
	// missesToLeave allows for a broker whose list is wrong for a moment after a restart.
	missesToLeave = 10
	// reopenEvery is the pause after a pipeline has failed to open.
	reopenEvery = time.Minute
)

// ShadowSettings is what a shadow needs.
type ShadowSettings struct {
	Bus      bus.Bus
	Pipeline *pipeline.Pipeline
	// Rate and Backlog are those of bus.Shadow. Of several replicas, the last to start decides.
	Rate    float64
	Backlog int64
	// Calm, if set, is waited for before each batch.
	Calm *backlog.Calm
	// The rest is as in Settings.
	Trial   func() *exec.Cmd
	Members int
	Grace   time.Duration
	Metrics prometheus.Registerer
	Log     *slog.Logger
}

// Shadow takes the copies of live results through all stages of a pipeline, with no topic between them.
// Any number of replicas may share a bus.
type Shadow struct {
	settings ShadowSettings
	runner   atomic.Pointer[pipeline.Runner]
	opening  atomic.Bool
	// joined is closed once the sinks have been told of the shadow.
	joined chan struct{}
}

// NewShadow neither opens nor asks anything.
func NewShadow(settings ShadowSettings) *Shadow {
	settings.Members = members(settings.Members)
	settings.Log = cmp.Or(settings.Log, slog.Default()).With("shadow", settings.Pipeline.Name)
	return &Shadow{settings: settings, joined: make(chan struct{})}
}

// Open loads the stages. Run does that too, if it has not been done.
func (s *Shadow) Open(ctx context.Context) error {
	opened := make(chan error, 1)
	s.opening.Store(true)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v", cause)
			}
			s.opening.Store(false)
			opened <- err
		}()
		runner, err := s.settings.Pipeline.Open(ctx)
		s.runner.Store(runner)
	}()
	select {
	case err := <-opened:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Joined is closed once Run has asked for copies. They wait on the bus while the stages are being opened.
func (s *Shadow) Joined() <-chan struct{} { return s.joined }

// Run works until ctx ends or the shadow is removed. It tries again whatever fails, so that it never
// ends the live services of its process.
func (s *Shadow) Run(ctx context.Context) {
	terms := bus.Shadow{Name: s.settings.Pipeline.Name, Rate: s.settings.Rate, Backlog: s.settings.Backlog}
	if !s.persist(ctx, "could not ask for copies", 5*time.Second, func() error { return s.announce(ctx, terms) }) {
		return
	}
	close(s.joined)
	ctx, leave := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() {
		defer leave()
		s.watch(ctx)
	})
	if s.runner.Load() == nil && !s.persist(ctx, "could not open a shadow, so its copies wait or are shed", reopenEvery, func() error { return s.Open(ctx) }) {
		return
	}
	s.consume(ctx)
}

// persist is false if ctx ended first.
func (s *Shadow) persist(ctx context.Context, complaint string, every time.Duration, try func() error) bool {
	for {
		err := try()
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		s.settings.Log.Error(complaint+"; trying again in "+every.String(), "error", err)
		if pause.For(ctx, every) != nil {
			return false
		}
	}
}

func (s *Shadow) announce(ctx context.Context, terms bus.Shadow) error {
	terms.Seen = time.Now().UTC()
	return s.settings.Bus.PutShadow(ctx, terms)
}

// watch keeps the shadow fed, and returns if it is removed.
func (s *Shadow) watch(ctx context.Context) {
	for misses := 0; pause.For(ctx, watchEvery) == nil; {
		shadows, err := s.settings.Bus.Shadows(ctx)
		at := slices.IndexFunc(shadows, func(listed bus.Shadow) bool { return listed.Name == s.settings.Pipeline.Name && !listed.Seen.IsZero() })
		switch {
		case err != nil: // While the bus is away, the consumers say so.
		case at < 0 && misses < missesToLeave:
			misses++
		case at < 0 || !shadows[at].Removed.IsZero():
			s.settings.Log.Warn("the shadow was removed, and stops here until the process is started again")
			return
		default:
			if misses = 0; time.Since(shadows[at].Seen) > renewEvery {
				_ = s.announce(ctx, shadows[at]) // The next round tries again.
			}
		}
	}
}

func (s *Shadow) consume(ctx context.Context) {
	b, runner := s.settings.Bus, s.runner.Load()
	terms := terms{Revision: runner.Revision, Topics: b.Topics(), MaxMessage: b.MaxMessage(), Shadow: true}
	w := &Worker{
		settings:  Settings{Trial: s.settings.Trial, Log: s.settings.Log},
		processor: newProcessor(runner, terms), trials: newTrials(s.settings.Trial, terms),
	}
	defer w.trials.close()
	if s.settings.Metrics != nil {
		labelled := prometheus.WrapRegistererWith(prometheus.Labels{"shadow": runner.Name}, s.settings.Metrics)
		if err := w.processor.metrics.register(labelled, nil); err != nil {
			s.settings.Log.Warn("could not register a shadow's metrics", "error", err)
		}
	}
	consumer := bus.Consumer{
		Bus: b, Topic: b.Topics().Copies(runner.Name), Group: bus.GroupShadow, Handle: w.handle, Wait: s.awaitTurn,
		Target: batchTarget, Grace: s.settings.Grace, Log: s.settings.Log,
	}
	var consuming sync.WaitGroup
	for range s.settings.Members {
		consuming.Go(func() {
			s.persist(ctx, "could not read a shadow's copies", 5*time.Second, func() error { return consumer.Run(ctx) })
		})
	}
	consuming.Wait()
}

// awaitTurn also waits for calls that ignored their time limit, since more of them could take every core.
func (s *Shadow) awaitTurn(ctx context.Context) {
	for s.Overdue() > 0 && pause.For(ctx, watchEvery) == nil { //nolint:revive // The condition is all there is to do.
	}
	if s.settings.Calm != nil {
		s.settings.Calm.Wait(ctx)
	}
}

// Overdue is that of the pipeline's runner.
func (s *Shadow) Overdue() time.Duration {
	if runner := s.runner.Load(); runner != nil {
		return runner.Overdue()
	}
	return 0
}

// ErrBusy is Close's error while a stage still runs or loads, and so may be using a model.
var ErrBusy = errors.New("a stage of the shadow still runs")

// Close frees the stages, once Run has returned.
func (s *Shadow) Close() error {
	if s.opening.Load() || s.Overdue() > 0 {
		return ErrBusy
	}
	if runner := s.runner.Load(); runner != nil {
		return runner.Close()
	}
	return nil
}

func (p *processor) shadowAll(ctx context.Context, copies []bus.Delivery) (messages []bus.Message, err error) {
	messages = make([]bus.Message, len(copies))
	for i, delivery := range copies {
		if messages[i], err = p.shadow(ctx, delivery); err != nil {
			return nil, err
		}
	}
	return messages, nil
}

// shadow gives a copy's result or dead letter. It runs the record alone, so that no stage's time includes
// other copies of a backlog.
func (p *processor) shadow(ctx context.Context, delivery bus.Delivery) (bus.Message, error) {
	live, err := p.decode(delivery)
	if err != nil {
		return p.bury(delivery, err.Error())
	}
	rec := p.runner.Shadow(live)
	reused := len(rec.Result.Stages)
	rec.Received = time.Now() // A detector would cut short the check of an event that has waited.
	for hop := range p.runner.Hops {
		if err := p.runHop(ctx, hop, []*record.Record{rec}); err != nil {
			return bus.Message{}, err
		}
	}
	rec.Received, rec.Detection = live.Received, nil
	p.metrics.observe(rec.Result.Stages[reused:])
	return p.handOn(job{delivery, rec}, len(p.inputs))
}
