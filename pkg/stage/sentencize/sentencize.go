// Package sentencize is the stage that cuts a response into claims, one for each sentence, heading,
// table row or block of code.
package sentencize

import (
	"context"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

// version changes whenever a response could be cut differently.
const version = "1"

// Kind is the stage "sentencize". It has no settings.
func Kind() pipeline.Kind {
	return pipeline.Kind{Name: "sentencize", Defaults: func() pipeline.Settings { return &settings{} }}
}

type settings struct{}

func (*settings) Describe() (pipeline.Description, error) {
	return pipeline.Description{Gives: []pipeline.Part{pipeline.Claims}, Version: version}, nil
}

func (*settings) Open(context.Context) (pipeline.Stage, error) { return stage{}, nil }

type stage struct{}

func (stage) Process(_ context.Context, records []*record.Record) error {
	for _, r := range records {
		r.Result.Claims = Claims(r.Event.Response)
	}
	return nil
}

// Claims cuts a response into unchecked claims, with offsets in code points. It never returns nil.
func Claims(response string) []record.Claim {
	sentences, index := text.Sentences(response), text.NewIndex(response)
	claims := make([]record.Claim, len(sentences))
	for i, s := range sentences {
		claims[i] = record.Claim{
			Start: index.Point(s.Start), End: index.Point(s.End), Text: response[s.Start:s.End], Form: s.Form,
		}
	}
	return claims
}
