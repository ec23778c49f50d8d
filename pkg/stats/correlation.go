package stats

import (
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/stat"
)

// Pearson is the linear correlation of paired values. It is NaN for fewer than three pairs, or if a side does not vary.
func Pearson(x, y []float64) float64 {
	if len(x) < 3 || slices.Min(x) == slices.Max(x) || slices.Min(y) == slices.Max(y) {
		return math.NaN()
	}
	return stat.Correlation(x, y, nil)
}

// Spearman is the Pearson correlation of the values' ranks. Equal values share the mean of their ranks.
func Spearman(x, y []float64) float64 { return Pearson(ranks(x), ranks(y)) }

func ranks(values []float64) []float64 {
	sorted, ranked := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, value := range values {
		below, upTo := sort.SearchFloat64s(sorted, value), sort.Search(len(sorted), func(j int) bool { return sorted[j] > value })
		ranked[i] = float64(below+upTo+1) / 2
	}
	return ranked
}
