package stats_test

import (
	"math"
	"testing"

	"plumbline/pkg/stats"
)

func TestCorrelations(t *testing.T) {
	// The ranks are 1, 2.5, 2.5, 4, 5 and 2, 1, 3, 5, 4. Their deviations give 7 ÷ √(9.5 × 10).
	x, y := []float64{1, 2, 2, 4, 100}, []float64{20, 10, 30, 50, 40}
	if got, want := stats.Spearman(x, y), 7/math.Sqrt(95); math.Abs(got-want) > 1e-12 {
		t.Errorf("Spearman is %v, want %v", got, want)
	}
	if got, want := stats.Pearson(x, y), 1030/math.Sqrt(7648.8*1000); math.Abs(got-want) > 1e-12 {
		t.Errorf("Pearson is %v, want %v", got, want)
	}
	if !math.IsNaN(stats.Spearman(x[:2], y[:2])) || !math.IsNaN(stats.Pearson([]float64{0.1, 0.1, 0.1}, y[:3])) {
		t.Error("two pairs, or a constant, gave a correlation")
	}
}
