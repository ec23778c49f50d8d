package bench

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"plumbline/internal/plainjson"
	"plumbline/pkg/pipeline"
	"plumbline/services/cli/internal/bench/internal/filter"
	"plumbline/services/cli/internal/bench/internal/row"
)

// role is what a processor adds to a row.
type role int

const (
	corrects role = iota // the corrected text
	splits               // a list of sentences or claims
	judges               // a score for factuality
	compares             // a score for likeness
	answers              // the original answer
)

// step is a processor at its place in a run. It does its work by a pipeline of the stream's stages.
type step struct {
	// number counts from 1, and place is the file and line.
	number       int
	place, class string
	role         role
	// name is a corrector's name, or else the column that the step writes.
	name string
	// text and context are the columns that it reads. context is empty if it needs none.
	text, context string
	filter        *filter.Filter
	filterSource  string
	// keepsReply makes extra_outut the judge's reply, in place of each unit's score.
	keepsReply bool

	workers int
	rps     float64
	// device is the one that the user named.
	device string

	// whole is set for a step that is given all of an event.
	whole  *whole
	stages []settings
	// preferred may ask for a GPU, and onCPU is then the same without.
	preferred, onCPU *pipeline.Pipeline

	runner *pipeline.Runner
	slots  *semaphore.Weighted
	pace   *rate.Limiter
}

// compile checks the stages. A fault in them is reported at the processor's own line.
func (s *step) compile(file string, line int, kinds []pipeline.Kind) (err error) {
	parse := func() (*pipeline.Pipeline, error) {
		source, err := plainjson.Marshal(settings{"name": "bench", "stages": s.stages})
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", s.place, s.class, err)
		}
		parsed, err := pipeline.Parse(file, append([]byte(strings.Repeat("\n", line-1)), source...), kinds)
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %s", s.place, s.class, withoutStage(strings.TrimPrefix(err.Error(), s.place+": ")))
		}
		return parsed, nil
	}
	if s.preferred, err = parse(); err != nil {
		return err
	}
	for _, stage := range s.stages {
		if device, _ := stage["device"].(string); strings.HasPrefix(device, "cuda") {
			stage["device"] = "cpu"
			s.onCPU, err = parse()
		}
	}
	return err
}

var stagePrefix = regexp.MustCompile(`^(the \w+ stage failed|cannot start the \w+ stage|sentencize|extract|detect|correct|score|generate(: models\[0\])?): `)

// withoutStage takes a stage's name off the front of its message, since a run file knows only processors.
func withoutStage(message string) string { return stagePrefix.ReplaceAllString(message, "") }

// open loads the stages, on the CPU if they cannot be had on the GPU.
func (s *step) open(ctx context.Context, warn func(string)) (err error) {
	if s.runner != nil { // The run of another model has it too.
		return nil
	}
	if s.runner, err = s.preferred.Open(ctx); err != nil && s.onCPU != nil && ctx.Err() == nil {
		if s.runner, err = s.onCPU.Open(ctx); err == nil && s.device != "" {
			warn(fmt.Sprintf("%s: %s: device %s cannot be used, so the CPU runs the model", s.place, s.class, s.device))
		}
	}
	if err != nil {
		return cmp.Or(ctx.Err(), fmt.Errorf("%s: %s: %s", s.place, s.class, withoutStage(err.Error())))
	}
	s.slots, s.pace = semaphore.NewWeighted(int64(s.workers)), rate.NewLimiter(rate.Inf, 1)
	if s.rps > 0 {
		s.pace = rate.NewLimiter(rate.Limit(s.rps), 1)
	}
	return nil
}

// identity names all that decides what the step writes. Its pace, its key and its device do not.
func (s *step) identity() string {
	parts := []string{s.class, s.name, s.text, s.context, s.filterSource, s.preferred.Revision}
	if s.whole != nil {
		parts = append(parts, s.whole.samples, strconv.FormatBool(s.whole.withoutContext))
	}
	return fmt.Sprintf("%q", parts)
}

func (s *step) reads() []string {
	columns := []string{s.text, s.context}
	if s.whole != nil {
		columns = append(columns, s.whole.samples)
	}
	columns = slices.DeleteFunc(columns, func(column string) bool { return column == "" })
	if s.filter != nil {
		columns = append(columns, s.filter.Columns...)
	}
	return columns
}

func (s *step) writes() []string {
	switch s.role {
	case corrects:
		return []string{row.Corrected, row.CorrectModel, row.ExtraOutput}
	case answers:
		return []string{row.Claim, row.Model, row.Label}
	default:
		return []string{s.name}
	}
}

// label is what messages call the step.
func (s *step) label() string {
	if s.role == splits {
		return s.class
	}
	return s.name
}
