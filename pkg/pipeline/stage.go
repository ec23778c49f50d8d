// Package pipeline reads pipelines from YAML, checks that each stage gets its inputs,
// and runs records through them.
package pipeline

import (
	"context"

	"plumbline/pkg/record"
)

// Stage is one step of a pipeline. It knows nothing of the bus or the store.
type Stage interface {
	// Process adds to each record's result. It may be called from several goroutines, and again
	// with the same record after a failure. What a record gets must not depend on the others in
	// its batch. An error fails the batch, whose records are then tried one at a time.
	Process(ctx context.Context, records []*record.Record) error
}

// Kind is a stage that a pipeline's YAML can name.
type Kind struct {
	Name string
	// Defaults returns a pointer to fresh settings, over which the stage's YAML keys are decoded.
	Defaults func() Settings
}

// Settings is the configuration of one stage.
type Settings interface {
	// Describe checks the settings and says what the stage does, without loading anything.
	Describe() (Description, error)
	// Open loads what the stage needs, downloading it if necessary.
	Open(ctx context.Context) (Stage, error)
}

// Description is what a pipeline must know about a stage before it runs.
type Description struct {
	// Needs lists what an earlier stage must give, and Gives what this one adds.
	Needs, Gives []Part
	// After is Needs for a stage that also runs where the earlier one was skipped or failed.
	After []Part
	// Fail, if set, writes the stage's failure into a result, in place of the rule for what it gives.
	Fail func(result *record.Result, reason string)
	// Version changes whenever the same input could get another output: it covers the stage's
	// method, settings, models and prompts.
	Version string
}

// Part is a portion of the result that one stage gives and a later one needs. What a stage gives
// also decides what its failure means.
type Part string

// The parts of a result.
const (
	// Claims is the response cut into claims. A failure makes the verdict an error.
	Claims Part = "claims"
	// Verdict is the verdict, score, labels and spans. A failure makes the verdict an error.
	Verdict Part = "verdict"
	// Correction is the corrected text and its edits. A failure sets correction_error and keeps the verdict.
	Correction Part = "correction"
	// Recheck is the finding on the corrected text. A failure makes that finding an error.
	Recheck Part = "recheck"
	// Violations is the suspect patterns. A failure is noted among them, and changes nothing else.
	Violations Part = "violations"
)

// StageFunc is a Stage made of one function.
type StageFunc func(ctx context.Context, records []*record.Record) error

// Process calls f.
func (f StageFunc) Process(ctx context.Context, records []*record.Record) error {
	return f(ctx, records)
}
