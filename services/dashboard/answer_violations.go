package dashboard

import "plumbline/pkg/record"

// pattern is a violation with the words that it points at.
type pattern struct {
	record.Violation
	Tone, Words string
}

var severityTones = map[record.Severity]string{record.SeverityLow: "neutral", record.SeverityMedium: "warn", record.SeverityHigh: "bad"}

// Patterns are the violations to show.
func (a *answer) Patterns() []pattern {
	response, patterns := []rune(a.Event.Response), make([]pattern, a.Rows(len(a.Violations)))
	for i := range patterns {
		v := a.Violations[i]
		patterns[i] = pattern{Violation: v, Tone: severityTones[v.Severity]}
		if v.Placed() && 0 <= v.Start && v.Start <= v.End && v.End <= len(response) {
			patterns[i].Words = string(response[v.Start:v.End])
		}
	}
	return patterns
}
