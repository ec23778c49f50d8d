package cli

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"plumbline/internal/amount"
	"plumbline/pkg/pipeline"
	"plumbline/services/internal/backlog"
	"plumbline/services/sink"
	"plumbline/services/worker"
)

const (
	// noPipeline is the value of --pipeline for a worker that runs shadows alone.
	noPipeline = "none"
	// joinWait is the longest that live work waits at the start for the broker to make the shadows' topics.
	joinWait = 5 * time.Second
	// shadowGrace is short, because a copy that is cut off stays on the bus and nobody waits for it.
	shadowGrace = time.Second
)

// shadowChoice is one value of --shadow.
type shadowChoice struct {
	// source is a built-in pipeline's name, or a path.
	source string
	rate   float64
}

// rated leaves alone a path such as team@2/new.yaml.
var rated = regexp.MustCompile(`^(.*)@([^@/]*)$`)

// addShadow reads PIPELINE or PIPELINE@SHARE.
func (c *config) addShadow(value string) (err error) {
	choice := shadowChoice{source: strings.TrimSpace(value), rate: 1}
	if parts := rated.FindStringSubmatch(choice.source); parts != nil && !strings.HasSuffix(parts[2], ".yaml") && !strings.HasSuffix(parts[2], ".yml") {
		choice.source = strings.TrimSpace(parts[1])
		if choice.rate, err = amount.Share(parts[2]); err != nil {
			return fmt.Errorf("%q: after the @, %w", value, err)
		}
	}
	if choice.source == "" {
		return fmt.Errorf("%q names no pipeline; expected a name or a file, such as fast or new.yaml@10%%", value)
	}
	c.Shadows = append(c.Shadows, choice)
	return nil
}

func (c *config) setShadowBacklog(value string) (err error) {
	const most = 100_000_000
	if c.ShadowBacklog, err = strconv.ParseInt(value, 10, 64); err != nil || c.ShadowBacklog < 1 || c.ShadowBacklog > most {
		return fmt.Errorf("%q is not a whole number from 1 to %d", value, most)
	}
	return nil
}

// shadow is a shadow that this process runs. Its worker is nil until the bus is open.
type shadow struct {
	shadowChoice
	pipeline *pipeline.Pipeline
	worker   *worker.Shadow
}

// shadowsAlone reports whether a worker leaves the live pipeline to others. One that is started with a
// shadow and knows of no pipeline must not run the default beside live workers that run another.
func (s *system) shadowsAlone() bool {
	return s.runs == workerService && (s.Pipeline == noPipeline || s.Pipeline == "" && s.shadowsGiven && len(s.stages) == 0)
}

// loadShadows gives each shadow stages of its own. It shares the models' weights with the live pipeline,
// but not the slots, token budget or caches of its clients, which it could use up or profit from.
func (s *system) loadShadows() error {
	switch {
	case s.shadowsAlone() && len(s.Shadows) == 0:
		return errors.New("with --pipeline none, the worker needs a --shadow to run")
	case s.shadowsAlone() && len(s.stages) > 0:
		return errors.New("--stage chooses among the live pipeline's stages, and --pipeline none has none")
	}
	for _, choice := range s.Shadows {
		loaded, err := s.tuning.loadPipeline(choice.source, s.tuning.stageKinds(s.models))
		if err != nil {
			return fmt.Errorf("shadow: %w", err)
		}
		if slices.ContainsFunc(s.shadows, func(other *shadow) bool { return other.pipeline.Name == loaded.Name }) {
			return fmt.Errorf(`two shadows are named %s; give one of them another "name" in its file`, loaded.Name)
		}
		s.shadows = append(s.shadows, &shadow{shadowChoice: choice, pipeline: loaded})
	}
	return nil
}

// startShadows returns once the sinks know of the shadows, so that they miss no result, and the task
// that waits for their end. Beside live work, their stages open in the background and give way to it.
func (s *system) startShadows(ctx context.Context, live *worker.Worker) (task, error) {
	settings := worker.ShadowSettings{Bus: s.bus, Backlog: s.ShadowBacklog, Members: s.Concurrency, Grace: drainGrace, Metrics: s.monitor.Registry}
	if live != nil {
		settings.Grace = shadowGrace
		settings.Calm = &backlog.Calm{Bus: s.bus, Limits: []backlog.Limit{live.LowLag(), sink.LowLag(s.bus.Topics())}, Busy: s.front.checking}
	}
	for _, one := range s.shadows {
		settings.Pipeline, settings.Rate = one.pipeline, one.rate
		settings.Trial = func() *exec.Cmd { return s.trialOf(one.source) }
		if one.worker = worker.NewShadow(settings); live != nil {
			continue
		}
		if err := one.worker.Open(ctx); err != nil {
			return nil, fmt.Errorf("shadow %s: %w", one.pipeline.Name, err)
		}
	}
	running, stop := context.WithCancel(ctx)
	var shadows sync.WaitGroup
	s.stopShadows = func() {
		stop()
		shadows.Wait()
	}
	for _, one := range s.shadows {
		shadows.Go(func() { one.worker.Run(running) })
	}
	joining, cancel := context.WithTimeout(ctx, joinWait)
	defer cancel()
	if live == nil {
		joining = ctx
	}
	for _, one := range s.shadows {
		select {
		case <-one.worker.Joined():
		case <-joining.Done():
		}
	}
	return func(ctx context.Context) error {
		<-ctx.Done()
		s.stopShadows()
		return nil
	}, nil
}

// closeShadows fails with worker.ErrBusy if one may still be using a model.
func (s *system) closeShadows() (err error) {
	for _, one := range s.shadows {
		if one.worker != nil {
			err = errors.Join(err, one.worker.Close())
		}
	}
	return err
}

func (one *shadow) describe() string {
	return fmt.Sprintf("%s, on %s of the live results", describePipeline(one.pipeline, nil), percentOf(one.rate))
}

func percentOf(share float64) string { return strconv.FormatFloat(100*share, 'g', 6, 64) + "%" }
