// Package recheck is the stage that checks the corrected text as detect checked the original.
package recheck

import (
	"context"

	"plumbline/pkg/detector"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/pkg/stage/sentencize"
)

// Kind is the stage "recheck". Its settings are those of a detector.
func Kind(detectors *detector.Pool) pipeline.Kind {
	return pipeline.Kind{Name: "recheck", Defaults: func() pipeline.Settings { return &settings{detector.Defaults(), detectors} }}
}

type settings struct {
	detector.Settings `yaml:",inline"`

	detectors *detector.Pool
}

func (s *settings) Describe() (pipeline.Description, error) {
	version, err := s.Version()
	return pipeline.Description{
		Needs: []pipeline.Part{pipeline.Verdict, pipeline.Correction}, Gives: []pipeline.Part{pipeline.Recheck}, Version: version,
	}, err
}

func (s *settings) Open(ctx context.Context) (pipeline.Stage, error) {
	d, err := s.detectors.Open(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	return pipeline.StageFunc(func(ctx context.Context, records []*record.Record) error {
		return d.Recheck(ctx, records, sentencize.Claims)
	}), nil
}
