package output

import (
	"encoding/json"
	"slices"

	"plumbline/services/cli/internal/bench/internal/row"
)

// noteColumn is the one column that HCMBench's rows lack.
const noteColumn = "plumbline"

// Note says where a row came from and how it fared.
type Note struct {
	// Row counts from 1.
	Row int `json:"row"`
	// Stamp is a hash of the whole input and of the processors that the row has been through.
	Stamp        string    `json:"stamp"`
	InputTokens  int       `json:"input_tokens,omitempty"`
	OutputTokens int       `json:"output_tokens,omitempty"`
	Errors       []Failure `json:"errors,omitempty"`
	// Gaps tell of pipelines that gave a result although a part, such as one judge, failed.
	Gaps []Failure `json:"gaps,omitempty"`
}

// Failure is why a processor gave a row nothing.
type Failure struct {
	// Step counts the processors from 1. It is 0, with no Processor, for a row that could not be read.
	Step      int    `json:"step"`
	Processor string `json:"processor,omitempty"`
	Reason    string `json:"reason"`
}

func (f Failure) String() string {
	if f.Processor == "" {
		return f.Reason
	}
	return f.Processor + ": " + f.Reason
}

// Failed reports whether the processor of that number failed.
func (n Note) Failed(step int) bool {
	return slices.ContainsFunc(n.Errors, func(f Failure) bool { return f.Step == step })
}

// Fault completes "the row" with the first thing that went wrong. It is empty if nothing did.
func (n Note) Fault() string {
	switch {
	case len(n.Errors) > 0:
		return "failed: " + n.Errors[0].String()
	case len(n.Gaps) > 0:
		return "was checked in part: " + n.Gaps[0].String()
	}
	return ""
}

// NoteOf returns the zero Note for a row that another program wrote.
func NoteOf(r *row.Row) (note Note) {
	if json.Unmarshal([]byte(r.Get(noteColumn).Raw), &note) != nil {
		return Note{}
	}
	return note
}
