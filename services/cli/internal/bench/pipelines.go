package bench

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/tidwall/gjson"

	"plumbline/internal/plainjson"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/services/cli/internal/bench/internal/row"
)

// This file has the processors that run a whole pipeline of the stream: Pipeline and PipelineCorrector.

// whole is what such a step needs besides its stages.
type whole struct {
	// source is a built-in name or a path. It is empty where the run file lists the stages.
	source string
	// samples is the column of other answers.
	samples        string
	withoutContext bool
}

func pipelineStages(s *step, p *parameters) (stages []settings) {
	s.whole = &whole{source: p.text("pipeline", ""), samples: p.text("samples_column", ""), withoutContext: p.flag("without_context")}
	s.workers = cmp.Or(s.workers, max(remoteWorkers, runtime.GOMAXPROCS(0)))
	list, _ := p.take("stages").([]any)
	for _, item := range list {
		stage, ok := item.(map[string]any)
		if !ok {
			stage = settings{"stage": item}
		}
		stages = append(stages, stage)
	}
	if (s.whole.source == "") == (len(stages) == 0) {
		p.refuse("set either pipeline, to a YAML file or one of %s, or stages, to a list", strings.Join(pipeline.BuiltIn(), ", "))
	}
	return stages
}

// load checks a whole pipeline, which then names the step unless the user did.
func (s *step) load(file string, line int, kinds []pipeline.Kind) (err error) {
	if s.whole.source == "" {
		if err := s.compile(file, line, kinds); err != nil {
			return err
		}
		s.name = cmp.Or(s.name, s.class)
	} else if s.preferred, err = pipeline.Load(s.whole.source, kinds); err != nil {
		return fmt.Errorf("%s: %s: %w", s.place, s.class, err)
	}
	if s.role == corrects && !s.preferred.Gives(pipeline.Correction) {
		return fmt.Errorf("%s: %s: the pipeline has no correct stage; to score with it, use the processor Pipeline", s.place, s.class)
	}
	s.name = cmp.Or(s.name, s.preferred.Name)
	return nil
}

// complete gives an event the rest of the row, which HCMBench's processors never see.
func (w *whole) complete(event *record.Event, r *row.Row) error {
	fields := row.Of("response", "", "samples", asSamples(nested(r.Get(cmp.Or(w.samples, "samples")))), "media", nested(r.Get("media")))
	if tags := nested(r.Get("tags")); tags.IsObject() { // Any other kind is the user's own column.
		fields.Set("tags", tags)
	}
	rest, err := record.DecodeEvent(fields.Line())
	prompt := func(column string) string {
		return cmp.Or(r.Get(column).String(), r.Get("metadata").Get(column).String())
	}
	event.Question, event.System = cmp.Or(event.Question, prompt("user_request")), cmp.Or(event.System, prompt("system_instruction"))
	event.Samples, event.Media, event.Tags, event.Model = rest.Samples, rest.Media, rest.Tags, r.Get(row.Model).String()
	if w.withoutContext {
		event.Contexts = nil
	}
	return err
}

// asSamples turns an object, which has a text or a list of them for each model, into an event's list.
func asSamples(value gjson.Result) any {
	if !value.IsObject() {
		return value
	}
	var samples []*row.Row
	for model, texts := range value.ForEach {
		if !texts.IsArray() {
			texts = gjson.Parse("[" + texts.Raw + "]")
		}
		for _, text := range texts.Array() {
			samples = append(samples, row.Of("model", model.Str, "text", text))
		}
	}
	return samples
}

// nested reads the JSON in a table's cell.
func nested(value gjson.Result) gjson.Result {
	if value.Type == gjson.String && (strings.TrimSpace(value.Str) == "" || gjson.Valid(value.Str)) {
		return gjson.Parse(value.Str)
	}
	return value
}

// setResult keeps the whole result beside its score, also where the check failed. An answer that could not be verified
// has no score, but is no failure: another run would say the same.
func (s *step) setResult(r *row.Row, result *record.Result) error {
	data, err := plainjson.Marshal(result)
	if err != nil {
		return err
	}
	all, kept := gjson.ParseBytes(data), &row.Row{}
	for name, value := range all.ForEach {
		if name.Str != "time" && name.Str != "role" && name.Str != "stages" { // So that two runs write the same.
			kept.Set(name.Str, value)
		}
	}
	column := score{Score: support(result), Extra: kept}
	if result.Verdict == record.Error {
		column.Error, err = result.Reason, written{errors.New(result.Reason)}
	}
	r.Set(s.name, column)
	return err
}

// written is a failure that the step's column already tells of.
type written struct{ error }
