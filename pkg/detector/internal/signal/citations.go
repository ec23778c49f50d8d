package signal

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"plumbline/pkg/evidence"
	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

// References checks an answer's links and citations. Unlike those of an Analysis, its findings
// decide by themselves, and their ranges are bytes of the response.
type References struct {
	Event *record.Event

	// known holds the sources' links by their normal form, and byHost the same by host.
	known  map[string]bool
	byHost map[string][]string
	// numbered gives the sources that call themselves, or a part of themselves, by a number.
	numbered map[int][]int
}

// Citations returns a finding for each citation in a claim that names no passage, or one that does not back
// the words before it while another does. The analyses are those of the claim's statements, if it has any.
func (r *References) Citations(at text.Range, analyses []*Analysis) []Finding {
	var findings []Finding
	citations := text.Citations(r.Event.Response[at.Start:at.End])
	for from, i := at.Start, 0; i < len(citations); {
		// Neighbours such as "[1][2]" back the same words together.
		group := i + 1
		for group < len(citations) && citations[group].Start-citations[group-1].End <= 2 {
			group++
		}
		backed := text.Range{Start: from, End: at.Start + citations[i].Start}
		if group == len(citations) && (i == 0 || citations[i].Inline) {
			backed.End = at.End
		}
		// A passage that is merely named in the sentence may be compared or said to lack something.
		if !citations[i].Inline || len(citations) == 1 && len(analyses) > 0 {
			analyses = dropBefore(analyses, backed.Start)
			findings = append(findings, r.judge(citations[i:group], at.Start, support(analyses, backed))...)
		}
		from, i = at.Start+citations[group-1].End, group
	}
	return findings
}

// dropBefore drops the statements that end before an offset of the response.
func dropBefore(analyses []*Analysis, offset int) []*Analysis {
	for len(analyses) > 1 {
		if own, ok := analyses[0].Origin(0, len(analyses[0].Text)); ok && own.End > offset {
			break
		}
		analyses = analyses[1:]
	}
	return analyses
}

// named returns the sources that a citation's number may mean: the context in that place, one with that id,
// and one with a line that opens with the number, as "[2]" or "Passage 2:". The system prompt is -1.
func (r *References) named(number int) []int {
	if r.numbered == nil {
		r.numbered = map[int][]int{}
		r.gatherNumbers(-1, r.Event.System)
		for i, context := range r.Event.Contexts {
			r.number(i, i+1)
			if id, err := strconv.Atoi(context.ID); err == nil {
				r.number(i, id)
			}
			r.gatherNumbers(i, context.Text)
		}
		for _, turn := range r.Event.History {
			if evidence.Counts(turn) {
				r.gatherNumbers(-1, turn.Text)
			}
		}
	}
	return r.numbered[number]
}

func (r *References) gatherNumbers(source int, body string) {
	const longestLabel = 24
	for line := range strings.Lines(body) {
		line = strings.TrimLeft(line, " \t#*")
		if labels := text.Citations(line[:min(len(line), longestLabel)]); len(labels) > 0 && labels[0].Start == 0 {
			r.number(source, labels[0].Numbers[0].Number)
		}
	}
}

func (r *References) number(source, number int) {
	if known := r.numbered[number]; len(known) == 0 || known[len(known)-1] != source {
		r.numbered[number] = append(known, source)
	}
}

// backing is how much of some words each context holds.
type backing struct {
	terms    map[int]evidence.Terms
	hits     map[int]evidence.Hit
	share    func(evidence.Terms) float32
	best     int
	bestHeld float32
}

func support(analyses []*Analysis, at text.Range) backing {
	b := backing{terms: map[int]evidence.Terms{}, hits: map[int]evidence.Hit{}, best: -1}
	var a *Analysis
	var words evidence.Terms
	for i := range analyses {
		if own, ok := analyses[i].Origin(0, len(analyses[i].Text)); ok && own.Start >= at.End {
			break
		}
		var here evidence.Terms
		for _, w := range analyses[i].Content {
			if origin, ok := analyses[i].Origin(int(w.Start), int(w.End)); ok && origin.Start >= at.Start && origin.End <= at.End {
				here |= w.term
			}
		}
		if here != 0 {
			a, words = analyses[i], here
		}
	}
	if a == nil {
		return b
	}
	b.share = func(terms evidence.Terms) float32 { return a.query.Share(terms&words) / a.query.Share(words) }
	for _, hit := range a.Hits {
		if _, seen := b.hits[hit.Context]; !seen {
			b.hits[hit.Context] = hit
		}
		b.terms[hit.Context] |= hit.Own | hit.Topic
		if held := b.share(b.terms[hit.Context]); hit.Context >= 0 && held > b.bestHeld {
			b.best, b.bestHeld = hit.Context, held
		}
	}
	return b
}

func (r *References) judge(group []text.Citation, offset int, b backing) []Finding {
	var findings []Finding
	var held evidence.Terms
	var cited []text.Cited
	for _, citation := range group {
		marker := r.Event.Response[offset+citation.Start : offset+citation.End]
		// A footnote mark that was copied with the source's own words cites nothing of ours.
		if hit, ok := b.hits[b.best]; ok && !citation.Inline && strings.Index(hit.Text, marker) > 0 {
			continue
		}
		for _, c := range citation.Numbers {
			c.Start, c.End = c.Start+offset, c.End+offset
			cited = append(cited, c)
			for _, source := range r.named(c.Number) {
				held |= b.terms[source]
			}
		}
	}
	at := text.Range{Start: offset + group[0].Start, End: offset + group[len(group)-1].End}
	missing := slices.IndexFunc(cited, func(c text.Cited) bool { return len(r.named(c.Number)) == 0 })
	finding := Finding{Range: at, Kind: record.LabelUnsupported}
	switch {
	case missing >= 0:
		finding.Reason = fmt.Sprintf("There is no passage %d.", cited[missing].Number)
	case len(cited) > 0 && b.bestHeld >= 0.6 && b.share(held) <= b.bestHeld-0.4:
		finding.Reason = fmt.Sprintf("Passage %d says this, and the one cited does not.", b.best+1)
	default:
		return nil
	}
	if wrong := cited[max(missing, 0)]; b.bestHeld >= 0.6 {
		finding.Evidence = []evidence.Hit{b.hits[b.best]}
		finding.Fix, finding.Replaced = strconv.Itoa(b.best+1), text.Range{Start: wrong.Start, End: wrong.End}
	}
	return append(findings, finding)
}
