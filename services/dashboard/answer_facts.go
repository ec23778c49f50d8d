package dashboard

import "plumbline/pkg/record"

var rulingTones = map[string]string{
	record.Eligible: "good", record.NoIssues: "good", record.Grounded: "good", record.MinorIssues: "warn",
	record.Ineligible: "bad", record.MajorIssues: "bad", record.Ungrounded: "bad", record.EligibilityUnknown: "error", record.JudgeFailed: "error",
}

// RulingTone is the colour of a ruling of FACTS Grounding.
func (*answer) RulingTone(ruling string) string { return rulingTones[ruling] }

// ClaimText is empty if a later stage has cut the claims anew, and there are fewer.
func (a *answer) ClaimText(claim int) string {
	if claim < 0 || claim >= len(a.Claims) {
		return ""
	}
	return a.Claims[claim].Text
}
