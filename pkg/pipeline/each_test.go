package pipeline_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// paying spends a token on each record, and then fails as the response says.
type paying struct{}

func (*paying) Describe() (pipeline.Description, error) { return pipeline.Description{}, nil }

func (*paying) Open(context.Context) (pipeline.Stage, error) {
	return pipeline.Each(func(_ context.Context, rec *record.Record) error {
		rec.Result.AddMetric(record.InputTokens, 1)
		switch rec.Event.Response {
		case "error":
			return errors.New("broken")
		case "panic":
			panic("broken")
		}
		return nil
	}), nil
}

func TestEachRecordFailsAloneAndKeepsWhatItSpent(t *testing.T) {
	p, err := pipeline.Parse("p.yaml", []byte("stages: [pay]"), []pipeline.Kind{{Name: "pay", Defaults: func() pipeline.Settings { return &paying{} }}})
	if err != nil {
		t.Fatal(err)
	}
	runner, err := p.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	records := []*record.Record{newRecord("sound", ""), newRecord("error", ""), newRecord("panic", "")}
	_, err = runner.TryHop(t.Context(), 0, records)
	if err := errors.Join(err, runner.Run(t.Context(), records)); err != nil {
		t.Fatal(err)
	}
	var spent []float64
	var verdicts []record.Verdict
	for _, rec := range records {
		spent, verdicts = append(spent, rec.Result.Metrics[record.InputTokens]), append(verdicts, rec.Result.Verdict)
	}
	if !slices.Equal(spent, []float64{1, 2, 2}) || !slices.Equal(verdicts, []record.Verdict{record.Unverifiable, record.Error, record.Error}) {
		t.Errorf("spent %v for the verdicts %v", spent, verdicts)
	}
}
