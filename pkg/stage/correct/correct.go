// Package correct is the stage that mends an answer from its evidence, with no LLM: it swaps a wrong
// value for the source's, else drops the clause, else the sentence.
package correct

import (
	"context"
	"fmt"

	"plumbline/pkg/detector"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/pkg/stage/correct/internal/mend"
)

// method changes whenever the same spans could be mended differently.
const method = "1"

// The scopes.
const (
	// flagged mends what an earlier stage marked.
	flagged = "flagged"
	// all weighs every sentence against the evidence itself, and gives no verdict.
	all = "all"
)

// Kind is the stage "correct". With `scope: all` it takes the settings of a detector too.
func Kind(detectors *detector.Pool) pipeline.Kind {
	return pipeline.Kind{Name: "correct", Defaults: func() pipeline.Settings { return &settings{flagged, detector.Defaults(), detectors} }}
}

type settings struct {
	Scope             string `yaml:"scope"`
	detector.Settings `yaml:",inline"`

	detectors *detector.Pool
}

func (s *settings) Describe() (pipeline.Description, error) {
	d := pipeline.Description{Needs: []pipeline.Part{pipeline.Verdict}, Gives: []pipeline.Part{pipeline.Correction}, Version: method}
	switch {
	case s.Scope == all:
		version, err := s.Version()
		d.Needs, d.Version = []pipeline.Part{pipeline.Claims}, method+"+"+version
		return d, err
	case s.Scope != flagged:
		return d, fmt.Errorf("scope is %q: use %s or %s", s.Scope, flagged, all)
	case s.Settings != detector.Defaults():
		return d, fmt.Errorf("a detector's settings have no effect with scope %s: put them on the detect stage", flagged)
	}
	return d, nil
}

func (s *settings) Open(ctx context.Context) (pipeline.Stage, error) {
	if s.Scope == flagged {
		return pipeline.StageFunc(func(_ context.Context, records []*record.Record) error { return correct(records, records) }), nil
	}
	d, err := s.detectors.Open(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	return pipeline.StageFunc(func(ctx context.Context, records []*record.Record) error {
		weighed := make([]*record.Record, len(records))
		for i, r := range records {
			weighed[i] = &record.Record{Event: r.Event, Result: r.Result.Clone(), Received: r.Received}
		}
		if err := d.Check(ctx, weighed); err != nil {
			return err
		}
		return correct(records, weighed)
	}), nil
}

// correct mends each record by the spans of its counterpart in weighed.
func correct(records, weighed []*record.Record) error {
	for i, r := range records {
		edits := mend.Edits(r.Event.Response, weighed[i].Result.Claims, weighed[i].Result.Spans)
		corrected, err := record.Apply(r.Event.Response, edits)
		if err != nil {
			return err
		}
		r.Result.Corrected, r.Result.Edits = &corrected, append([]record.Edit{}, edits...)
	}
	return nil
}
