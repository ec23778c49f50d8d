package gateway

import (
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
	live   *pipeline.Runner
	others map[string]*unopened
}

type unopened struct {
	pipeline *pipeline.Pipeline
	// slot holds the runner, or nil before it is opened. Whoever opens it takes the nil out.
	slot chan *pipeline.Runner
}

func newPipelines(live *pipeline.Runner, others []*pipeline.Pipeline) *pipelines {
	p := &pipelines{live: live, others: map[string]*unopened{}}
	for _, other := range others {
		if other.Name != live.Name {
			p.others[other.Name] = &unopened{pipeline: other, slot: make(chan *pipeline.Runner, 1)}
			p.others[other.Name].slot <- nil
		}
	}
	return p
}

func (p *pipelines) runner(ctx context.Context, name string) (runner *pipeline.Runner, err error) {
	if name == "" || name == p.live.Name {
		return p.live, nil
	}
	other, ok := p.others[name]
	if !ok {
		names := slices.AppendSeq([]string{p.live.Name}, maps.Keys(p.others))
		slices.Sort(names)
		return nil, badParameter("pipeline", fmt.Sprintf("there is no pipeline %.60q; choose from %s", name, strings.Join(names, ", ")))
	}
	select {
	case runner = <-other.slot:
		defer func() { other.slot <- runner }()
	case <-ctx.Done():
		return nil, unavailable("pipeline "+name, ctx.Err())
	}
	if runner == nil {
		if runner, err = other.pipeline.Open(ctx); err != nil {
			return nil, unavailable("pipeline "+name, err)
		}
	}
	return runner, nil
}

func (p *pipelines) close() (err error) {
	for _, other := range p.others {
		if runner := <-other.slot; runner != nil {
			err = errors.Join(err, runner.Close())
		}
		other.slot <- nil
	}
	return err
}
