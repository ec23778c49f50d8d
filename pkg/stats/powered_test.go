package stats_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"plumbline/pkg/stats"
)

// world is traffic and a detector. Reviewers skip the given share of the hallucinated answers, and no others.
type world struct{ rate, recall, falseAlarms, skips float64 }

// trial returns how often the interval held the rate, the estimate's bias, and the mean width beside that of the labels alone.
func (w world) trial(labels, runs int) (coverage, bias, width, alone float64) {
	const size = 20_000
	random := rand.New(rand.NewPCG(7, uint64(labels)))
	share := w.rate*w.recall + (1-w.rate)*w.falseAlarms
	for range runs {
		flagged := stats.Stratum{Size: uint64(size*share + random.NormFloat64()*math.Sqrt(size*share*(1-share)))}
		passed := stats.Stratum{Size: size - flagged.Size}
		for range labels {
			stratum, chance, hit := &passed, w.falseAlarms, random.Float64() < w.rate
			if hit {
				chance = w.recall
			}
			if random.Float64() < chance {
				stratum = &flagged
			}
			switch {
			case !hit:
				stratum.Misses++
			case random.Float64() < w.skips:
				stratum.Unknown++
			default:
				stratum.Hits++
			}
		}
		rate, interval := stats.Powered(flagged, passed)
		if interval.Low <= w.rate && w.rate <= interval.High {
			coverage++
		}
		plain := stats.Wilson(flagged.Hits+passed.Hits, labels)
		bias, width, alone = bias+rate-w.rate, width+interval.High-interval.Low, alone+plain.High-plain.Low
	}
	n := float64(runs)
	return coverage / n, bias / n, width / n, alone / n
}

func TestPoweredCoversTheRateWithFewLabels(t *testing.T) {
	detectors := []world{{recall: 0.95, falseAlarms: 0.02}, {recall: 0.75, falseAlarms: 0.15}, {recall: 0.3, falseAlarms: 0.3}, {recall: 1}}
	for _, labels := range []int{10, 20, 50, 100, 300} {
		worst, mean := 1.0, 0.0
		for _, w := range detectors {
			for _, w.rate = range []float64{0.02, 0.05, 0.1, 0.3, 0.5} {
				coverage, bias, _, _ := w.trial(labels, 2000)
				if worst, mean = min(worst, coverage), mean+coverage/20; coverage < 0.93 || labels >= 100 && math.Abs(bias) > 0.005 {
					t.Errorf("%+v with %d labels: coverage %.3f, bias %.4f", w, labels, coverage, bias)
				}
			}
		}
		if t.Logf("%d labels: coverage %.3f on average, %.3f at worst", labels, mean, worst); mean < 0.95 {
			t.Error("that is too little")
		}
	}
}

func TestPoweredGainsFromAGoodDetector(t *testing.T) {
	for w, most := range map[world]float64{
		{rate: 0.3, recall: 0.95, falseAlarms: 0.02}: 0.55,
		{rate: 0.3, recall: 0.75, falseAlarms: 0.15}: 0.9,
		{rate: 0.3, recall: 0.3, falseAlarms: 0.3}:   1.02,
	} {
		_, _, width, alone := w.trial(200, 500)
		if t.Logf("%+v: %.2f of the width from the labels alone", w, width/alone); width > most*alone {
			t.Errorf("want at most %v", most)
		}
	}
}

func TestPoweredCoversTheRateWhenOnlyFalseAnswersAreSkipped(t *testing.T) {
	coverage, bias, _, _ := world{rate: 0.3, recall: 0.75, falseAlarms: 0.15, skips: 0.5}.trial(300, 1000)
	if coverage < 0.95 || bias > -0.05 {
		t.Errorf("coverage %.3f with a bias of %.3f", coverage, bias)
	}
}

func TestPoweredLiesInItsInterval(t *testing.T) {
	stratum := rapid.Custom(func(t *rapid.T) stats.Stratum {
		count := rapid.IntRange(0, 40)
		return stats.Stratum{
			Size: rapid.Uint64Range(0, 1e7).Draw(t, "size"),
			Hits: count.Draw(t, "hits"), Misses: count.Draw(t, "misses"), Unknown: count.Draw(t, "unknown"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		rate, interval := stats.Powered(stratum.Draw(t, "flagged"), stratum.Draw(t, "passed"))
		if !(0 <= interval.Low && interval.Low <= rate+1e-12 && rate-1e-12 <= interval.High && interval.High <= 1) {
			t.Fatalf("%v in %v", rate, interval)
		}
	})
}
