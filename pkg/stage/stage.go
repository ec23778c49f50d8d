// Package stage lists the stages that a pipeline can name. Each lives in a folder below this one.
package stage

import (
	"plumbline/pkg/detector"
	"plumbline/pkg/judge"
	"plumbline/pkg/llm"
	"plumbline/pkg/model"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/stage/correct"
	"plumbline/pkg/stage/crosscheck"
	"plumbline/pkg/stage/detect"
	"plumbline/pkg/stage/extract"
	"plumbline/pkg/stage/factcheck"
	"plumbline/pkg/stage/generate"
	judgestage "plumbline/pkg/stage/judge"
	"plumbline/pkg/stage/passthrough"
	"plumbline/pkg/stage/recheck"
	"plumbline/pkg/stage/score"
	"plumbline/pkg/stage/sentencize"
	"plumbline/pkg/stage/vote"
)

// Kinds returns every stage. Those that use a model open it from models.
func Kinds(models *model.Library) []pipeline.Kind {
	detectors, llms := detector.NewPool(models), llm.NewPool()
	judges := judge.NewPool(models, llms)
	return []pipeline.Kind{
		sentencize.Kind(llms),
		detect.Kind(detectors),
		correct.Kind(detectors, llms),
		recheck.Kind(detectors),
		judgestage.Kind(detectors, judges),
		extract.Kind(llms),
		score.Kind(judges),
		vote.Kind(),
		generate.Kind(llms),
		crosscheck.Kind(detectors, judges, llms),
		factcheck.Kind(detectors, judges),
		passthrough.Kind(),
	}
}
