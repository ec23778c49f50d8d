package pipeline_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// scripted is a stage that does its work and then misbehaves as the record's tag with its name says.
type scripted struct {
	Level int    `yaml:"level"`
	Mode  string `yaml:"mode"`

	name         string
	needs, gives []pipeline.Part
	work         func(*record.Record)
}

func (s *scripted) Describe() (pipeline.Description, error) {
	if s.Level < 0 {
		return pipeline.Description{}, errors.New("level must not be negative")
	}
	return pipeline.Description{Needs: s.needs, Gives: s.gives, Version: fmt.Sprint(s.Mode, s.Level)}, nil
}

var errNoModel = errors.New("no model")

func (s *scripted) Open(context.Context) (pipeline.Stage, error) {
	if s.Mode == "unopenable" {
		return nil, errNoModel
	}
	return s, nil
}

// cancelKey holds a function that a stage calls to cancel its own run.
type cancelKey struct{}

func (s *scripted) Process(ctx context.Context, records []*record.Record) error {
	for _, rec := range records {
		fault := rec.Event.Tags[s.name]
		if fault != "idle" {
			s.work(rec)
		}
		rec.Result.Metrics[s.name]++
		switch fault {
		case "error":
			return errors.New("broken")
		case "panic":
			panic("broken")
		case "hang":
			<-ctx.Done()
		case "cancel":
			ctx.Value(cancelKey{}).(context.CancelFunc)()
			return ctx.Err()
		case "nan":
			rec.Result.Score = new(math.NaN())
		case "stray":
			rec.Result.Corrected = new("not what the edits give")
		}
	}
	return nil
}

func kind(name string, needs []pipeline.Part, gives pipeline.Part, work func(*record.Record)) pipeline.Kind {
	return pipeline.Kind{Name: name, Defaults: func() pipeline.Settings {
		return &scripted{Mode: "usual", name: name, needs: needs, gives: []pipeline.Part{gives}, work: work}
	}}
}

// kinds find a response false if it starts with "false", and correct that word.
var kinds = []pipeline.Kind{
	kind("split", nil, pipeline.Claims, func(rec *record.Record) {
		rec.Result.Claims = append(rec.Result.Claims, record.Claim{End: len(rec.Event.Response), Text: rec.Event.Response})
	}),
	kind("judge", []pipeline.Part{pipeline.Claims}, pipeline.Verdict, func(rec *record.Record) {
		rec.Result.Verdict, rec.Result.Score, rec.Result.Claims[0].Label = record.Supported, new(0.1), record.LabelSupported
		if strings.HasPrefix(rec.Event.Response, "false") {
			rec.Result.Verdict, rec.Result.Score, rec.Result.Claims[0].Label = record.Hallucinated, new(0.9), record.LabelContradicted
		}
	}),
	kind("mend", []pipeline.Part{pipeline.Verdict}, pipeline.Correction, func(rec *record.Record) {
		rec.Result.Edits = append(rec.Result.Edits, record.Edit{End: len("false"), Replacement: "true"})
	}),
	kind("again", []pipeline.Part{pipeline.Correction}, pipeline.Recheck, func(rec *record.Record) {
		rec.Result.Recheck = &record.Recheck{Verdict: record.Supported}
	}),
}

func parse(t *testing.T, source string) *pipeline.Pipeline {
	t.Helper()
	p, err := pipeline.Parse("dir/My Test.yaml", []byte(source), kinds)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func open(t *testing.T, source string) *pipeline.Runner {
	t.Helper()
	runner, err := parse(t, source).Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return runner
}

// newRecord takes a fault as "stage=fault".
func newRecord(response, fault string) *record.Record {
	event := record.Event{ID: "id", Response: response, App: "shop", Contexts: []record.Context{{Text: "c", Title: "faq"}}}
	if name, value, ok := strings.Cut(fault, "="); ok {
		event.Tags = map[string]string{name: value}
	}
	return record.New(event, time.Now())
}
