// Package detecting makes a stage of a detector, for the stages that take its settings and no others.
package detecting

import (
	"context"

	"plumbline/pkg/detector"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// Work is what a stage does with its detector.
type Work func(ctx context.Context, d *detector.Detector, records []*record.Record) error

// Kind is a stage with the given name, needs and gifts, whose version is that of its detector.
func Kind(name string, parts pipeline.Description, detectors *detector.Pool, work Work) pipeline.Kind {
	return pipeline.Kind{Name: name, Defaults: func() pipeline.Settings { return &settings{detector.Defaults(), parts, detectors, work} }}
}

type settings struct {
	detector.Settings `yaml:",inline"`

	parts     pipeline.Description
	detectors *detector.Pool
	work      Work
}

func (s *settings) Describe() (d pipeline.Description, err error) {
	d = s.parts
	d.Version, err = s.Version()
	return d, err
}

func (s *settings) Open(ctx context.Context) (pipeline.Stage, error) {
	d, err := s.detectors.Open(ctx, s.Settings)
	if err != nil {
		return nil, err
	}
	return pipeline.StageFunc(func(ctx context.Context, records []*record.Record) error { return s.work(ctx, d, records) }), nil
}
