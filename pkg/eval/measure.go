package eval

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"plumbline/pkg/record"
)

// Outcome is what a detector said of a labelled row.
type Outcome struct {
	Source       string
	Hallucinated bool
	Flagged      bool
	// Score is 0 where the detector gave none, and Scored is then false.
	Score  float64
	Scored bool
	// Marked, Labelled and Shared count the characters in the detector's spans, in the row's, and in both.
	Marked, Labelled, Shared int
}

// Judge sets a result beside its row. Only the verdict `hallucinated` counts as flagged.
func Judge(row *Row, result *record.Result) Outcome {
	o := Outcome{Source: row.Source, Hallucinated: row.Hallucinated, Flagged: result.Verdict == record.Hallucinated}
	if result.Score != nil {
		o.Score, o.Scored = *result.Score, true
	}
	const labelled, marked = 1, 2
	marks := make([]uint8, len(row.Event.Response))
	paint := func(start, end int, bit uint8) {
		for i := start; i < end; i++ {
			marks[i] |= bit
		}
	}
	for _, span := range row.Spans {
		paint(span.Start, span.End, labelled)
	}
	for _, span := range result.Spans {
		paint(span.Start, span.End, marked)
	}
	var counts [4]int
	for _, m := range marks {
		counts[m]++
	}
	o.Shared = counts[labelled|marked]
	o.Marked, o.Labelled = counts[marked]+o.Shared, counts[labelled]+o.Shared
	return o
}

// Measure reduces outcomes to a figure. It is NaN where the outcomes cannot give one.
type Measure func([]Outcome) float64

func confusion(outcomes []Outcome) (hits, falseAlarms, misses, passes float64) {
	for _, o := range outcomes {
		switch {
		case o.Flagged && o.Hallucinated:
			hits++
		case o.Flagged:
			falseAlarms++
		case o.Hallucinated:
			misses++
		default:
			passes++
		}
	}
	return hits, falseAlarms, misses, passes
}

// Precision is the share of flagged answers that are hallucinated.
func Precision(outcomes []Outcome) float64 {
	hits, falseAlarms, _, _ := confusion(outcomes)
	return hits / (hits + falseAlarms)
}

// Recall is the share of hallucinated answers that are flagged.
func Recall(outcomes []Outcome) float64 {
	hits, _, misses, _ := confusion(outcomes)
	return hits / (hits + misses)
}

// F1 is the harmonic mean of Precision and Recall.
func F1(outcomes []Outcome) float64 {
	hits, falseAlarms, misses, _ := confusion(outcomes)
	return 2 * hits / (2*hits + falseAlarms + misses)
}

// BalancedAccuracy is the mean of the accuracy on hallucinated answers and on sound ones.
func BalancedAccuracy(outcomes []Outcome) float64 {
	hits, falseAlarms, misses, passes := confusion(outcomes)
	return (hits/(hits+misses) + passes/(passes+falseAlarms)) / 2
}

// SpanF1 is F1 over characters, pooled over all answers.
func SpanF1(outcomes []Outcome) float64 {
	var marked, labelled, shared int
	for _, o := range outcomes {
		marked, labelled, shared = marked+o.Marked, labelled+o.Labelled, shared+o.Shared
	}
	if labelled == 0 {
		return math.NaN()
	}
	return 2 * float64(shared) / float64(marked+labelled)
}

// CalibrationError is the mean gap between score and observed rate over ten bins of equal width,
// each weighed by its answers. Answers with no score are left out.
func CalibrationError(outcomes []Outcome) float64 {
	var gaps [10]float64
	var scored, sum float64
	for _, o := range outcomes {
		if !o.Scored {
			continue
		}
		gap := o.Score
		if o.Hallucinated {
			gap--
		}
		gaps[min(int(o.Score*10), 9)] += gap
		scored++
	}
	for _, gap := range gaps {
		sum += math.Abs(gap)
	}
	return sum / scored
}

// AUC is the chance that a hallucinated answer scores above a sound one. Ties count half.
func AUC(outcomes []Outcome) float64 {
	sorted := slices.SortedFunc(slices.Values(outcomes), func(a, b Outcome) int { return cmp.Compare(a.Score, b.Score) })
	var sound, unsound, wins float64
	for from, to := 0, 0; from < len(sorted); from = to {
		var tiedSound, tiedUnsound float64
		for ; to < len(sorted) && sorted[to].Score == sorted[from].Score; to++ {
			if sorted[to].Hallucinated {
				tiedUnsound++
			} else {
				tiedSound++
			}
		}
		wins += tiedUnsound * (sound + tiedSound/2)
		sound, unsound = sound+tiedSound, unsound+tiedUnsound
	}
	return wins / (sound * unsound)
}

// resamples is enough for the ends of a 95% interval to be steady to a few tenths of a point.
const resamples = 1000

// Interval is a 95% bootstrap interval of a measure, drawing whole sources.
func Interval(outcomes []Outcome, measure Measure) (low, high float64) {
	var sources [][]Outcome
	position := map[string]int{}
	for _, o := range outcomes {
		at, seen := position[o.Source]
		if !seen {
			at, position[o.Source], sources = len(sources), len(sources), append(sources, nil)
		}
		sources[at] = append(sources[at], o)
	}
	var pooled []Outcome
	return Bootstrap(sources, func(drawn [][]Outcome) float64 {
		pooled = pooled[:0]
		for _, source := range drawn {
			pooled = append(pooled, source...)
		}
		return measure(pooled)
	})
}

// Bootstrap is a 95% interval of a statistic over independent units. It is the same on every run.
func Bootstrap[T any](units []T, statistic func([]T) float64) (low, high float64) {
	random := rand.New(rand.NewPCG(1, 2))
	var figures []float64
	drawn := make([]T, len(units))
	for range resamples {
		for i := range drawn {
			drawn[i] = units[random.IntN(len(units))]
		}
		if figure := statistic(drawn); !math.IsNaN(figure) {
			figures = append(figures, figure)
		}
	}
	if len(figures) == 0 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(figures)
	return figures[len(figures)/40], figures[len(figures)-1-len(figures)/40]
}
