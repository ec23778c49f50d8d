package amount

import (
	"testing"
	"time"
)

func TestShare(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "1": 1, "0.07": 0.07, "7%": 0.07, "7 %": 0.07, "100%": 1} {
		if got, err := Share(text); err != nil || got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10", "-0.1", "NaN", "101%", "0,5"} {
		if got, err := Share(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestDuration(t *testing.T) {
	const day = 24 * time.Hour
	for text, want := range map[string]time.Duration{
		"0": 0, "90s": 90 * time.Second, "24H": day, "7d": 7 * day, "1.5d": 36 * time.Hour, "1d 12h": 36 * time.Hour, "2w": 14 * day,
	} {
		if got, err := Duration(text); err != nil || got != want {
			t.Errorf("%q: %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "5", "-5m", "d", "1d5", "7days", "9999w2000000h"} {
		if got, err := Duration(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
