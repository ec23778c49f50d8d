package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"plumbline/pkg/eval"
	"plumbline/pkg/record"
)

// labelled is a finding on a claim, beside people's label.
type labelled struct {
	finding string
	wrong   bool
}

// report takes a claim for wrong if a labelled span touches it or, where the labels mark no spans, if its answer is hallucinated.
func report(out io.Writer, rows []eval.Row, results []*record.Result, cpu time.Duration) {
	bySource, verdicts, claims := map[string][]labelled{}, map[record.Verdict]int{}, 0
	for i, row := range rows {
		verdicts[results[i].Verdict]++
		for _, check := range results[i].FactChecks {
			touched := slices.ContainsFunc(row.Spans, func(s eval.Range) bool { return s.Start < check.End && s.End > check.Start })
			bySource[row.Source] = append(bySource[row.Source], labelled{check.Finding, touched || row.Hallucinated && len(row.Spans) == 0})
			claims++
		}
	}
	var sources [][]labelled
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		sources = append(sources, bySource[source])
	}
	fmt.Fprintf(out, "%d claims at %.0f ms of CPU each; verdicts: %v\nIn percent, with 95%% bootstrap intervals by source:\n", claims, cpu.Seconds()*1000/float64(claims), verdicts)
	sound, wrong := func(l labelled) bool { return !l.wrong }, func(l labelled) bool { return l.wrong }
	found := func(finding string) func(labelled) bool { return func(l labelled) bool { return l.finding == finding } }
	for _, finding := range []string{record.FindingSupported, record.FindingRefuted, record.FindingDisputed, record.FindingUnverified, record.FindingFailed} {
		fmt.Fprintf(out, "  %-10s  of sound claims %-28s  of wrong claims %s\n", finding, share(sources, found(finding), sound), share(sources, found(finding), wrong))
	}
	fmt.Fprintf(out, "  sound among the supported %s; wrong among the refuted %s\n",
		share(sources, sound, found(record.FindingSupported)), share(sources, wrong, found(record.FindingRefuted)))
}

func share(sources [][]labelled, is, among func(labelled) bool) string {
	count := func(sources [][]labelled) (hits, total float64) {
		for _, l := range slices.Concat(sources...) {
			if among(l) {
				if total++; is(l) {
					hits++
				}
			}
		}
		return hits, total
	}
	hits, total := count(sources)
	if hits == 0 {
		return fmt.Sprintf("0 of %.0f", total)
	}
	low, high := eval.Bootstrap(sources, func(drawn [][]labelled) float64 {
		hits, total := count(drawn)
		return 100 * hits / total
	})
	return fmt.Sprintf("%.1f (%.1f–%.1f), %.0f of %.0f", 100*hits/total, low, high, hits, total)
}
