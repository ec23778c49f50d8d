package notify

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// firingLasts is far ahead because Alertmanager takes an alert past its end for resolved,
	// and an alerter or a store that is away must not read as that.
	firingLasts = 7 * 24 * time.Hour
	// eventLasts gives a notice that nothing resolves the time to pass Alertmanager's grouping.
	eventLasts = time.Hour

	alertsPath = "/api/v2/alerts"
)

type postableAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

// Restate posts alerts to Alertmanager, which takes those that it has already as the same, and forgets them when it restarts.
func (r *Receiver) Restate(ctx context.Context, notices []Notice) error {
	alerts := make([]postableAlert, len(notices))
	for i, n := range notices {
		alerts[i] = alertOf(n)
	}
	to := *r.URL
	to.Path, to.RawPath = strings.TrimSuffix(strings.TrimSuffix(to.Path, "/"), alertsPath)+alertsPath, ""
	return r.post(ctx, &to, "", alerts)
}

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func alertOf(n Notice) postableAlert {
	alert := postableAlert{
		Labels:      map[string]string{"alertname": n.Rule, "severity": n.Severity, "service": "plumbline"},
		Annotations: map[string]string{"summary": n.Summary}, StartsAt: n.Since, GeneratorURL: n.Link,
	}
	for _, name := range slices.Sorted(maps.Keys(n.Labels)) {
		label := notInLabelName.ReplaceAllString(name, "_")
		for _, taken := alert.Labels[label]; taken; _, taken = alert.Labels[label] {
			label += "_"
		}
		alert.Labels[label] = n.Labels[name]
	}
	switch n.Type {
	case Firing:
		alert.EndsAt = time.Now().Add(firingLasts)
	case Resolved, Withdrawn:
		alert.EndsAt = n.Time
	default:
		alert.Labels["notice"], alert.StartsAt, alert.EndsAt = n.ID, n.Time, time.Now().Add(eventLasts)
	}
	var lines []string
	for _, a := range n.Answers {
		lines = append(lines, a.line()+a.quoted())
	}
	if lines != nil {
		alert.Annotations["description"] = strings.Join(lines, "\n")
	}
	return alert
}
