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
	Event  *record.Event
	Corpus *evidence.Corpus

	// known holds the sources' links by their normal form, and byHost the same by host.
	known  map[string]bool
	byHost map[string][]string
}

// Links returns a finding for each link in a range of the response that no source has.
func (r *References) Links(at text.Range) []Finding {
	var findings []Finding
	for _, link := range text.Links(r.Event.Response[at.Start:at.End]) {
		place := text.Range{Start: at.Start + link.Start, End: at.Start + link.End}
		normal := normalLink(r.Event.Response[place.Start:place.End])
		if r.gatherLinks(); r.known[normal] {
			continue
		}
		finding := Finding{Range: place, Kind: record.LabelUnsupported, Reason: "No source has this link."}
		if link.Email {
			finding.Reason = "No source has this address."
		}
		if others := r.byHost[hostOf(normal)]; len(others) == 1 {
			finding.Kind, finding.Reason = record.LabelContradicted, fmt.Sprintf("The source gives %s.", others[0])
			finding.Fix, finding.Replaced = others[0], place
		}
		findings = append(findings, finding)
	}
	return findings
}

func (r *References) gatherLinks() {
	if r.known != nil {
		return
	}
	r.known, r.byHost = map[string]bool{}, map[string][]string{}
	add := func(link string) {
		normal := normalLink(link)
		if host := hostOf(normal); !r.known[normal] {
			r.byHost[host] = append(r.byHost[host], link)
			r.known[normal], r.known[host] = true, true
		}
	}
	texts := []string{r.Event.System, r.Event.Question}
	for _, context := range r.Event.Contexts {
		texts = append(texts, strings.ReplaceAll(context.Text, `\/`, "/"), context.URL, context.ID, context.Title)
	}
	for _, turn := range r.Event.History {
		if !strings.EqualFold(turn.Role, "assistant") {
			texts = append(texts, turn.Text)
		}
	}
	for _, s := range texts {
		for _, link := range text.Links(s) {
			add(s[link.Start:link.End])
		}
		// A source may name a site with no scheme, as in "example.org/help".
		for word := range strings.FieldsSeq(s) {
			if word = strings.Trim(word, `.,;:()"'`); strings.Contains(word, ".") {
				r.known[normalLink(word)] = true
			}
		}
	}
}

func normalLink(link string) string {
	link = strings.ToLower(link)
	for _, prefix := range []string{"https://", "http://", "mailto:", "www."} {
		link = strings.TrimPrefix(link, prefix)
	}
	link, _, _ = strings.Cut(link, "#")
	return strings.TrimSuffix(link, "/")
}

// hostOf returns a link's host, or "@" and the domain of an address.
func hostOf(normal string) string {
	host, _, _ := strings.Cut(normal, "/")
	if at := strings.IndexByte(host, '@'); at >= 0 {
		return host[at:]
	}
	return host
}

// Citations returns a finding for each citation in a claim that names no passage, or one that does not back
// the words before it while another does. The analyses are those of the claim's statements.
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
		if !citations[i].Inline || len(citations) == 1 {
			findings = append(findings, r.judge(citations[i:group], at.Start, support(analyses, backed))...)
		}
		from, i = at.Start+citations[group-1].End, group
	}
	return findings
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
			cited, held = append(cited, c), held|b.terms[c.Number-1]
		}
	}
	at := text.Range{Start: offset + group[0].Start, End: offset + group[len(group)-1].End}
	missing := slices.IndexFunc(cited, func(c text.Cited) bool { return c.Number < 1 || c.Number > len(r.Event.Contexts) })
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
