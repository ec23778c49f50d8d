package eval_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/pkg/eval"
	"plumbline/pkg/record"
)

func TestMeasuresOnAWorkedExample(t *testing.T) {
	var outcomes []eval.Outcome
	for score, hallucinated := range map[float64][]bool{0.9: {true, true, false}, 0.3: {true, false}, 0.1: {false}} {
		for _, h := range hallucinated {
			outcomes = append(outcomes, eval.Outcome{Hallucinated: h, Flagged: score > 0.5, Score: score, Scored: true})
		}
	}
	outcomes = append(outcomes, eval.Outcome{}) // An answer with no score is a pass, but no part of the calibration.
	for name, c := range map[string]struct{ got, want float64 }{
		"F1":                {eval.F1(outcomes), 2.0 / 3},
		"balanced accuracy": {eval.BalancedAccuracy(outcomes), (2.0/3 + 3.0/4) / 2},
		"AUC":               {eval.AUC(outcomes), (3.5 + 3.5 + 2.5) / 12},
		"calibration error": {eval.CalibrationError(outcomes), (0.7 + 0.4 + 0.1) / 6},
	} {
		if math.Abs(c.got-c.want) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}

func TestSpanF1CountsEachCharacterOnce(t *testing.T) {
	row := eval.Row{Event: record.Event{Response: "ééééééééé"}, Spans: []eval.Range{{Start: 0, End: 4}, {Start: 2, End: 6}}}
	outcome := eval.Judge(&row, &record.Result{Spans: []record.Span{{Start: 4, End: 8}}})
	if got := eval.SpanF1([]eval.Outcome{outcome}); got != 2*2.0/(6+4) {
		t.Errorf("span F1 is %v", got)
	}
}

func TestAnIntervalIsWiderWhenRowsShareSources(t *testing.T) {
	width := func(perSource int) float64 {
		var outcomes []eval.Outcome
		for i := range 400 {
			outcomes = append(outcomes, eval.Outcome{Source: fmt.Sprint(i / perSource), Hallucinated: true, Flagged: i/20%2 == 0})
		}
		low, high := eval.Interval(outcomes, eval.Recall)
		return high - low
	}
	// 2 × 1.96 × √(0.25/n), for 400 and for 20 independent units.
	if apart, together := width(1), width(20); math.Abs(apart-0.098) > 0.015 || math.Abs(together-0.44) > 0.07 {
		t.Errorf("widths %v and %v", apart, together)
	}
}

func write(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "labels.jsonl")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRowsWithEqualContextsShareASource(t *testing.T) {
	rows, err := eval.ReadFile(write(t, `{"response":"a","contexts":["x"],"hallucinated":"TRUE"}
{"response":"b","contexts":["x"],"hallucinated":0,"spans":null}
{"response":"c","contexts":["y"],"hallucinated":false}`))
	if err != nil || !rows[0].Hallucinated || rows[1].Hallucinated || rows[0].Source != rows[1].Source || rows[0].Source == rows[2].Source {
		t.Fatalf("%+v, %v", rows, err)
	}
	if thin := eval.Thin(rows, 1); len(thin) != 2 {
		t.Errorf("one for each source left %d rows", len(thin))
	}
}

func TestABadLabelIsNamed(t *testing.T) {
	for row, want := range map[string]string{
		`{"response":"a"}`: "line 2: hallucinated",
		`{"response":"a","hallucinated":true,"spans":[{"start":0,"end":5}]}`:  "line 2: spans[0]",
		`{"response":"a","hallucinated":false,"spans":[{"start":0,"end":1}]}`: "hallucinated is false",
	} {
		if _, err := eval.ReadFile(write(t, `{"response":"","hallucinated":false}`+"\n"+row)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", row, err, want)
		}
	}
}
