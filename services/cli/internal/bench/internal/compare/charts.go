package compare

import (
	"fmt"
	"math"
	"slices"
)

// chartWidth is that of every chart's view box. The page scales it.
const chartWidth = 520

// axis lays shares out between two coordinates.
type axis struct {
	low, high, step float64
	From, To        float64
}

type tick struct {
	At    float64
	Label string
}

// newAxis covers the estimates and their intervals, in round steps.
func newAxis(estimates []estimate, from, to float64) axis {
	low, high := 1.0, 0.0
	for _, e := range estimates {
		for _, value := range []float64{e.Value, e.Low, e.High} {
			if !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
	}
	const margin, mostSteps = 0.02, 6
	low, high = max(low-margin, 0), min(high+margin, 1)
	a := axis{From: from, To: to}
	for _, a.step = range []float64{0.01, 0.02, 0.05, 0.1, 0.2} {
		if a.low, a.high = math.Floor(low/a.step)*a.step, math.Ceil(high/a.step)*a.step; a.high-a.low < (mostSteps+0.5)*a.step {
			break
		}
	}
	return a
}

func (a axis) at(share float64) float64 {
	return math.Round(10*(a.From+(share-a.low)/(a.high-a.low)*(a.To-a.From))) / 10
}

// Ticks are the axis's round values.
func (a axis) Ticks() (ticks []tick) {
	for share := a.low; share < a.high+a.step/2; share += a.step {
		ticks = append(ticks, tick{a.at(share), fmt.Sprintf("%.0f%%", 100*share)})
	}
	return ticks
}

// extent is where an estimate lies on an axis.
type extent struct{ At, Low, High float64 }

func (a axis) extent(e estimate) extent {
	if !e.Bounded() {
		e.Low, e.High = e.Value, e.Value
	}
	return extent{a.at(e.Value), a.at(e.Low), a.at(e.High)}
}

// mark is one run's dot, with its intervals.
type mark struct {
	Result *result
	X, Y   extent
	// Figures is what it shows, in words.
	Figures string
}

// tradeOff is the chart of factuality against text kept.
type tradeOff struct {
	Measure string
	X, Y    axis
	Marks   []mark
}

func (d *dataset) lines(sectionName string) (lines []line) {
	for _, s := range d.Sections {
		if s.Name == sectionName {
			lines = slices.DeleteFunc(slices.Clone(s.Lines), func(l line) bool { return l.Signed })
		}
	}
	return lines
}

// TradeOff goes by the vote or, without one, by the first judge. It is nil where either axis would be empty.
func (d *dataset) TradeOff() *tradeOff {
	judged, left := d.lines(factuality), d.lines(textKept)
	at := slices.IndexFunc(left, func(l line) bool { return l.Name == keptMeasure.name })
	if len(judged) == 0 || at < 0 {
		return nil
	}
	x, y := left[at], judged[max(slices.IndexFunc(judged, func(l line) bool { return l.Name == voteMeasure.name }), 0)]
	chart := &tradeOff{Measure: y.Name, X: newAxis(x.Cells, 62, chartWidth-22), Y: newAxis(y.Cells, 290, 14)}
	for i, r := range d.Results {
		if x.Cells[i].Known() && y.Cells[i].Known() {
			figures := fmt.Sprintf("%s%% factual, %s%% kept", y.Percent(y.Cells[i]), x.Percent(x.Cells[i]))
			chart.Marks = append(chart.Marks, mark{r, chart.X.extent(x.Cells[i]), chart.Y.extent(y.Cells[i]), figures})
		}
	}
	return chart
}

// dotPlot is the chart of each judge's score for each run.
type dotPlot struct {
	X              axis
	Headings       []tick
	Marks          []mark
	Bottom, Height float64
}

// Judges is nil where there is none.
func (d *dataset) Judges() *dotPlot {
	const heading, pitch, gap = 20, 21, 10
	lines := d.lines(factuality)
	if len(lines) == 0 {
		return nil
	}
	var all []estimate
	for _, l := range lines {
		all = append(all, l.Cells...)
	}
	chart, y := &dotPlot{X: newAxis(all, 22, chartWidth-22)}, 0.0
	for _, l := range lines {
		y += heading
		chart.Headings = append(chart.Headings, tick{y - 4, l.Name})
		for i, r := range d.Results {
			if e := l.Cells[i]; e.Known() {
				middle := y + pitch/2 + 2
				chart.Marks = append(chart.Marks, mark{r, chart.X.extent(e), extent{middle, middle, middle}, l.Percent(e) + "%"})
				y += pitch
			}
		}
		y += gap
	}
	chart.Bottom, chart.Height = y, y+24
	return chart
}
