package stats_test

import (
	"math"
	"testing"

	"plumbline/pkg/stats"
)

func TestWilsonGivesKnownIntervals(t *testing.T) {
	for _, c := range []struct {
		hits, total int
		low, high   float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}, {20, 20, 0.8389, 1}, {0, 0, 0, 1}} {
		if got := stats.Wilson(c.hits, c.total); math.Abs(got.Low-c.low) > 1e-4 || math.Abs(got.High-c.high) > 1e-4 {
			t.Errorf("%d of %d: got %v, want %v to %v", c.hits, c.total, got, c.low, c.high)
		}
	}
}
