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

// Middle is where the axis's title goes.
func (a axis) Middle() float64 { return (a.From + a.To) / 2 }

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
	Caption caption
}

// caption is the text beside a mark. It starts at X, or ends there if End is set.
type caption struct {
	Text string
	X, Y float64
	End  bool
}

// captionAt leans towards the middle of the chart, and stays clear of the captions so far.
func captionAt(text string, x, y float64, others []mark) caption {
	const pitch, reach, lowestTop = 16, 130, 70
	c, away := caption{Text: text, End: x > chartWidth/2}, pick(y < lowestTop, 1.0, -1)
	c.X, c.Y = x+pick(c.End, -12.0, 12), y+away*pitch
	for slices.ContainsFunc(others, func(m mark) bool { return math.Abs(m.Caption.Y-c.Y) < pitch-1 && math.Abs(m.Caption.X-c.X) < reach }) {
		c.Y += away * pitch
	}
	return c
}

// tradeOff is the chart of factuality against text kept.
type tradeOff struct {
	Measure string
	X, Y    axis
	Marks   []mark
	Height  float64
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
	const lowest, highest, belowAxis = 336, 520, 46
	height := min(max(d.Judges().Height, lowest), highest) // That of the chart beside it.
	chart := &tradeOff{Measure: y.Name, Height: height, X: newAxis(x.Cells, 62, chartWidth-22), Y: newAxis(y.Cells, height-belowAxis, 14)}
	for i, r := range d.Results {
		if x.Cells[i].Known() && y.Cells[i].Known() {
			figures := fmt.Sprintf("%s%% factual, %s%% kept", y.Percent(y.Cells[i]), x.Percent(x.Cells[i]))
			m := mark{Result: r, X: chart.X.extent(x.Cells[i]), Y: chart.Y.extent(y.Cells[i]), Figures: figures}
			m.Caption = captionAt(r.Name, m.X.At, m.Y.At, chart.Marks)
			chart.Marks = append(chart.Marks, m)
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
	const heading, gap, room = 20, 10, 292
	lines := d.lines(factuality)
	if len(lines) == 0 {
		return nil
	}
	var all []estimate
	for _, l := range lines {
		all = append(all, l.Cells...)
	}
	// Few marks spread out to the height of the chart beside this one.
	pitch := min(max(float64((room-len(lines)*(heading+gap))/len(all)), 21), 56)
	chart, y := &dotPlot{X: newAxis(all, 22, chartWidth-50)}, 0.0
	for _, l := range lines {
		y += heading
		chart.Headings = append(chart.Headings, tick{y - 4, l.Name})
		for i, r := range d.Results {
			if e := l.Cells[i]; e.Known() {
				x, middle := chart.X.extent(e), y+pitch/2+2
				value := caption{Text: l.Percent(e), X: max(x.High, x.At+8) + 6, Y: middle}
				chart.Marks = append(chart.Marks, mark{r, x, extent{middle, middle, middle}, value.Text + "%", value})
				y += pitch
			}
		}
		y += gap
	}
	chart.Bottom, chart.Height = y, y+24
	return chart
}
