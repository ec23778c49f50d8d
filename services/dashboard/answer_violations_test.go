package dashboard

import (
	"testing"

	"plumbline/pkg/record"
)

func TestAnswerShowsItsViolations(t *testing.T) {
	rec := checked(record.Event{ID: "x", Response: "The café charges <b>$9</b>."}, record.Supported)
	rec.Result.Violations = []record.Violation{
		{Type: record.LowAlignment, Severity: record.SeverityMedium, End: 27, Reason: "Few words."},
		{Type: record.UnsupportedSpecific, Severity: record.SeverityHigh, Start: 17, End: 26, Reason: "No source has it."},
	}
	r := newRig(t)
	r.add(rec)
	b := r.browser()
	b.Open("/results/x")
	holds(t, b.Text("#violations"), "Far from the sources", "the whole answer", "high", "Figure not in the sources", "<b>$9</b>", "No source has it.")
}
