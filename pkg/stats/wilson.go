// Package stats gives figures their 95% intervals.
package stats

import "math"

// z95 is the normal quantile that leaves 2.5% on each side.
const z95 = 1.959963984540054

// Interval holds the values from Low to High.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Wilson is the 95% score interval of the rate hits ÷ total, for a total that was fixed before looking.
// With a total of 0 it is 0 to 1.
func Wilson[N ~int | ~int64 | ~uint64](hits, total N) Interval {
	if total == 0 {
		return Interval{0, 1}
	}
	k, n := float64(hits), float64(total)
	centre, half := k+z95*z95/2, z95*math.Sqrt(k*(n-k)/n+z95*z95/4)
	interval := Interval{(centre - half) / (n + z95*z95), (centre + half) / (n + z95*z95)}
	// Rounding must not leave a rate of none or all outside its own interval.
	if hits == 0 {
		interval.Low = 0
	}
	if hits == total {
		interval.High = 1
	}
	return interval
}
