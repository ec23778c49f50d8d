package alerter

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"plumbline/services/alerter/internal/notify"
	"plumbline/services/alerter/internal/rules"
)

// play makes one check a minute: B is broken, d doubtful, s sound, ? has no reading and ! fails.
// It returns the first letter of each check's notice, or a dot.
func play(rule rules.Rule, checks string) string {
	s := ruleState{Alerts: map[string]alert{}}
	var told strings.Builder
	for minute, check := range checks {
		var readings []reading
		if at, known := map[rune]level{'B': broken, 'd': doubtful, 's': sound}[check]; known {
			readings = []reading{{level: at}}
		}
		notices := s.advance(&rule, readings, check == '!', time.Unix(int64(minute)*60, 0))
		if len(notices) == 0 {
			told.WriteByte('.')
		}
		for _, n := range notices {
			told.WriteByte(n.Type[len("alert.")])
		}
	}
	return told.String()
}

func TestTimelines(t *testing.T) {
	patient := rules.Rule{For: time.Minute, ResolveAfter: 2 * time.Minute}
	for _, c := range []struct {
		rule         rules.Rule
		checks, want string
	}{
		{rules.Rule{}, "sdBBdBdsd", "..f....r."},
		{patient, "BsBdB?BB", ".......f"},
		{patient, "BBssBss?ss!sss", ".f...........r"},
		{rules.Rule{ForgetAfter: 2 * time.Minute}, "B?d?!!?B", "f.....wf"},
	} {
		if got := play(c.rule, c.checks); got != c.want {
			t.Errorf("%s gives %s, want %s", c.checks, got, c.want)
		}
	}
}

func TestOnlyEvidenceChangesAnAlert(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wait, calm := rapid.IntRange(0, 2).Draw(t, "for"), rapid.IntRange(0, 2).Draw(t, "resolve_after")
		checks := rapid.StringMatching(`[Bsd?!]{1,60}`).Draw(t, "checks")
		told := play(rules.Rule{For: time.Duration(wait) * time.Minute, ResolveAfter: time.Duration(calm) * time.Minute}, checks)
		firing := false
		for i := range checks {
			want := byte('.')
			if !firing && strings.HasSuffix(checks[:i+1], strings.Repeat("B", wait+1)) {
				want, firing = 'f', true
			} else if firing && strings.HasSuffix(checks[:i+1], strings.Repeat("s", calm+1)) {
				want, firing = 'r', false
			}
			if told[i] != want {
				t.Fatalf("%s gives %s", checks, told)
			}
		}
	})
}

func TestSlicesBeyondTheBoundAreCounted(t *testing.T) {
	var readings []reading
	for i := range 500 {
		readings = append(readings, reading{notify.Notice{Labels: map[string]string{"tenant": fmt.Sprint(i)}, Value: new(float64(i))}, broken})
	}
	s, rule := ruleState{Alerts: map[string]alert{}}, new(rules.Rule)
	notices := s.advance(rule, readings, false, time.Now())
	if len(notices) != mostAlerts+1 || notices[0].Labels["tenant"] != "499" || notices[mostAlerts].Count != 500-mostAlerts {
		t.Fatalf("got %d notices", len(notices))
	}
	if notices = append(s.advance(rule, readings, false, time.Now()), s.advance(rule, nil, true, time.Now())...); len(notices) != 0 {
		t.Errorf("got %+v", notices)
	}
	if notices = s.advance(rule, nil, false, time.Now()); len(notices) != 1 || notices[0].Type != notify.Withdrawn {
		t.Errorf("got %+v", notices)
	}
}
