package alerter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"plumbline/services/alerter/internal/notify"
	"plumbline/services/alerter/internal/rules"
)

// mostAlerts bounds the slices of one rule that have an alert of their own. One more alert counts the rest.
const mostAlerts = 50

var otherSlices = map[string]string{"slices": "others"}

// level is where a slice stands.
type level int

const (
	// sound is at or below the level that resolves, and doubtful between that and the threshold.
	sound level = iota
	doubtful
	broken
)

// reading is what a check found for one slice. Of the notice, it has the labels and the figures.
type reading struct {
	notify.Notice
	level level
}

// ruleState is what is remembered of a rule.
type ruleState struct {
	Subject string
	// Start is when the rule came into force.
	Start time.Time
	// Alerts are those that fire or are about to, by their labels.
	Alerts map[string]alert
	Taken  taken `json:",omitzero"`
}

type alert struct {
	// Notice is the one that announced the alert, with the latest figures. It has no ID until the alert fires.
	Notice    notify.Notice
	Receivers []string
	// Turned is since when every check has spoken for a change: to firing, or to resolved. Seen is the last reading.
	Turned, Seen time.Time
}

func (a alert) firing() bool { return a.Notice.ID != "" }

func (a alert) withdrawn(why string, now time.Time) addressed {
	n := a.Notice.As(notify.Withdrawn, now)
	n.Summary, n.Value, n.Count = why+" The last finding was: "+n.Summary, nil, 0
	return addressed{n, a.Receivers}
}

func keyOf(labels map[string]string) string { return fmt.Sprintf("%q", labels) }

// advance applies one check, and returns the notices that follow. A slice with no reading is unknown: it
// neither fires nor resolves. If the check failed, it is not forgotten either.
func (s *ruleState) advance(rule *rules.Rule, readings []reading, failed bool, now time.Time) (notices []addressed) {
	// The worst slices get the alerts that are left.
	slices.SortStableFunc(readings, func(a, b reading) int { return cmp.Compare(*cmp.Or(b.Value, new(0.0)), *cmp.Or(a.Value, new(0.0))) })
	unread, others := maps.Clone(s.Alerts), uint64(0)
	for _, r := range readings {
		key := keyOf(r.Labels)
		delete(unread, key)
		if _, known := s.Alerts[key]; !known && r.level == broken && len(s.Alerts) >= mostAlerts {
			others++
			continue
		}
		notices = append(notices, s.apply(rule, r, now)...)
	}
	delete(unread, keyOf(otherSlices))
	for _, key := range slices.Sorted(maps.Keys(unread)) {
		switch a := s.Alerts[key]; {
		case !a.firing():
			delete(s.Alerts, key)
		case !failed && rule.ForgetAfter > 0 && now.Sub(a.Seen) >= rule.ForgetAfter:
			notices = append(notices, a.withdrawn("There have been too few answers to tell for "+span(rule.ForgetAfter)+".", now))
			delete(s.Alerts, key)
		default:
			a.Turned = time.Time{}
			s.Alerts[key] = a
		}
	}
	if !failed {
		notices = append(notices, s.countOthers(rule, others, now)...)
	}
	return notices
}

// countOthers never says resolved, since the slices that it counted may only have grown too small to tell.
func (s *ruleState) countOthers(rule *rules.Rule, others uint64, now time.Time) []addressed {
	r := reading{Notice: notify.Notice{Labels: otherSlices, Count: others, Summary: "No slice is known to break the rule without an alert of its own."}}
	if others > 0 {
		r.level, r.Summary = broken, fmt.Sprintf("Slices that break the rule beyond the %d with alerts of their own: %d.", mostAlerts, others)
	}
	notices := s.apply(rule, r, now)
	if len(notices) > 0 && others == 0 {
		notices[0].Type = notify.Withdrawn
	}
	return notices
}

// apply returns at most one notice.
func (s *ruleState) apply(rule *rules.Rule, r reading, now time.Time) []addressed {
	key := keyOf(r.Labels)
	a := s.Alerts[key]
	turning, wait := r.level == broken, rule.For
	if a.firing() {
		turning, wait = r.level == sound, rule.ResolveAfter
		a.Notice.Summary, a.Notice.Value, a.Notice.Count, a.Notice.Link = r.Summary, r.Value, r.Count, r.Link
	} else if a.Notice = r.Notice; !turning {
		delete(s.Alerts, key)
		return nil
	}
	if a.Seen = now; !turning {
		a.Turned = time.Time{}
	} else if a.Turned.IsZero() {
		a.Turned = now
	}
	switch {
	case !turning || now.Sub(a.Turned) < wait:
		s.Alerts[key] = a
		return nil
	case a.firing():
		delete(s.Alerts, key)
		return []addressed{{a.Notice.As(notify.Resolved, now), a.Receivers}}
	default:
		n := r.As(notify.Firing, now)
		n.Rule, n.Severity, n.Since = rule.Name, rule.Severity, n.Time
		s.Alerts[key] = alert{Notice: n, Receivers: rule.Receivers, Seen: now}
		return []addressed{{n, rule.Receivers}}
	}
}
