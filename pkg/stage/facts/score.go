package facts

import (
	"errors"
	"slices"

	"plumbline/pkg/record"
)

// score is the paper's aggregation. A ruling that failed counts as the worst that it could have been: major issues, or
// not grounded. Its judge stays in the denominator, so no failure raises a score.
func (s *settings) score(result *record.Result, opinions []opinion) {
	g := &record.Grounding{Eligibility: record.Ineligible}
	failed, grounded := false, 0.0
	for i, o := range opinions {
		j := o.written(s.Judges[i].Model)
		g.Judges, failed, grounded = append(g.Judges, j), failed || j.Errors != nil, grounded+one(j.Sentences == record.Grounded)
		switch {
		case j.Instructions == record.NoIssues, j.Instructions == record.MinorIssues:
			g.Eligibility = record.Eligible
		case j.Instructions == record.JudgeFailed && g.Eligibility != record.Eligible:
			g.Eligibility = record.EligibilityUnknown
		}
	}
	eligible := one(g.Eligibility == record.Eligible)
	g.Unadjusted = grounded / float64(len(opinions))
	g.Final = eligible * g.Unadjusted
	result.Grounding = g

	set := func(name string, value float64) {
		delete(result.Metrics, name)
		result.AddMetric(name, value)
	}
	set(record.GroundingFinal, g.Final)
	set(record.GroundingUnadjusted, g.Unadjusted)
	set(record.GroundingIneligible, one(g.Eligibility == record.Ineligible))
	set(record.GroundingFailed, one(failed))
	for _, j := range g.Judges {
		if set(record.GroundingFinal+"/"+j.Model, eligible*one(j.Sentences == record.Grounded)); j.Errors != nil {
			result.AddMetric(record.ScoreErrors, 1)
		}
	}
}

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (o opinion) written(model string) record.GroundingJudge {
	j := record.GroundingJudge{Model: model, Instructions: o.rating.grade, Reason: o.rating.reason, Baseline: o.rating.baseline, Sentences: record.Ungrounded}
	for claim, f := range o.findings {
		if f.Label.False() {
			j.Objections = append(j.Objections, record.Objection{Claim: claim, Kind: string(f.Label), Reason: f.Reason, Excerpt: f.Excerpt})
		}
	}
	if o.rating.err != nil {
		j.Instructions, j.Errors = record.JudgeFailed, []string{o.rating.err.Error()}
	}
	if o.err != nil {
		j.Sentences, j.Errors = record.JudgeFailed, slices.Compact(append(j.Errors, o.err.Error()))
	} else if len(o.findings) > 0 && j.Objections == nil {
		j.Sentences = record.Grounded
	}
	return j
}

// fail gives the answer its zeros. Left out of the means, an answer that no judge can read would raise its model's.
func (s *settings) fail(result *record.Result, reason string) {
	err := errors.New(reason)
	s.score(result, slices.Repeat([]opinion{{rating: rating{err: err}, err: err}}, len(s.Judges)))
	if open(result) {
		result.Void(reason)
	}
}

// open reports whether no earlier stage has settled the verdict. A correction may already rest on one that did.
func open(result *record.Result) bool {
	return result.Verdict == "" || result.Verdict == record.Unverifiable
}
