package grapheval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"plumbline/pkg/record"
	"plumbline/pkg/stage/grapheval/internal/graph"
	"plumbline/pkg/text"
)

// tally is what the facts of one claim come to.
type tally struct {
	claim *record.Claim
	spans []record.Span
	// score is the worst that was found, and nil while nothing was checked.
	score     *float64
	unchecked bool
	judged    bool
	// stated has the words that a triple has already covered.
	stated map[text.Range]bool
}

// conclude writes the claims' labels, the triples, the spans and the coverage.
func (q *inquiry) conclude(ctx context.Context, hearings []*hearing) error {
	r := &q.Result
	r.Triples, r.Spans, r.Reason, r.Coverage = []record.Triple{}, []record.Span{}, "", 1
	var claims, checked float64
	for i := range r.Claims {
		t, heard := &tally{claim: &r.Claims[i], stated: map[text.Range]bool{}}, false
		for ; len(hearings) > 0 && hearings[0].of.Claim == i; hearings, heard = hearings[1:], true {
			if err := q.concludeFact(ctx, t, hearings[0]); err != nil {
				return err
			}
		}
		var floor float64
		t.spans, floor = q.reading.WrongReferences(i, t.spans)
		t.label(heard, floor, q.tier)
		if r.Spans = append(r.Spans, t.spans...); t.claim.Label != record.LabelNotAClaim {
			if claims++; !t.unchecked {
				checked++
			}
		}
	}
	if claims > 0 {
		r.Coverage = checked / claims
	}
	return nil
}

// label settles the claim. floor is the score that its links and citations give it.
func (t *tally) label(heard bool, floor float64, tier string) {
	c := t.claim
	if c.Label, c.Score, c.DecidedBy = record.LabelSupported, t.score, "signals"; t.judged {
		c.DecidedBy = tier
	}
	if floor > 0 && (c.Score == nil || *c.Score < floor) {
		c.Score, c.DecidedBy = &floor, "signals"
	}
	switch {
	case slices.ContainsFunc(t.spans, contradicted):
		c.Label = record.LabelContradicted
	case len(t.spans) > 0:
		c.Label = record.LabelUnsupported
	case t.unchecked:
		c.Label, c.Score, c.DecidedBy = "", nil, ""
	case !heard || t.score == nil:
		c.Label = record.LabelNotAClaim
	}
}

func contradicted(s record.Span) bool { return s.Kind == record.LabelContradicted }

func (q *inquiry) concludeFact(ctx context.Context, t *tally, h *hearing) error {
	if len(h.Triples) == 0 {
		// A sentence that is read for its uncovered words fails too when one of its triples does.
		own, flagged := h.Said, len(t.spans) > 0
		if h.Rest != nil {
			own = h.Rest
		}
		at := q.place(h.of, own.Extent())
		found, spans, err := q.rule(ctx, t, h.of, h.whole, h.Said, at)
		if h.Rest != nil && flagged {
			spans = slices.DeleteFunc(spans, func(s record.Span) bool {
				return found.Label != record.LabelContradicted && s.Start == at.Start && s.End == at.End || !q.touches(s, h.Rest)
			})
		}
		t.spans = append(t.spans, spans...)
		return err
	}
	for i, triple := range h.Triples {
		var part *trial
		if h.whole != nil {
			part = h.parts[i]
		}
		words := triple.Words()
		if len(h.Triples) == 1 {
			words = h.Said
		}
		found, spans, err := q.rule(ctx, t, h.of, part, words, q.place(h.of, triple.Object.Extent()))
		if err != nil {
			return err
		}
		at := q.place(h.of, t.state(triple))
		found.Subject, found.Relation, found.Object = triple.Subject.String(), triple.Relation.String(), triple.Object.String()
		found.Start, found.End = at.Start, at.End
		t.spans, q.Result.Triples = append(t.spans, spans...), append(q.Result.Triples, found)
	}
	return nil
}

// state returns the bytes that state a triple: its object, and those of its other words that no earlier triple has.
func (t *tally) state(triple graph.Triple) text.Range {
	own := slices.DeleteFunc(slices.Concat(triple.Subject, triple.Relation), func(w graph.Word) bool { return t.stated[w.At] })
	own = append(own, triple.Object...)
	for _, w := range own {
		t.stated[w.At] = true
	}
	return own.Extent()
}

// place turns bytes of a statement into code points. Where its words are not the response's own, it is the whole claim.
func (q *inquiry) place(s *statement, bytes text.Range) text.Range {
	if claim := q.Result.Claims[s.Claim]; s.Implied || bytes.Start >= bytes.End {
		return text.Range{Start: claim.Start, End: claim.End}
	}
	return text.Range{Start: q.offsets.Point(bytes.Start), End: q.offsets.Point(bytes.End)}
}

func (q *inquiry) touches(s record.Span, words graph.Phrase) bool {
	start, end := q.offsets.Byte(s.Start), q.offsets.Byte(s.End)
	return slices.ContainsFunc(words, func(w graph.Word) bool { return w.At.Start < end && start < w.At.End })
}

// rule adds a trial of some words to the tally. It returns a triple's label, score, reason and evidence, and the spans
// of what is false: the code points at, unless finer ones can be found.
func (q *inquiry) rule(ctx context.Context, t *tally, s *statement, tried *trial, words graph.Phrase, at text.Range) (record.Triple, []record.Span, error) {
	leave := func(why string) (record.Triple, []record.Span, error) {
		t.unchecked, q.unchecked = true, why
		return record.Triple{Reason: why}, nil, nil
	}
	if tried == nil {
		return leave(q.whyUnread(s))
	}
	found := record.Triple{Label: tried.Label, Evidence: q.evidence(tried)}
	if t.judged = t.judged || !tried.copied; tried.Label == record.LabelNotAClaim {
		return found, nil, nil
	}
	var spans []record.Span
	if !tried.holds() {
		var err error
		if spans, err = q.mark(ctx, tried, words, at); err != nil {
			return found, nil, err
		}
		first := spans[max(slices.IndexFunc(spans, contradicted), 0)]
		if found.Label, found.Reason = first.Kind, first.Reason; len(first.Evidence) > 0 {
			found.Evidence = slices.Clone(first.Evidence)
		}
		if found.Label != record.LabelContradicted && q.reading.Partial != "" {
			return leave(q.reading.Partial)
		}
	}
	score := math.Round((1-tried.Support)*1e4) / 1e4
	if found.Score = &score; *cmp.Or(t.score, &score) <= score {
		t.score = new(score)
	}
	return found, spans, nil
}

// evidence is the place of a trial's best passage. A title has no place in its context's text.
func (q *inquiry) evidence(t *trial) []record.Evidence {
	if t.best != nil {
		if place := q.corpus.Place(*t.best); place.Start < place.End {
			return []record.Evidence{place}
		}
	}
	return []record.Evidence{}
}
