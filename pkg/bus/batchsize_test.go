package bus

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestBatchSizeSettlesAtTheTarget(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const target = 100 * time.Millisecond
		limit := rapid.IntRange(1, 1000).Draw(t, "limit")
		size := newBatchSize(limit, target)
		for _, micros := range rapid.SliceOfN(rapid.Int64Range(1, 60e6), 1, 5).Draw(t, "costs") {
			cost := time.Duration(micros) * time.Microsecond
			for range 12 {
				before := size.current
				size.observe(before, time.Duration(before)*cost)
				if size.current < 1 || size.current > min(limit, 2*before) {
					t.Fatalf("went from %d to %d", before, size.current)
				}
			}
			if want := max(1, min(limit, int(target/cost))); size.current != want {
				t.Fatalf("settled at %d for %v each, want %d", size.current, cost, want)
			}
		}
	})
}
