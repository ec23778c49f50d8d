// Package stage lists the stages that a pipeline can name. Each lives in a folder below this one.
package stage

import (
	"plumbline/pkg/detector"
	"plumbline/pkg/model"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/stage/correct"
	"plumbline/pkg/stage/detect"
	"plumbline/pkg/stage/passthrough"
	"plumbline/pkg/stage/recheck"
	"plumbline/pkg/stage/sentencize"
)

// Kinds returns every stage. Those that use a model open it from models.
func Kinds(models *model.Library) []pipeline.Kind {
	detectors := detector.NewPool(models)
	return []pipeline.Kind{
		sentencize.Kind(),
		detect.Kind(detectors),
		correct.Kind(detectors),
		recheck.Kind(detectors),
		passthrough.Kind(),
	}
}
