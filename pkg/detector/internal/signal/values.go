package signal

import (
	"fmt"
	"slices"
	"strings"

	"plumbline/pkg/evidence"
	"plumbline/pkg/internal/lex"
	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

// checkValues asks of each number, date and time whether the source gives it, or another, to the same thing.
// Those within the settled ranges have been checked already.
func (a *Analysis) checkValues(settled []text.Range) {
	for _, claimed := range a.Quantities {
		words := a.within(claimed.Start, claimed.End)
		if len(words) == 0 || slices.ContainsFunc(settled, func(r text.Range) bool { return r.Start <= claimed.Start && claimed.End <= r.End }) {
			continue
		}
		// The "5" of "4 out of 5" is a scale, which sources take for granted.
		claimed.Loose = claimed.Loose || strings.HasSuffix(a.Text[:claimed.Start], "out of ")
		s := a.slot(text.Range{Start: claimed.Start, End: claimed.End})
		c, rival := a.contestValue(&s, claimed)
		if c.found {
			a.vouch(words)
		}
		// A denied value ("not 30 days") and a loose one ("one reviewer") are not settled by a look-up.
		if words[0].Is(lex.Negated) && !c.found && !slices.ContainsFunc(c.rivalWords(), isNegated) || claimed.Loose && c.rival.firmness < 0.75 {
			continue
		}
		set(words, wordValueKind, valueKind(claimed))
		a.record(words, &c)
		a.Features[claimValueLead] = max(a.Features[claimValueLead], c.lead())
		a.Features[claimNovelValues] += flag(!c.found)
		switch {
		case c.lost(&s, 0.3):
			a.void(words)
			start, end, fix := text.Restate(a.Text, claimed, c.rival.hit.Text, rival)
			// A value that the statement already gives is no fix for one that it may have worked out, such as a total.
			if !c.found && slices.ContainsFunc(a.Quantities, func(q text.Quantity) bool { return q.Agrees(rival) }) {
				fix = ""
			}
			a.Findings = append(a.Findings, Finding{
				Range: s.Range, Kind: record.LabelContradicted, Evidence: []evidence.Hit{c.rival.hit},
				Reason: fmt.Sprintf("The source says %s.", strings.TrimSuffix(c.rival.hit.Text[rival.Start:rival.End], ".")),
				Fix:    fix, Replaced: text.Range{Start: start, End: end},
			})
		case !c.found:
			a.Findings = append(a.Findings, Finding{Range: s.Range, Kind: record.LabelUnsupported, Reason: "No source gives this " + noun(claimed.Kind) + "."})
		}
	}
}

func isNegated(w lex.Word) bool { return w.Is(lex.Negated) }

func (c *contest) rivalWords() []lex.Word {
	if c.rival.hit.Passage == nil {
		return nil
	}
	return c.rival.hit.Words
}

func (a *Analysis) contestValue(s *slot, claimed text.Quantity) (c contest, rival text.Quantity) {
	var others []text.Range
	for rank, hit := range a.Hits {
		all := hit.Quantities()
		if crowded(len(a.Quantities), len(all)) {
			if at := slices.IndexFunc(all, claimed.Agrees); at >= 0 && !c.found {
				c.enter(a.attach(s, hit, text.Range{Start: all[at].Start, End: all[at].End}, nil), true)
			}
			continue
		}
		for i, q := range all {
			agrees := claimed.Agrees(q)
			// A value that the statement itself gives elsewhere is still a rival: the two may be swapped.
			if !agrees && (rank >= 10 || q.Loose || !text.Rivals(claimed, q) && !unitInKey(a.Text, claimed, hit, q)) {
				continue
			}
			others = appendRivals(others[:0], all, i)
			best := c.rival.firmness
			if c.enter(a.attach(s, hit, text.Range{Start: q.Start, End: q.End}, others), agrees); c.rival.firmness > best {
				rival = q
			}
		}
	}
	return c, rival
}

// appendRivals adds the ranges of a passage's other values that could stand in the place of the one at i.
func appendRivals(ranges []text.Range, all []text.Quantity, i int) []text.Range {
	for j, other := range all {
		if j != i && text.Rivals(all[i], other) {
			ranges = append(ranges, text.Range{Start: other.Start, End: other.End})
		}
	}
	return ranges
}

// unitInKey reports whether a bare number has the claimed value's unit in its label, as in "Days to harvest: 62".
func unitInKey(statement string, claimed text.Quantity, hit evidence.Hit, given text.Quantity) bool {
	if given.Kind != text.Number || claimed.Unit == "" || !strings.HasSuffix(hit.Text[:given.Start], ": ") {
		return false
	}
	clause := clauseAt(hit.Words, given.Start)
	return slices.ContainsFunc(lex.Append(nil, statement[claimed.NumberEnd:claimed.End]), func(unit lex.Word) bool {
		return slices.ContainsFunc(hit.Words, func(w lex.Word) bool { return w.Clause == clause && w.Stem == unit.Stem })
	})
}

// valueKind orders values by how exactly a source must give them.
func valueKind(q text.Quantity) float32 {
	switch {
	case q.Kind == text.Weekday || q.Kind == text.Month:
		return 1
	case q.Hedge != text.Exact || q.Kind == text.Ordinal:
		return 2
	case q.Kind == text.Number && q.Value <= 12:
		return 3
	}
	return 4
}

func noun(kind text.Kind) string {
	switch kind {
	case text.Clock:
		return "time"
	case text.Date, text.Year, text.Month, text.Weekday:
		return "date"
	case text.Identifier:
		return "identifier"
	default:
		return "figure"
	}
}
