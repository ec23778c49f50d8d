package compare

import (
	"math"
	"math/rand/v2"
	"testing"
)

// coins has sources that are wholly right or wholly wrong, so the interval depends on their number alone.
func coins(sources, rowsEach int) *sample {
	s, random := &sample{slots: 1, groups: map[uint64]group{}}, rand.New(rand.NewPCG(3, 4))
	for i := range sources {
		source := random.Uint64()
		for range rowsEach {
			s.group(source).add(0, float64(i%2))
		}
	}
	return s
}

func TestIntervalsGoBySourceInBoundedMemory(t *testing.T) {
	for _, sources := range []int{100, 4 * maxGroups} {
		s := coins(sources, 5)
		e, want := s.estimate(figure{0}), 2*1.96*math.Sqrt(0.25/float64(sources))
		if width := e.High - e.Low; e.Value != 0.5 || math.Abs(width/want-1) > 0.15 || len(s.groups) > maxGroups {
			t.Errorf("%d sources: got %+v from %d groups, want a width of %.3f", sources, e, len(s.groups), want)
		}
	}
	if e := coins(1, 50).estimate(figure{0}); !e.Known() || e.Bounded() {
		t.Errorf("one source gave %+v", e)
	}
}

func TestAGainIsDrawnInPairs(t *testing.T) {
	units := coins(50, 1).units(figure{0})
	if e := gain(units, units); e != (estimate{}) {
		t.Errorf("a run's gain over itself is %+v", e)
	}
}
