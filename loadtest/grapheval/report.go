package main

import (
	"fmt"
	"io"

	"plumbline/pkg/eval"
)

var measures = []struct {
	name    string
	measure eval.Measure
}{{"balanced accuracy", eval.BalancedAccuracy}, {"precision", eval.Precision}, {"recall", eval.Recall}, {"AUC", eval.AUC}}

func report(out io.Writer, name string, with, without measured) {
	answers := float64(len(with.outcomes))
	fmt.Fprintf(out, "\n%s: %.0f answers, in percent with 95%% intervals by source\n", name, answers)
	for _, m := range []measured{with, without} {
		fmt.Fprintf(out, "%s: %.2f s of CPU and %.1f triples an answer; %d answers with nothing checked count as not flagged\n",
			m.Name, m.cpu.Seconds()/answers, float64(m.triples)/answers, m.unchecked)
		for _, each := range measures {
			low, high := eval.Interval(m.outcomes, each.measure)
			fmt.Fprintf(out, "  %-18s %5.1f  (%.1f to %.1f)\n", each.name, 100*each.measure(m.outcomes), 100*low, 100*high)
		}
	}
	sources := pairBySource(with.outcomes, without.outcomes)
	low, high := eval.Bootstrap(sources, gain)
	fmt.Fprintf(out, "gain in balanced accuracy from triples: %+.1f  (%+.1f to %+.1f)\n", 100*gain(sources), 100*low, 100*high)
}

// pair is one source's outcomes in both runs.
type pair struct{ with, without []eval.Outcome }

func pairBySource(with, without []eval.Outcome) (pairs []pair) {
	places := map[string]int{}
	for i, outcome := range with {
		if _, met := places[outcome.Source]; !met {
			places[outcome.Source], pairs = len(pairs), append(pairs, pair{})
		}
		p := &pairs[places[outcome.Source]]
		p.with, p.without = append(p.with, outcome), append(p.without, without[i])
	}
	return pairs
}

func gain(pairs []pair) float64 {
	var all pair
	for _, p := range pairs {
		all.with, all.without = append(all.with, p.with...), append(all.without, p.without...)
	}
	return eval.BalancedAccuracy(all.with) - eval.BalancedAccuracy(all.without)
}
