package report

import (
	"strings"
	"testing"

	"plumbline/pkg/record"
)

func TestFactChecksShowTheirSourcesAndFailures(t *testing.T) {
	rec := &record.Record{Result: record.Result{Verdict: record.Supported, FactChecks: []record.FactCheck{
		{Claim: "It is red.", Statement: "The ferry is red.", Finding: record.FindingRefuted, Confidence: 0.9, Sources: []record.FactSource{{URL: "a.md", Excerpt: "It is\x1b blue."}}},
		{Claim: "It is old.", Finding: record.FindingFailed, Reason: "Wikipedia failed."},
	}}}
	var out strings.Builder
	if err := (Text{Out: &out, Width: 100}).Write(rec, 1); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"refuted 0.90  “The ferry is red.”", "│ It is␛ blue.  — a.md", "failed  “It is old.”  Wikipedia failed."} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
	if got := Failure(&rec.Result); got != "Wikipedia failed." {
		t.Errorf("the failure is %q", got)
	}
}
