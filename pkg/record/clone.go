package record

import (
	"maps"
	"slices"
)

// Clone returns a copy that shares nothing changeable with r.
func (r Result) Clone() Result {
	r.Tags = maps.Clone(r.Tags)
	r.Score = clonePointer(r.Score)
	r.Claims = slices.Clone(r.Claims)
	for i := range r.Claims {
		r.Claims[i].Score = clonePointer(r.Claims[i].Score)
	}
	r.Spans = slices.Clone(r.Spans)
	for i := range r.Spans {
		r.Spans[i].Evidence = slices.Clone(r.Spans[i].Evidence)
		r.Spans[i].Fix = clonePointer(r.Spans[i].Fix)
	}
	r.Corrected = clonePointer(r.Corrected)
	r.Edits = slices.Clone(r.Edits)
	if r.Recheck = clonePointer(r.Recheck); r.Recheck != nil {
		r.Recheck.Score = clonePointer(r.Recheck.Score)
	}
	r.Splits = slices.Clone(r.Splits)
	for i := range r.Splits {
		r.Splits[i].Texts = slices.Clone(r.Splits[i].Texts)
	}
	r.Judgements = slices.Clone(r.Judgements)
	for i := range r.Judgements {
		r.Judgements[i].Score = clonePointer(r.Judgements[i].Score)
		r.Judgements[i].Units = slices.Clone(r.Judgements[i].Units)
	}
	r.FactChecks = slices.Clone(r.FactChecks)
	for i := range r.FactChecks {
		r.FactChecks[i].Sources = slices.Clone(r.FactChecks[i].Sources)
	}
	r.cloneTriples()
	r.cloneCrossChecks()
	r.Grounding = r.Grounding.clone()
	r.Violations = slices.Clone(r.Violations)
	r.Metrics = maps.Clone(r.Metrics)
	r.Stages = slices.Clone(r.Stages)
	return r
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
