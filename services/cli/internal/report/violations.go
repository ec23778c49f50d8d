package report

import "plumbline/pkg/record"

var severityStyles = map[record.Severity]style{record.SeverityLow: dim, record.SeverityMedium: yellow, record.SeverityHigh: red}

// violations shows each suspect pattern with its words.
func (c *card) violations() {
	response := []rune(c.rec.Event.Response)
	for _, v := range c.rec.Result.Violations {
		line := styled(severityStyles[v.Severity], v.Type.Title()+" ("+string(v.Severity)+")")
		if v.Placed() {
			line.add(bold, "  “"+shorten(between(response, v.Start, v.End))+"”")
		}
		c.field(dim, "Pattern", line.add(plain, "  "+v.Reason))
	}
}
