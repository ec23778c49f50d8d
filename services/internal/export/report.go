package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"plumbline/pkg/record"
	"plumbline/pkg/stats"
	"plumbline/pkg/store"
	"plumbline/services/internal/urlfilter"
)

const (
	reportSlices   = 12
	reportExamples = 8
	reportBuckets  = 60
	timeLayout     = "2006-01-02 15:04"
)

// report is what the PDF shows.
type report struct {
	filter       store.Filter
	made         time.Time
	summary      store.Summary
	step         time.Duration
	apps, models []store.Slice
	examples     []*store.Stored
}

func writeReport(ctx context.Context, w io.Writer, st *store.Store, filter store.Filter) error {
	filter.Limit = 0
	r := report{filter: filter, made: time.Now().UTC()}
	err := r.read(ctx, st)
	if errors.Is(err, store.ErrTooBroad) {
		return fmt.Errorf("%w to search for a report: narrow the time range", ErrTooLarge)
	}
	if err != nil {
		return err
	}
	page, err := newPaper("Plumbline report")
	if err != nil {
		return err
	}
	r.draw(page)
	return page.Output(w)
}

func (r *report) read(ctx context.Context, st *store.Store) (err error) {
	if r.summary, err = st.Summary(ctx, r.filter, 0); err != nil || r.summary.Total == 0 {
		return err
	}
	r.step = stepFor(r.summary.Last.Sub(r.summary.First))
	if r.summary, err = st.Summary(ctx, r.filter, r.step); err != nil {
		return err
	}
	largest := r.filter
	largest.Limit = reportSlices + 1
	if r.apps, err = st.Slices(ctx, largest, store.ByApp); err != nil {
		return err
	}
	if r.models, err = st.Slices(ctx, largest, store.ByModel); err != nil || r.summary.Verdicts[record.Hallucinated] == 0 {
		return err
	}
	flagged := r.filter
	flagged.Verdict, flagged.Limit = record.Hallucinated, reportExamples
	page, err := st.Answers(ctx, flagged, "")
	if err != nil {
		return err
	}
	for _, answer := range page.Answers {
		stored, err := st.Result(ctx, answer.Tenant, answer.ID, answer.Pipeline)
		if err != nil {
			return err
		}
		r.examples = append(r.examples, stored)
	}
	return nil
}

func stepFor(span time.Duration) time.Duration {
	const day = 24 * time.Hour
	for _, step := range []time.Duration{time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour} {
		if span < reportBuckets*step {
			return step
		}
	}
	return (span/(reportBuckets*day) + 1) * day
}

func (r *report) draw(p *paper) {
	p.title("Plumbline report")
	p.note(fmt.Sprintf("Made on %s. Times are UTC. %s", r.made.Format(timeLayout), describe(r.filter)))
	if r.summary.Total == 0 {
		p.heading("No stored result matches")
		p.paragraph("Widen the time range or drop a filter.")
		return
	}
	p.note(fmt.Sprintf("The answers date from %s to %s.", r.summary.First.UTC().Format(timeLayout), r.summary.Last.UTC().Format(timeLayout)))
	all, latency := rateOf(r.summary.Counts), r.summary.Latency
	p.tiles([][3]string{
		{"Hallucination rate", all.value(), "95% interval: " + all.interval()},
		{"Answers", number(r.summary.Total), all.leftOut() + " left out of the rate"},
		{"Corrected", number(r.summary.Corrected), number(r.summary.Repaired) + " passed the recheck"},
		{"Median latency", duration(latency.P50), "95th percentile: " + duration(latency.P95)},
	})
	p.heading("Rate over time, with its interval")
	r.drawSeries(p)
	p.heading("Verdicts")
	verdicts := [][]string{{"Verdict", "Answers", "Share"}}
	for _, verdict := range record.Verdicts() {
		n := r.summary.Verdicts[verdict]
		verdicts = append(verdicts, []string{string(verdict), number(n), percent(float64(n) / float64(r.summary.Total))})
	}
	p.table(verdicts)
	p.note("The rate is hallucinated ÷ (hallucinated + supported). It is the detector's finding: the interval covers chance, and not the detector's own mistakes.")
	drawSlices(p, "App", r.apps)
	drawSlices(p, "Model", r.models)
	r.drawExamples(p)
}

func (r *report) drawSeries(p *paper) {
	series := r.summary.Series
	start, end := series[0].Start, series[len(series)-1].Start.Add(r.step)
	place := func(at time.Time) float64 { return float64(at.Sub(start)) / float64(end.Sub(start)) }
	c := chart{left: start.Format(timeLayout), right: end.Format(timeLayout), width: place(start.Add(r.step))}
	for _, bucket := range series {
		if rate := rateOf(bucket.Counts); rate.judged > 0 {
			c.bars = append(c.bars, bar{place(bucket.Start), rate.share(), stats.Wilson(rate.hits, rate.judged)})
		}
	}
	for _, mark := range r.summary.Revisions {
		c.marks = append(c.marks, place(mark.Time))
	}
	if p.chart(c); len(c.marks) > 0 {
		p.note("A dashed line marks a new revision of the pipeline.")
	}
}

func drawSlices(p *paper, name string, largest []store.Slice) {
	p.heading("By " + strings.ToLower(name))
	rows := [][]string{{name, "Answers", "Rate", "95% interval", "Left out", "Corrected"}}
	for _, slice := range largest[:min(len(largest), reportSlices)] {
		rate := rateOf(slice.Counts)
		rows = append(rows, []string{cmp.Or(slice.Value, "(none)"), number(slice.Total), rate.value(), rate.interval(), rate.leftOut(), number(slice.Corrected)})
	}
	if p.table(rows); len(largest) > reportSlices {
		p.note(fmt.Sprintf("These are the %d with the most answers.", reportSlices))
	}
}

func (r *report) drawExamples(p *paper) {
	const mostSpans = 3
	if len(r.examples) > 0 {
		p.heading("The latest flagged answers")
	}
	for _, stored := range r.examples {
		p.note(strings.Join(slices.DeleteFunc([]string{stored.Time.UTC().Format(timeLayout), stored.Tenant, stored.App, stored.Model, stored.ID},
			func(part string) bool { return part == "" }), " · "))
		p.labelled("Answer", stored.Event.Response)
		for _, span := range stored.Spans[:min(len(stored.Spans), mostSpans)] {
			p.labelled("Flagged", finding(span))
		}
		if more := len(stored.Spans) - mostSpans; more > 0 {
			p.labelled("", fmt.Sprintf("… and %d more.", more))
		}
		if stored.Corrected != nil && *stored.Corrected != stored.Event.Response {
			p.labelled("Corrected", *stored.Corrected)
		}
		p.Ln(3)
	}
}

func describe(filter store.Filter) string {
	query := urlfilter.Encode(filter)
	if len(query) == 0 {
		return "It covers all live results."
	}
	var terms []string
	for _, name := range slices.Sorted(maps.Keys(query)) {
		terms = append(terms, fmt.Sprintf("%s “%s”", name, strings.Join(query[name], "”, “")))
	}
	return "Filters: " + strings.Join(terms, "; ") + "."
}

// rate has no value where nothing was judged.
type rate struct{ hits, judged, total uint64 }

func rateOf(c store.Counts) rate {
	hits := c.Verdicts[record.Hallucinated]
	return rate{hits, hits + c.Verdicts[record.Supported], c.Total}
}

func (r rate) share() float64  { return float64(r.hits) / float64(r.judged) }
func (r rate) leftOut() string { return percent(float64(r.total-r.judged) / float64(r.total)) }

func (r rate) value() string {
	if r.judged == 0 {
		return "–"
	}
	return percent(r.share())
}

func (r rate) interval() string {
	if r.judged == 0 {
		return "–"
	}
	interval := stats.Wilson(r.hits, r.judged)
	return fmt.Sprintf("%.1f–%s", 100*interval.Low, percent(interval.High))
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
func number(n uint64) string       { return message.NewPrinter(language.English).Sprint(n) }

func duration(ms float64) string {
	if ms >= 1000 {
		return fmt.Sprintf("%.1f s", ms/1000)
	}
	return fmt.Sprintf("%.1f ms", ms)
}
