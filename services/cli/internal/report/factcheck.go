package report

import (
	"cmp"
	"fmt"

	"plumbline/pkg/record"
)

var findingStyles = map[string]style{
	record.FindingSupported: green, record.FindingRefuted: red, record.FindingDisputed: yellow, record.FindingUnverified: dim, record.FindingFailed: magenta,
}

// factChecks shows each claim's finding, with the passages that decided it.
func (c *card) factChecks() {
	for _, check := range c.rec.Result.FactChecks {
		finding := styled(findingStyles[check.Finding], check.Finding)
		if check.Confidence > 0 {
			finding.add(dim, fmt.Sprintf(" %.2f", check.Confidence))
		}
		if claim := cmp.Or(check.Statement, check.Claim); claim != "" {
			finding.add(plain, "  “"+shorten(claim)+"”")
		}
		c.field(dim, "Fact check", finding.add(dim, "  "+check.Reason))
		if check.Confidence == 0 {
			continue
		}
		for _, source := range check.Sources {
			c.quote(source.Excerpt, shorten(cmp.Or(source.URL, source.Title, source.Type)))
		}
	}
}

// factCheckFailure is why the first claim that failed did, or empty.
func factCheckFailure(result *record.Result) string {
	for _, check := range result.FactChecks {
		if check.Finding == record.FindingFailed {
			return check.Reason
		}
	}
	return ""
}
