package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plumbline/pkg/pipeline"
)

// pipelines holds what ?pipeline= may name. A name is only ever a key here, never a path.
type pipelines struct {
	live    string
	offered map[string]*offer
	unready map[string]error
	// borrowed is a runner that is not the gateway's to close.
	borrowed *pipeline.Runner
}

type offer struct {
	pipeline *pipeline.Pipeline
	// slot holds the runner, or nil before it is opened. Whoever opens it takes the nil out.
	slot chan *pipeline.Runner
}

func newPipelines(settings Settings) *pipelines {
	p := &pipelines{offered: map[string]*offer{}, unready: settings.Unready, borrowed: settings.Runner}
	if settings.Live == nil {
		return p
	}
	p.live = settings.Live.Name
	add := func(loaded *pipeline.Pipeline, runner *pipeline.Runner) {
		p.offered[loaded.Name] = &offer{pipeline: loaded, slot: make(chan *pipeline.Runner, 1)}
		p.offered[loaded.Name].slot <- runner
	}
	for _, other := range settings.Others {
		add(other, nil)
	}
	add(settings.Live, settings.Runner)
	return p
}

func (p *pipelines) runner(ctx context.Context, name string) (runner *pipeline.Runner, err error) {
	name = cmp.Or(name, p.live)
	offer, ok := p.offered[name]
	if err := p.unready[name]; !ok && err != nil {
		return nil, badParameter("pipeline", fmt.Sprintf("this server is not set up for %s: %v", name, err))
	}
	if !ok {
		names := strings.Join(slices.Sorted(maps.Keys(p.offered)), ", ")
		return nil, badParameter("pipeline", fmt.Sprintf("there is no pipeline %.60q; choose from %s", name, names))
	}
	select {
	case runner = <-offer.slot:
		defer func() { offer.slot <- runner }()
	case <-ctx.Done():
		return nil, unavailable("pipeline "+name, ctx.Err())
	}
	if runner == nil {
		if runner, err = offer.pipeline.Open(ctx); err != nil {
			return nil, unavailable("pipeline "+name, err)
		}
	}
	return runner, nil
}

// opened lists the runners that are open and not being handed out at this moment.
func (p *pipelines) opened() (runners []*pipeline.Runner) {
	for _, offer := range p.offered {
		select {
		case runner := <-offer.slot:
			offer.slot <- runner
			if runner != nil && runner != p.borrowed {
				runners = append(runners, runner)
			}
		default:
		}
	}
	return runners
}

func (p *pipelines) close() (err error) {
	for _, runner := range p.opened() {
		err = errors.Join(err, runner.Close())
	}
	return err
}
