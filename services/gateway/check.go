package gateway

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"plumbline/pkg/input"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// check runs a pipeline in this process, and hands the result to the sink like any other.
func (g *Gateway) check(w http.ResponseWriter, r *http.Request) error {
	var rec *record.Record
	err := g.limits.readEvents(w, r, func(row input.Row) error {
		if rec != nil {
			return refuse(http.StatusBadRequest, "row %d (line %d): /v1/check takes one event; send several to /v1/events", row.Number, row.Line)
		}
		rec = record.New(row.Event, time.Now().UTC())
		return nil
	})
	if err != nil {
		return err
	}
	runner, err := g.pipelines.runner(r.Context(), r.URL.Query().Get("pipeline"))
	if err != nil {
		return err
	}
	if err := runner.Run(r.Context(), []*record.Record{rec}); err != nil {
		return unavailable("pipeline", err)
	}
	message, err := g.bus.Topics().Result(rec)
	if err != nil {
		return err
	}
	if err := g.bus.Publish(r.Context(), message); err != nil {
		failure := unpublished(err)
		failure.IDs = []string{rec.Event.ID}
		return failure
	}
	g.unstoredCheck.Store(new(time.Now()))
	writeJSON(w, http.StatusOK, &rec.Result)
	return nil
}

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
