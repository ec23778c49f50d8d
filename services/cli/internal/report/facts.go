package report

import (
	"cmp"
	"fmt"
	"strings"

	"plumbline/pkg/record"
)

var rulingStyles = map[string]style{
	record.Eligible: green, record.NoIssues: green, record.Grounded: green, record.MinorIssues: yellow,
	record.Ineligible: red, record.MajorIssues: red, record.Ungrounded: red, record.EligibilityUnknown: magenta, record.JudgeFailed: magenta,
}

// grounding shows the two scores of FACTS Grounding, and each judge's rulings.
func (c *card) grounding() {
	g := c.rec.Result.Grounding
	if g == nil || c.rec.Result.Verdict == record.Error { // The reason has named each judge.
		return
	}
	eligibility := strings.Replace(g.Eligibility, record.EligibilityUnknown, "eligibility unknown", 1)
	c.field(dim, "FACTS", styled(plain, fmt.Sprintf("final %.2f, unadjusted %.2f, ", g.Final, g.Unadjusted)).add(rulingStyles[g.Eligibility], eligibility))
	for _, j := range g.Judges {
		line := styled(bold, shorten(j.Model)).
			add(dim, "  instructions: ").add(rulingStyles[j.Instructions], strings.ReplaceAll(j.Instructions, "_", " ")).
			add(dim, "  sentences: ").add(rulingStyles[j.Sentences], j.Sentences)
		if j.Instructions != record.NoIssues && j.Reason != "" {
			line.add(plain, "  "+shorten(j.Reason))
		}
		c.field(dim, "Judge", line)
		for _, o := range j.Objections {
			if claims := c.rec.Result.Claims; o.Claim < len(claims) && !claims[o.Claim].Label.False() { // A false one has its span.
				c.field(dim, "Outvoted", styled(plain, "“"+shorten(claims[o.Claim].Text)+"”").add(dim, "  "+shorten(o.Reason)))
			}
		}
		for _, reason := range j.Errors {
			c.field(magenta, "Not heard", styled(plain, reason))
		}
	}
}

// groundingFailure is why the first judge that failed did, or empty.
func groundingFailure(result *record.Result) (failure string) {
	if result.Grounding != nil {
		for _, j := range result.Grounding.Judges {
			failure = cmp.Or(failure, cmp.Or(j.Errors...))
		}
	}
	return failure
}
