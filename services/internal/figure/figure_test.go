package figure

import (
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestRoundingHidesNoAnswer(t *testing.T) {
	for share, want := range map[Share]string{
		{0, 0}: "– –", {0, 5000}: "0% 0.0–0.1%", {1, 5000}: "<0.1% 0.0–0.2%", {4999, 5000}: ">99.9% 99.8–100.0%", {35, 122}: "28.7% 21.4–37.3%",
	} {
		if got := share.Percent() + " " + share.Between(); got != want {
			t.Errorf("%v is %s, want %s", share, got, want)
		}
	}
}

func TestStepsCoverTheirRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds, buckets := rapid.Int64Range(0, 1e10).Draw(t, "seconds"), rapid.Int64Range(1, 60).Draw(t, "buckets")
		if step := Step(time.Unix(0, 0), time.Unix(seconds, 0), buckets); step*buckets < seconds || Day%step != 0 && step%Day != 0 {
			t.Fatalf("the step is %d", step)
		}
	})
}
