package detector

import (
	"cmp"
	"math"
	"slices"

	"plumbline/pkg/detector/internal/cascade"
	"plumbline/pkg/detector/internal/signal"
	"plumbline/pkg/record"
)

const (
	// certain is the score of a link or citation that a look-up shows to be wrong.
	certain  = 0.95
	highRisk = 0.8
)

// conclude writes the result.
func (c *check) conclude() {
	r := c.result
	r.Score, r.Risk, r.Reason, r.Coverage, r.Spans = nil, "", "", 1, []record.Span{}
	for i := range r.Claims {
		claim := &r.Claims[i]
		claim.Label, claim.Score, claim.DecidedBy = record.LabelNotAClaim, nil, "signals"
	}
	if len(c.Scores) == 0 {
		if r.Verdict = record.NoClaims; c.Declines {
			r.Verdict = record.Abstained
		}
		return
	}
	score, spans := c.weigh()
	references := signal.References{Event: c.Event, Corpus: c.Corpus}
	var claims, checked float64
	for from, to := 0, 0; from < len(c.Scores); from = to {
		for to < len(c.Scores) && c.Scores[to].Claim == c.Scores[from].Claim {
			to++
		}
		claim := &r.Claims[c.Scores[from].Claim]
		found := slices.Concat(spans[from:to]...)
		if c.label(claim, c.Scores[from:to]) {
			checked++
			if wrong := c.wrongReferences(&references, c.Scores[from:to], found); len(wrong) > 0 {
				if len(found) == 0 {
					claim.Score, claim.DecidedBy = rounded(max(*claim.Score, certain)), "signals"
				}
				found, score = merge(found, wrong), max(score, certain)
			}
		}
		claims++
		for _, span := range found {
			if claim.Label != record.LabelContradicted {
				claim.Label = span.Kind
			}
		}
		r.Spans = append(r.Spans, found...)
	}
	r.Coverage = checked / claims
	c.setVerdict(score)
}

// weigh returns the answer's score, and the spans of each statement that is held to be false.
func (c *check) weigh() (float64, [][]record.Span) {
	spans := make([][]record.Span, len(c.Scores))
	if !slices.ContainsFunc(c.Scores, func(s cascade.Score) bool { return !s.Unread }) {
		return 0, spans
	}
	score := *rounded(c.score(c.Scores))
	if score < c.settings.Threshold {
		return score, spans
	}
	for i, flagged := range cascade.Flagged(c.Scores) {
		if !flagged {
			continue
		}
		spans[i] = c.Spans(&c.Scores[i])
		if c.partial != "" && !slices.ContainsFunc(spans[i], func(s record.Span) bool { return s.Kind == record.LabelContradicted }) {
			spans[i], c.Scores[i].Unread, c.unreadable = nil, true, c.partial
		}
	}
	return score, spans
}

// label gives a claim the score of its worst statement, and reports whether all of them were read.
func (c *check) label(claim *record.Claim, scores []cascade.Score) bool {
	worst := slices.MaxFunc(scores, func(a, b cascade.Score) int { return cmp.Compare(a.Logit, b.Logit) })
	if slices.ContainsFunc(scores, func(s cascade.Score) bool { return s.Unread }) {
		claim.Label, claim.DecidedBy = "", ""
		return false
	}
	claim.Label, claim.Score = record.LabelSupported, rounded(float64(worst.Probability()))
	if worst.Opinion != nil {
		claim.DecidedBy = "nli"
	}
	return true
}

// wrongReferences marks a claim's invented links and, where its words hold, its wrong citations.
func (c *check) wrongReferences(references *signal.References, scores []cascade.Score, found []record.Span) []record.Span {
	if c.partial != "" {
		return nil
	}
	at := c.Ranges[scores[0].Claim]
	findings := references.Links(at)
	if scores[0].Form != record.FormCode && !slices.ContainsFunc(found, func(s record.Span) bool { return s.Fix == nil }) {
		analyses := make([]*signal.Analysis, len(scores))
		for i := range scores {
			analyses[i] = scores[i].Analysis
		}
		findings = append(findings, references.Citations(at, analyses)...)
	}
	spans := make([]record.Span, len(findings))
	for i, f := range findings {
		spans[i] = c.Span(f)
	}
	return spans
}

// merge orders two lists of spans. Where they overlap, the exact ones stand.
func merge(estimated, exact []record.Span) []record.Span {
	estimated = slices.DeleteFunc(estimated, func(s record.Span) bool {
		return slices.ContainsFunc(exact, func(e record.Span) bool { return e.Start < s.End && e.End > s.Start })
	})
	return slices.SortedFunc(slices.Values(append(estimated, exact...)), func(a, b record.Span) int { return a.Start - b.Start })
}

func (c *check) setVerdict(score float64) {
	r := c.result
	switch {
	case len(r.Spans) > 0:
		r.Verdict, r.Risk = record.Hallucinated, record.RiskMedium
		if score = max(score, c.settings.Threshold); score >= highRisk {
			r.Risk = record.RiskHigh
		}
	case r.Coverage < 1:
		r.Verdict, r.Reason = record.Unverifiable, c.unreadable
		return
	default:
		r.Verdict, r.Risk = record.Supported, record.RiskLow
	}
	r.Score = rounded(score)
	if r.Depth == record.DepthAudited {
		r.Metrics["narrowed_score"] = *rounded(c.narrowedScore())
	}
}

func rounded(p float64) *float64 { return new(math.Round(p*1e4) / 1e4) }
