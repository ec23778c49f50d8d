package stats

import "math"

// Paired counts the pairs in which the first side did better, worse or the same.
type Paired struct {
	Wins   uint64 `json:"wins"`
	Losses uint64 `json:"losses"`
	Ties   uint64 `json:"ties"`
}

// Total is the number of pairs.
func (p Paired) Total() uint64 { return p.Wins + p.Losses + p.Ties }

// Gain is the share of wins less the share of losses, or 0 with no pairs.
func (p Paired) Gain() float64 {
	return (float64(p.Wins) - float64(p.Losses)) / float64(max(p.Total(), 1))
}

// Sequence is a 95% confidence sequence for the true Gain: the chance that it misses at any time, however
// often it is computed as pairs come in, is at most 5%. Which pairs are counted must not depend on how they end.
//
// It is the hedged betting method of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by
// betting". A value is ruled out once betting against it would have multiplied the capital by 40, which under
// Ville's inequality happens with a chance of 2.5% on each side. The capital is spread over constant bets,
// so it depends on the counts alone and not on their order.
func (p Paired) Sequence() Interval { return Interval{p.floor(), -p.swapped().floor()} }

// Sign is 1 once Sequence lies above 0, -1 once it lies below, and else 0.
func (p Paired) Sign() int {
	switch {
	case p.Wins > p.Losses && p.exceeds(0):
		return 1
	case p.Losses > p.Wins && p.swapped().exceeds(0):
		return -1
	}
	return 0
}

func (p Paired) swapped() Paired { return Paired{p.Losses, p.Wins, p.Ties} }

// floor is the highest gain that is ruled out. The capital falls as that gain rises, so halving finds it.
func (p Paired) floor() float64 {
	low, high := -1.0, 1.0
	for range 30 {
		if middle := (low + high) / 2; p.exceeds(middle) {
			low = middle
		} else {
			high = middle
		}
	}
	return low
}

// Each bet stakes a constant share of its capital. The shares fall from boldest by stakeStep, and the starting
// capital by its square root: bold bets settle a plain difference early, and timid ones narrow the interval late.
const (
	bets      = 20
	boldest   = 0.9
	stakeStep = 0.7
	target    = 40
)

// exceeds reports whether betting that the true gain is above the given one has reached the target.
func (p Paired) exceeds(gain float64) bool {
	var capital, start float64
	stake, weight := boldest, 1.0
	for range bets {
		// A loss costs the stake. The odds are fair if the true gain is the given one.
		rate := stake / (1 + gain)
		growth := float64(p.Wins)*math.Log1p(rate*(1-gain)) + float64(p.Ties)*math.Log1p(-rate*gain) + float64(p.Losses)*math.Log1p(-stake)
		capital, start = capital+weight*math.Exp(growth), start+weight
		stake, weight = stake*stakeStep, weight*math.Sqrt(stakeStep)
	}
	return capital >= target*start
}
