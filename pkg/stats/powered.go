package stats

import "math"

// Stratum is the answers to which a detector gave one verdict, and what became of those drawn from them at random.
type Stratum struct {
	Size uint64
	// Hits and Misses count the labels for and against. Unknown counts the drawn answers that were left unlabelled.
	Hits, Misses, Unknown int
}

// rate is the share of hits, or assumed where there is no label. Whatever the unknown ones are, the interval holds.
func (s Stratum) rate(assumed float64) (float64, Interval) {
	if labelled := s.Hits + s.Misses; labelled > 0 {
		assumed = float64(s.Hits) / float64(labelled)
	}
	drawn := s.Hits + s.Misses + s.Unknown
	return assumed, Interval{lowest(s.Hits, drawn), 1 - lowest(s.Misses, drawn)}
}

// lowest is the lower end of the Wilson interval. That is too high after very few hits, where the
// one-sided Poisson bound takes its place (Brown, Cai and DasGupta, 2001).
func lowest(hits, total int) float64 {
	low := Wilson(hits, total).Low
	if poisson := []float64{0, 0.0513, 0.3554, 0.8177}; hits > 0 && hits < len(poisson) {
		low = min(low, poisson[hits]/float64(total))
	}
	return low
}

// Powered estimates the true rate from a detector's verdicts on many answers and the labels of a few, with its 95% interval.
// The rate is right however the detector errs, and the better the detector is, the narrower is the interval.
//
// It weighs each verdict's labelled rate by that verdict's share. For a yes-or-no prediction this is
// prediction-powered inference with its weight tuned (PPI++). That method's normal interval fails with few labels,
// so the parts' own intervals are combined instead (MOVER; Zou and Donner, 2008).
func Powered(flagged, passed Stratum) (float64, Interval) {
	total := flagged.Size + passed.Size
	if total == 0 {
		return 0, Interval{0, 1}
	}
	share, shares := float64(flagged.Size)/float64(total), Wilson(flagged.Size, total)
	right, rights := flagged.rate(1)
	missed, misses := passed.rate(0)
	rate := share*right + (1-share)*missed
	fewer, more := (shares.Low-share)*(right-missed), (shares.High-share)*(right-missed)
	// An unknown label is a bias and not noise, so each end starts from its own worst case.
	end := func(sign float64, ofFlagged, ofPassed, ofShare float64) float64 {
		a, b := flagged.extreme(sign, right), passed.extreme(sign, missed)
		return share*a + (1-share)*b + sign*math.Hypot(math.Hypot(share*(ofFlagged-a), (1-share)*(ofPassed-b)), ofShare)
	}
	return rate, Interval{
		max(end(-1, rights.Low, misses.Low, min(fewer, more)), 0),
		min(end(+1, rights.High, misses.High, max(fewer, more)), 1),
	}
}

// extreme is the stratum's rate if all the unknown ones are hits, for a positive sign, or else none.
func (s Stratum) extreme(sign, rate float64) float64 {
	if s.Unknown == 0 {
		return rate
	}
	hits := s.Hits
	if sign > 0 {
		hits += s.Unknown
	}
	return float64(hits) / float64(s.Hits+s.Misses+s.Unknown)
}
