package pipeline_test

import (
	"context"
	"fmt"
	"reflect"
	"testing"
	"time"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// marking is a stage that spends a token, and writes its version where its part of the result goes.
type marking struct {
	Version string `yaml:"version"`
	gives   pipeline.Part
}

func (m *marking) Describe() (pipeline.Description, error) {
	return pipeline.Description{Gives: []pipeline.Part{m.gives}, Version: m.Version}, nil
}

func (m *marking) Open(context.Context) (pipeline.Stage, error) { return m, nil }

func (m *marking) Process(_ context.Context, records []*record.Record) error {
	for _, rec := range records {
		rec.Result.AddMetric(record.InputTokens, 1)
		switch {
		case m.Version == "broken":
			return fmt.Errorf("it is %s", m.Version)
		case m.gives == pipeline.Claims:
			rec.Result.Claims = []record.Claim{{Text: m.Version}}
		case m.gives == pipeline.Verdict:
			rec.Result.Verdict, rec.Result.Reason = record.Hallucinated, rec.Result.Reason+m.Version
			rec.Result.Grounding = new(record.Grounding)
		default:
			rec.Result.Edits = []record.Edit{{Replacement: "mended " + m.Version}}
		}
	}
	return nil
}

func runMarking(t *testing.T, stages string, begin func(*pipeline.Runner) *record.Record) *record.Record {
	t.Helper()
	var kinds []pipeline.Kind
	for name, gives := range map[string]pipeline.Part{"cut": pipeline.Claims, "judge": pipeline.Verdict, "mend": pipeline.Correction} {
		kinds = append(kinds, pipeline.Kind{Name: name, Defaults: func() pipeline.Settings { return &marking{Version: "1", gives: gives} }})
	}
	parsed, err := pipeline.Parse("p.yaml", []byte("stages: ["+stages+"]"), kinds)
	if err != nil {
		t.Fatal(err)
	}
	runner, err := parsed.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	rec := begin(runner)
	if err := runner.Run(t.Context(), []*record.Record{rec}); err != nil {
		t.Fatal(err)
	}
	return rec
}

func TestAShadowGivesWhatItWouldAloneWhateverItReuses(t *testing.T) {
	fresh := func(*pipeline.Runner) *record.Record { return record.New(record.Event{ID: "a"}, time.Unix(1, 0)) }
	const second, unmet = "{stage: judge, version: '2'}", `{stage: judge, when: 'app == "other"'}`
	for _, c := range []struct {
		live, shadow string
		reused       int
	}{
		{"cut, judge, mend", "cut, judge, {stage: mend, version: '2'}", 2},
		{"cut, judge, mend", "cut, judge", 2},
		{"cut, judge, {stage: mend, version: broken}", "cut, judge, mend", 2},
		{"cut, judge", "cut, judge, " + second + ", mend", 2},
		{"cut, judge, " + second, "cut, judge, mend", 0},
		{"cut, judge", "cut, " + second, 0},
		{"cut, judge", "{stage: cut, version: '2'}, judge", 0},
		{"cut, judge", "cut, {stage: judge, name: other}", 0},
		{"cut, mend, judge", "cut, mend, judge", 0},
		{"cut, judge, mend, " + second, "cut, judge", 0},
		{"cut, {stage: judge, version: broken}", "cut, {stage: judge, version: broken}", 0},
		{"cut, " + unmet + ", mend", "cut, " + unmet + ", " + second, 0},
	} {
		live := runMarking(t, c.live, fresh)
		got := runMarking(t, c.shadow, func(r *pipeline.Runner) *record.Record { return r.Shadow(live) }).Result
		want := runMarking(t, c.shadow, fresh).Result
		if reused := int(got.Metrics[pipeline.ReusedMetric]); reused != c.reused || !reflect.DeepEqual(got.Stages[:reused], live.Result.Stages[:reused]) {
			t.Errorf("%+v: it reused %d stages, and has %v", c, reused, got.Stages)
		}
		delete(got.Metrics, pipeline.ReusedMetric)
		for _, result := range []*record.Result{&got, &want} {
			for i := range result.Stages {
				result.Stages[i].WaitMS, result.Stages[i].RunMS = 0, 0
			}
			if len(result.Splits) == 0 {
				result.Splits = nil
			}
		}
		if want.Role = record.RoleShadow; !reflect.DeepEqual(got, want) {
			t.Errorf("%+v:\n%+v\nand alone\n%+v", c, got, want)
		}
	}
}

func TestAShadowReusesNothingOfMixedRevisions(t *testing.T) {
	live := runMarking(t, "cut, judge", func(*pipeline.Runner) *record.Record { return record.New(record.Event{ID: "a"}, time.Now()) })
	live.Result.Revision = "old+" + live.Result.Revision
	if got := runMarking(t, "cut, judge", func(r *pipeline.Runner) *record.Record { return r.Shadow(live) }); got.Result.Metrics[pipeline.ReusedMetric] > 0 {
		t.Errorf("got %+v", got.Result)
	}
}
