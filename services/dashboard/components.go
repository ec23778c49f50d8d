package dashboard

import (
	"encoding/json"

	"plumbline/pkg/stats"
)

// The types here are the dots of the templates of the same name in components.html.

// tile is one figure. Tone is a class such as "good", "bad" or "warn", or empty.
type tile struct{ Label, Value, Note, Href, Tone string }

// interval draws a value with its interval on an axis from Min to Max.
type interval struct {
	stats.Interval
	Value, Min, Max float64
	// Reference, if set, is marked by a dashed line.
	Reference *float64
	Tone      string
}

// At is a value's place on the axis.
func (i interval) At(value float64) string { return length(i.share(value)) }

// Width is that of the part of the interval that lies on the axis.
func (i interval) Width() string { return length(i.share(i.High) - i.share(i.Low)) }

func (i interval) share(value float64) float64 { return min(max((value-i.Min)/(i.Max-i.Min), 0), 1) }

// chart is drawn by chart.js. Across updates, a chart with one ID keeps its Unit and its kinds of series.
type chart struct {
	ID    string `json:"-"`
	Label string `json:"-"`
	// Unit is "percent" (of shares), "count" or "ms".
	Unit string `json:"unit"`
	// X rises. With a Step, it holds the middles of buckets that are so many seconds wide, in Unix time.
	X      []float64     `json:"x"`
	Step   float64       `json:"step,omitempty"`
	Series []chartSeries `json:"series"`
	// Tips and Links, if set, have an entry for each X. A link gives its bucket's from and to.
	Tips  []string    `json:"tips,omitempty"`
	Links []string    `json:"links,omitempty"`
	Marks []chartMark `json:"marks,omitempty"`
}

type chartSeries struct {
	// Kind is "line", "level" for a thin one with no points, "bar", or "low" followed by "high" for a band. Later bars cover earlier ones.
	Kind string `json:"kind"`
	Tone string `json:"tone"`
	// Values is nil where there is none.
	Values []*float64 `json:"values"`
}

type chartMark struct {
	X     float64 `json:"x"`
	Label string  `json:"label"`
}

// JSON is what chart.js reads.
func (c chart) JSON() (string, error) {
	data, err := json.Marshal(c)
	return string(data), err
}
