// Package subject holds what the stages that split and score a text agree on.
package subject

import (
	"errors"
	"fmt"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

// The texts.
const (
	Original  = "original"
	Corrected = "corrected"
)

// The levels at which a text is scored.
const (
	Response = "response"
	Sentence = "sentence"
	Claim    = "claim"
)

// Scores is the part of a result that the score stage gives.
const Scores pipeline.Part = "scores"

// Extracted is the part that the extract stage gives for a text.
func Extracted(of string) pipeline.Part {
	return pipeline.Part("extracted claims of the " + of + " text")
}

// After checks the setting "of", and returns the parts that an earlier stage must give for it.
func After(of string) ([]pipeline.Part, error) {
	switch of {
	case Original:
		return nil, nil
	case Corrected:
		return []pipeline.Part{pipeline.Correction}, nil
	}
	return nil, fmt.Errorf("of is %q: use %s or %s", of, Original, Corrected)
}

// Text returns the text that "of" names. A corrector that was skipped has changed nothing, but one that failed has
// left no corrected text: the original must not be scored in its name.
func Text(rec *record.Record, of string) (string, error) {
	switch {
	case of == Corrected && rec.Result.CorrectionError != "":
		return "", errors.New("there is no corrected text, because the corrector failed")
	case of == Corrected && rec.Result.Corrected != nil:
		return *rec.Result.Corrected, nil
	}
	return rec.Event.Response, nil
}

// FailSplit is the Fail of a stage that splits a text.
func FailSplit(of, level string) func(*record.Result, string) {
	return func(result *record.Result, reason string) {
		result.AddSplit(record.Split{Of: of, Level: level, Error: reason})
	}
}
