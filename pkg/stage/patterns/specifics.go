package patterns

import (
	"cmp"
	"slices"
	"sort"

	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

// checkSpecifics notes each time of day, price and percentage that no source has. Other figures are often
// counted or worked out, so they are noted only where the detector holds them to be false.
func (a *answer) checkSpecifics() {
	var sources figures
	for i := range a.sentences {
		s := &a.sentences[i]
		for j := range s.quantities {
			q := &s.quantities[j]
			start, end, severity := s.at+q.Start, s.at+q.End, record.SeverityMedium
			if q.Kind == text.Clock || q.Kind == text.Money || q.Kind == text.Percent {
				severity = record.SeverityHigh
			}
			if !s.states() || q.Loose || severity != record.SeverityHigh && !a.flagged(start, end) {
				continue
			}
			if sources == nil {
				sources = a.sourceFigures()
			}
			if !sources.back(q) {
				a.note(record.UnsupportedSpecific, severity, start, end, "No source has this "+q.Kind.String()+".")
			}
		}
	}
}

// flagged reports whether a span overlaps some bytes of the response.
func (a *answer) flagged(start, end int) bool {
	spans, from := a.result.Spans, a.offsets.Point(start)
	next := sort.Search(len(spans), func(i int) bool { return spans[i].End > from })
	return next < len(spans) && spans[next].Start < a.offsets.Point(end)
}

// figures are the sources' distinct quantities, in the order of their values.
type figures []text.Quantity

func (a *answer) sourceFigures() figures {
	all := figures{}
	for passage := range a.corpus.Passages() {
		all = append(all, passage.Quantities()...)
	}
	for _, s := range a.unindexed {
		all = append(all, text.Quantities(s)...)
	}
	if len(all) <= nearby {
		return all
	}
	order := func(p, q text.Quantity) int {
		return cmp.Or(cmp.Compare(p.Value, q.Value), cmp.Compare(p.Kind, q.Kind), cmp.Compare(p.Unit, q.Unit), cmp.Compare(p.ID, q.ID), cmp.Compare(p.Hedge, q.Hedge))
	}
	slices.SortStableFunc(all, order)
	return slices.CompactFunc(all, func(p, q text.Quantity) bool { return order(p, q) == 0 })
}

// nearby is how many figures on each side of a value are compared with it, which keeps the time linear.
const nearby = 200

// back takes up to nearby figures in any order, as it then compares them all.
func (f figures) back(q *text.Quantity) bool {
	at := sort.Search(len(f), func(i int) bool { return f[i].Value >= q.Value })
	return q.BackedBy(f[max(at-nearby, 0):min(at+nearby, len(f))])
}
