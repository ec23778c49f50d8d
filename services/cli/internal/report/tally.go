package report

import (
	"fmt"
	"strings"
	"time"

	"plumbline/pkg/record"
)

// Tally counts results. The zero Tally is ready to use.
type Tally struct {
	// Unread counts rows that were not events.
	Unread int

	verdicts                               map[record.Verdict]int
	checked, corrected, mended, unfinished int
}

// Add counts a result.
func (t *Tally) Add(result *record.Result) {
	if t.verdicts == nil {
		t.verdicts = map[record.Verdict]int{}
	}
	t.checked++
	t.verdicts[result.Verdict]++
	if len(result.Edits) > 0 {
		t.corrected++
		if result.Recheck != nil && result.Recheck.Verdict == record.Supported {
			t.mended++
		}
	}
	if result.Verdict != record.Error && Failure(result) != "" {
		t.unfinished++
	}
}

// Checked is the number of results.
func (t *Tally) Checked() int { return t.checked }

// Failed is the number of rows that could not be read or checked.
func (t *Tally) Failed() int { return t.Unread + t.verdicts[record.Error] }

func (t *Tally) rated() int { return t.verdicts[record.Hallucinated] + t.verdicts[record.Supported] }

// Rate is hallucinated ÷ (hallucinated + supported). It is not measured when there are neither.
func (t *Tally) Rate() (rate float64, measured bool) {
	if t.rated() == 0 {
		return 0, false
	}
	return float64(t.verdicts[record.Hallucinated]) / float64(t.rated()), true
}

// Summary gives the counts, the hallucination rate and the share of rows that the rate leaves out.
func (t *Tally) Summary(pipeline string, took time.Duration) string {
	var counts []string
	for _, verdict := range record.Verdicts() {
		if n := t.verdicts[verdict]; n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	if t.Unread > 0 {
		counts = append(counts, fmt.Sprintf("%d unreadable", t.Unread))
	}
	var out strings.Builder
	rows := t.checked + t.Unread
	fmt.Fprintf(&out, "%s through %s in %s: %s.\n", Count(rows, "row"), pipeline, took.Round(time.Millisecond), strings.Join(counts, ", "))
	if rate, measured := t.Rate(); measured {
		fmt.Fprintf(&out, "Hallucination rate %.1f%% (%d of %d)", 100*rate, t.verdicts[record.Hallucinated], t.rated())
	} else {
		out.WriteString("No hallucination rate")
	}
	left := rows - t.rated()
	fmt.Fprintf(&out, "; %.1f%% left out (%d of %d).\n", 100*float64(left)/float64(max(rows, 1)), left, rows)
	if t.corrected > 0 {
		fmt.Fprintf(&out, "Corrected %s; a recheck found %d supported.\n", Count(t.corrected, "answer"), t.mended)
	}
	if t.unfinished > 0 {
		fmt.Fprintf(&out, "Correcting, rechecking or scoring failed for %s.\n", Count(t.unfinished, "answer"))
	}
	return out.String()
}
