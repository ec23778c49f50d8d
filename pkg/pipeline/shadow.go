package pipeline

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plumbline/pkg/record"
)

// ReusedMetric is the metric of a shadow's result that counts the leading stages which it took from the live one.
const ReusedMetric = "reused_stages"

func (s *step) detects() bool { return s.gives(Claims) || s.gives(Verdict) }

// findDetection names each run of leading steps that give only claims and verdicts. The pipeline has a
// detection to offer if no later step gives those again.
func (p *Pipeline) findDetection() {
	hash := sha256.New()
	for i, s := range p.steps {
		if !s.detects() || slices.ContainsFunc(s.Gives, func(part Part) bool { return part != Claims && part != Verdict }) {
			break
		}
		// A result knows its stages by name.
		fmt.Fprintln(hash, s.name, revision(p.steps[i:i+1]))
		p.leading = append(p.leading, fmt.Sprintf("%.6x", hash.Sum(nil)))
	}
	p.offers = len(p.leading) > 0 && !slices.ContainsFunc(p.steps[len(p.leading):], (*step).detects)
}

// noteDetection is called before anything but the leading steps adds to the record.
func (p *Pipeline) noteDetection(rec *record.Record) {
	if !p.offers || rec.Detection != nil {
		return
	}
	rec.Detection = &record.Detection{Revision: p.leading[len(p.leading)-1], Stages: len(rec.Result.Stages), Splits: len(rec.Result.Splits)}
	if len(rec.Result.Metrics) > 0 {
		rec.Detection.Metrics = maps.Clone(rec.Result.Metrics)
	}
}

// Shadow starts the record with which this pipeline shadows a finished live one. If it begins with the
// very stages that gave the live verdict, the record has their findings, timings and tokens, and Run
// goes on after them.
func (p *Pipeline) Shadow(live *record.Record) *record.Record {
	rec := record.New(live.Event, live.Received)
	rec.Ready, rec.Result.Role = live.Ready, record.RoleShadow
	was, d := live.Result.Clone(), live.Detection
	if d == nil || !slices.Contains(p.leading, d.Revision) || was.Verdict == record.Error ||
		strings.Contains(was.Revision, "+") || // Workers of several revisions made it.
		d.Stages < 0 || d.Stages > len(was.Stages) || d.Splits < 0 || d.Splits > len(was.Splits) {
		return rec
	}
	if was.Stages = was.Stages[:d.Stages]; !p.has(Verdict, &was) { // A condition left it unchecked.
		return rec
	}
	r := &rec.Result
	r.Verdict, r.Reason, r.Score, r.Risk, r.Coverage, r.Depth = was.Verdict, was.Reason, was.Score, was.Risk, was.Coverage, was.Depth
	r.Claims, r.Spans, r.FactChecks = was.Claims, was.Spans, was.FactChecks
	r.Triples, r.Grounding = was.Triples, was.Grounding
	for i := range r.Triples { // What the live corrector made of them is no part of the detection.
		r.Triples[i].Corrected, r.Triples[i].Removed = nil, false
	}
	r.Stages, r.Splits = was.Stages, was.Splits[:d.Splits]
	maps.Copy(r.Metrics, d.Metrics)
	r.Metrics[ReusedMetric] = float64(d.Stages)
	return rec
}
