package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/pkg/eval"
	"plumbline/pkg/record"
)

func TestEditsAreHeldAgainstSpansInCodePoints(t *testing.T) {
	row := eval.Row{Event: record.Event{Response: "ééFFFFéFFéééééé."}, Spans: []eval.Range{{Start: 2, End: 6}, {Start: 7, End: 9}}}
	var s spanShares
	// The second edit only borders on a span.
	s.add(&row, []record.Edit{{Start: 1, End: 5}, {Start: 9, End: 10, Replacement: "e"}})
	if touched, removed, kept := percent(s.touched.sources), percent(s.removed.sources), percent(s.kept.sources); touched != 50 || removed != 50 || kept != 80 {
		t.Errorf("touched %v, removed %v and kept %v", touched, removed, kept)
	}
}

func TestTheReportOnASmallFile(t *testing.T) {
	write := func(name, content string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	const row = `{"contexts": ["Returns are accepted within 30 days."], "response": "Returns are accepted within 45 days.", "hallucinated": true, ` +
		`"spans": [{"start": 28, "end": 30}], "corrected": "Returns are accepted within 30 days.", "expect": {"corrected_has": ["30 days"]}}`
	rows := write("rows.jsonl", row)
	o := options{pipeline: write("p.yaml", "stages: [sentencize, {stage: detect, model: none}, correct]"), rater: noRater, every: 1, cases: []string{rows}}
	var out strings.Builder
	if err := run(t.Context(), &out, o, []string{rows}); err != nil {
		t.Fatal(err)
	}
	const all, none = " 100.0 (100.0 to 100.0)", " 0.0 (0.0 to 0.0)"
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{
		"rows.jsonl:" + all + " of the 1 cases", "identity" + none + none + all, "sentences" + all + all + none, "corrector" + all + all + all,
		"identity 83.3 (83.3 to 83.3) -" + none, "sentences" + none + " -" + all, "corrector" + all + " -" + none,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
