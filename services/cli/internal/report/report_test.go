package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/report"
)

func flagged() *record.Record {
	rec := record.New(record.Event{
		ID: "r-1", Question: "How long?", Response: "🧥 You can return it within 45 days.\r\nWe pay the postage.",
		Contexts: []record.Context{{Title: "Returns", Text: "Café rules. Returns are accepted within 30 days."}},
	}, time.Now())
	result := &rec.Result
	result.Verdict, result.Score, result.Risk, result.Coverage = record.Hallucinated, new(0.97), record.RiskHigh, 1
	result.Spans = []record.Span{{
		Start: 27, End: 34, Text: "45 days", Kind: record.LabelContradicted, Reason: "The source says 30 days.",
		Evidence: []record.Evidence{{Start: 12, End: 48}},
	}}
	result.Edits = []record.Edit{{Start: 27, End: 29, Replacement: "30"}}
	result.Recheck = &record.Recheck{Verdict: record.Supported}
	return rec
}

func show(t *testing.T, rec *record.Record, colour bool) string {
	t.Helper()
	var out strings.Builder
	if err := (report.Text{Out: &out, Width: 56, Colour: colour}).Write(rec, 3); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	const want = `✗ hallucinated  r-1  line 3 · score 0.97 · high risk
  Question     How long?
  Answer       🧥 You can return it within [[45 days]].
               We pay the postage.
  Contradicted “45 days”  The source says 30 days.
               │ Returns are accepted within 30 days.  —
               │ contexts[0], Returns
  Corrected    🧥 You can return it within [[30]] days.
               We pay the postage.
  Recheck      supported

`
	if got := show(t, flagged(), false); got != want {
		t.Errorf("got\n%s", got)
	}
	if got := show(t, flagged(), true); !strings.Contains(got, "within \x1b[1;4;31m45 days\x1b[0m.") {
		t.Errorf("got %q", got)
	}
}

func TestScoresAndTheirFailuresShow(t *testing.T) {
	rec := flagged()
	rec.Result.AddJudgement(record.Judgement{Name: "hhem", Score: new(0.25)})
	rec.Result.AddJudgement(record.Judgement{Name: "axcel", Error: "no reply"})
	const want = "  Recheck      supported\n  Score        hhem 0.25\n  Not scored   axcel  no reply\n\n"
	if got := show(t, rec, false); !strings.HasSuffix(got, want) || report.Failure(&rec.Result) != "no reply" {
		t.Errorf("got %q and\n%s", report.Failure(&rec.Result), got)
	}
}

func TestUsersTextCannotSteerTheTerminal(t *testing.T) {
	const controls = "\x1b\a\r\b\u009b\u202e"
	rec := flagged()
	for _, text := range []*string{
		&rec.Result.ID, &rec.Event.Question, &rec.Event.Response, &rec.Event.Contexts[0].Title, &rec.Event.Contexts[0].Text,
		&rec.Result.Reason, &rec.Result.Spans[0].Text, &rec.Result.Spans[0].Reason, &rec.Result.Edits[0].Replacement,
	} {
		*text = strings.Repeat(controls, 3) + *text
	}
	var line strings.Builder
	if err := (report.JSON{Out: &line}).Write(rec, 1); err != nil {
		t.Fatal(err)
	}
	if got := show(t, rec, false) + line.String(); strings.ContainsAny(got, controls) {
		t.Errorf("got %q", got)
	}
	var result record.Result
	if err := json.Unmarshal([]byte(line.String()), &result); err != nil || result.ID != rec.Result.ID {
		t.Errorf("the JSON gives the id %q, %v", result.ID, err)
	}
}

func TestSummary(t *testing.T) {
	tally := report.Tally{Unread: 1}
	tally.Add(&flagged().Result)
	for _, verdict := range []record.Verdict{record.Supported, record.Supported, record.Supported, record.Abstained, record.NoClaims, record.Error} {
		tally.Add(&record.Result{Verdict: verdict})
	}
	const want = `8 rows through fast in 1.5s: 3 supported, 1 hallucinated, 1 abstained, 1 no_claims, 1 error, 1 unreadable.
Hallucination rate 25.0% (1 of 4); 50.0% left out (4 of 8).
Corrected 1 answer; a recheck found 1 supported.
`
	if got := tally.Summary("fast", 1500*time.Millisecond); got != want || tally.Failed() != 2 {
		t.Errorf("got %d failed and\n%s", tally.Failed(), got)
	}
}
