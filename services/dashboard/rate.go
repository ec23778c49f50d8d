package dashboard

import (
	"context"
	"math"
	"slices"

	"plumbline/pkg/record"
	"plumbline/pkg/stats"
	"plumbline/pkg/store"
)

// fewestRanked is the smallest denominator with which a slice is ranked.
const fewestRanked = 20

// rate is the hallucination rate of a set of answers. With no denominator, its Value is NaN.
type rate struct {
	store.Counts
	stats.Interval
	Hallucinated, Judged uint64
	Value, LeftOut       float64
}

func rateOf(c store.Counts) rate {
	hallucinated := c.Verdicts[record.Hallucinated]
	judged := hallucinated + c.Verdicts[record.Supported]
	return rate{c, stats.Wilson(hallucinated, judged), hallucinated, judged, ratio(hallucinated, judged), ratio(c.Total-judged, c.Total)}
}

// Note is what goes with the value wherever it stands alone.
func (r rate) Note() string {
	if r.Judged == 0 {
		return "No answer is supported or hallucinated"
	}
	return "95% interval " + between(r.Interval) + " · " + percent(r.LeftOut) + " left out"
}

// sliceRow is a slice in a table.
type sliceRow struct {
	rate
	Dimension, Tag, Name string
	// Parameter is the value of the parameter Dimension that selects the slice.
	Parameter string
	Bar       interval
}

// Selectable is false for the answers with no app or no model, which no filter selects.
func (s sliceRow) Selectable() bool { return s.Parameter != "" || s.Dimension == "tenant" }

// Answers is view.Answers within the slice.
func (s sliceRow) Answers(v *view, n uint64, changes ...string) link {
	if !s.Selectable() {
		return link{Label: count(n)}
	}
	return v.Answers(n, append(changes, s.Dimension, s.Parameter)...)
}

// readSlices returns the largest slices of each dimension, at most so many of each.
func readSlices(ctx context.Context, v *view, most uint64, by ...dimension) ([][]sliceRow, error) {
	filter, rows := v.Filter, make([][]sliceRow, len(by))
	filter.Limit = most
	all := make([]store.Dimension, len(by))
	for i, d := range by {
		all[i] = d.by
	}
	found, err := v.store.Slices(ctx, filter, all...)
	for _, s := range found {
		i := slices.Index(all, s.By)
		rows[i] = append(rows[i], sliceRow{rate: rateOf(s.Counts), Dimension: by[i].name, Tag: s.Tag, Name: s.Value, Parameter: by[i].valueOf(s)})
	}
	return rows, err
}

// drawBars puts the rows' intervals on one axis from 0, and returns where it ends.
func drawBars(rows []sliceRow, reference *float64) (end float64) {
	for _, row := range rows {
		end = max(end, math.Ceil(row.High*10)/10)
	}
	for i, row := range rows {
		rows[i].Bar = interval{Interval: row.Interval, Value: row.Value, Max: end, Reference: reference, Tone: "hallucinated"}
	}
	return end
}

// Answers links a count to the answers that it counts, given the changes to the filters that select them.
// A count of 0 has no link, so a change never widens a filter that is in force.
func (v *view) Answers(n uint64, changes ...string) link {
	if n == 0 {
		return link{Label: "0"}
	}
	return link{Label: count(n), Href: v.Link("/answers", changes...)}
}

// ByOutcome reports whether a filter selects answers by how their check ended, which biases any rate.
func (v *view) ByOutcome() bool {
	f := v.Filter
	return f.Verdict != "" || f.Risk != "" || f.Corrected || f.Failed || f.MinScore != nil || f.MaxScore != nil
}
