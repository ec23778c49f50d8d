// Package stage lists the stages that a pipeline can name. Each lives in a folder below this one.
package stage

import (
	"plumbline/pkg/model"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/stage/passthrough"
	"plumbline/pkg/stage/sentencize"
)

// Kinds returns every stage. Those that use a model open it from models.
func Kinds(models *model.Library) []pipeline.Kind {
	return []pipeline.Kind{
		sentencize.Kind(),
		passthrough.Kind(),
	}
}
