package report

import (
	"fmt"

	"plumbline/pkg/record"
)

// mostHeld is how many triples that are not flagged are listed.
const mostHeld = 12

// triples lists the answer's graph, with every flagged triple and what became of it.
func (c *card) triples() {
	label, held := "Triples", 0
	write := func(f record.Fact) string {
		return fmt.Sprintf("%s → %s → %s", shorten(f.Subject), shorten(f.Relation), shorten(f.Object))
	}
	for _, t := range c.rec.Result.Triples {
		line := styled(yellow, "? ")
		if t.Label.False() {
			line = styled(red, "✗ ")
		} else if held++; held > mostHeld {
			continue
		} else if t.Label == record.LabelSupported {
			line = styled(green, "✓ ")
		}
		if line.add(plain, write(t.Fact())); t.Corrected != nil {
			line.add(dim, "  now ").add(green, write(*t.Corrected))
		} else if t.Removed {
			line.add(dim, "  removed")
		}
		c.field(dim, label, line)
		label = ""
	}
	if held > mostHeld {
		c.field(dim, label, styled(dim, fmt.Sprintf("and %d more that are not flagged", held-mostHeld)))
	}
}
