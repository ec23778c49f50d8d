package report_test

import (
	"strings"
	"testing"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/report"
)

func TestViolationsAreShownWithTheirWords(t *testing.T) {
	rec := &record.Record{Event: record.Event{Response: "The café charges $9."}, Result: record.Result{Verdict: record.Supported, Violations: []record.Violation{
		{Type: record.LowAlignment, Severity: record.SeverityMedium, End: 20, Reason: "Few words."},
		{Type: record.UnsupportedSpecific, Severity: record.SeverityHigh, Start: 17, End: 19, Reason: "No source has it."},
	}}}
	var out strings.Builder
	if err := (report.Text{Out: &out, Width: 100}).Write(rec, 1); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Far from the sources (medium)  Few words.", "Figure not in the sources (high)  “$9”  No source has it."} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %q in\n%s", want, out.String())
		}
	}
}
