package compare

import (
	"maps"
	"math"
	"slices"

	"plumbline/pkg/eval"
)

// maxGroups bounds a sample's memory. Past it, sources are dealt into this many groups by their hash.
// Whole groups are as independent as whole sources, so an interval means the same.
const maxGroups = 1 << 11

// mean is a sum and the number of rows in it.
type mean struct{ sum, rows float64 }

// group holds a mean for each slot, over the rows of one source or several.
type group []mean

func (g group) add(slot int, value float64) {
	g[slot].sum, g[slot].rows = g[slot].sum+value, g[slot].rows+1
}

// sample gathers rows by their source.
type sample struct {
	slots  int
	groups map[uint64]group
	// dealt is set once there have been more sources than maxGroups.
	dealt bool
}

func (s *sample) newSlot() int {
	s.slots++
	return s.slots - 1
}

func (s *sample) group(source uint64) group {
	if !s.dealt && s.groups[source] == nil && len(s.groups) == maxGroups {
		s.deal()
	}
	if s.dealt {
		source %= maxGroups
	}
	if s.groups[source] == nil {
		s.groups[source] = make(group, s.slots)
	}
	return s.groups[source]
}

func (s *sample) deal() {
	bySource := s.groups
	s.groups, s.dealt = map[uint64]group{}, true
	for _, source := range slices.Sorted(maps.Keys(bySource)) {
		into := s.group(source)
		for slot, m := range bySource[source] {
			into[slot] = mean{into[slot].sum + m.sum, into[slot].rows + m.rows}
		}
	}
}

// figure is the mean of one slot, or of two slots' means, as a balanced accuracy is.
type figure []int

// unit is what one group adds to a figure.
type unit [2]mean

// units has the same order for samples of the same sources.
func (s *sample) units(f figure) []unit {
	var units []unit
	for _, source := range slices.Sorted(maps.Keys(s.groups)) {
		units = append(units, unit{s.groups[source][f[0]], s.groups[source][f[len(f)-1]]})
	}
	return units
}

func (u *unit) add(other unit) {
	for i, m := range other {
		u[i] = mean{u[i].sum + m.sum, u[i].rows + m.rows}
	}
}

// value is NaN where a slot has no rows.
func (u *unit) value() float64 { return (u[0].sum/u[0].rows + u[1].sum/u[1].rows) / 2 }

// estimate is a share from 0 to 1, or a difference of two, with its 95% interval. Each may be NaN.
type estimate struct{ Value, Low, High float64 }

var unknown = estimate{math.NaN(), math.NaN(), math.NaN()}

// Known reports whether there is a value.
func (e estimate) Known() bool { return !math.IsNaN(e.Value) }

// Bounded reports whether there is an interval. Where every source gives the same figure, drawing them tells nothing.
func (e estimate) Bounded() bool { return e.Low < e.High }

func bootstrap[T any](units []T, statistic func([]T) float64) estimate {
	e := unknown
	if e.Value = statistic(units); e.Known() && len(units) > 1 {
		e.Low, e.High = eval.Bootstrap(units, statistic)
	}
	return e
}

func (s *sample) estimate(f figure) estimate {
	return bootstrap(s.units(f), func(drawn []unit) float64 {
		var total unit
		for _, u := range drawn {
			total.add(u)
		}
		return total.value()
	})
}

// gain estimates by how much a figure exceeds a baseline's on the same sources, drawing them in pairs.
func gain(units, baseline []unit) estimate {
	if len(units) != len(baseline) {
		return unknown
	}
	pairs := make([][2]unit, len(units))
	for i := range pairs {
		pairs[i] = [2]unit{units[i], baseline[i]}
	}
	return bootstrap(pairs, func(drawn [][2]unit) float64 {
		var total, base unit
		for _, pair := range drawn {
			total.add(pair[0])
			base.add(pair[1])
		}
		return total.value() - base.value()
	})
}
