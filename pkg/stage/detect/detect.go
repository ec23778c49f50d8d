// Package detect is the stage that checks each claim against the event's evidence and gives the verdict.
package detect

import (
	"context"

	"plumbline/pkg/detector"
	"plumbline/pkg/pipeline"
)

// Kind is the stage "detect". Its settings are those of a detector.
func Kind(detectors *detector.Pool) pipeline.Kind {
	return pipeline.Kind{Name: "detect", Defaults: func() pipeline.Settings { return &settings{detector.Defaults(), detectors} }}
}

type settings struct {
	detector.Settings `yaml:",inline"`

	detectors *detector.Pool
}

func (s *settings) Describe() (pipeline.Description, error) {
	version, err := s.Version()
	return pipeline.Description{Needs: []pipeline.Part{pipeline.Claims}, Gives: []pipeline.Part{pipeline.Verdict}, Version: version}, err
}

func (s *settings) Open(ctx context.Context) (pipeline.Stage, error) {
	d, err := s.detectors.Open(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	return pipeline.StageFunc(d.Check), nil
}
