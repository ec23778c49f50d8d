package rank

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// String sets the report out for a terminal.
func (r *Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Questions: %d. Reference: %s. A score is the mean of a model's %s; lower is better. Intervals are 95%%.\n", r.Questions, r.Reference, r.Pooled)
	for _, m := range r.Measures {
		table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintf(table, "\n%s\nRANK\tMODEL\tSCORE\tREFERENCE\tANSWERS\tFAILED\tLEFT OUT\n", m.Name)
		for _, s := range m.Models {
			reference := "-"
			if s.Reference != nil {
				reference = fmt.Sprintf("%.3f", *s.Reference)
			}
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t%d\t%d\t%d\n", s.Rank, strings.Join(strings.Fields(s.Model), " "), s.Score, reference, s.Score.N, s.Failed, s.LeftOut)
		}
		_ = table.Flush() // A builder takes all.
		fmt.Fprintf(&text, "System Spearman   %s\nDocument Pearson  %s\n", correlation(m.SystemSpearman, "models"), correlation(m.DocumentPearson, "answers"))
	}
	notes := r.Notes
	if r.MissingSamples+r.FailedJudgements > 0 {
		notes = append(slices.Clone(notes), fmt.Sprintf("Missing samples: %d. Failed judgements: %d. Each counts against its answer.", r.MissingSamples, r.FailedJudgements))
	}
	if len(r.SelfCheck) > 1 {
		var scores []string
		for _, model := range slices.Sorted(maps.Keys(r.SelfCheck)) {
			scores = append(scores, fmt.Sprintf("%q: %v", model, r.SelfCheck[model]))
		}
		notes = append(slices.Clone(notes), fmt.Sprintf("For a crosscheck stage:  weights: {self_check: {%s}}", strings.Join(scores, ", ")))
	}
	if len(notes) > 0 {
		fmt.Fprintf(&text, "\n%s\n", strings.Join(notes, "\n"))
	}
	return text.String()
}

func (f Figure) String() string { return fmt.Sprintf("%.3f (%.3f to %.3f)", f.Value, f.Low, f.High) }

func correlation(f *Figure, units string) string {
	if f == nil {
		return fmt.Sprintf("none: it needs 3 %s with a reference, and scores that differ", units)
	}
	return fmt.Sprintf("%s over %d %s", f, f.N, units)
}
