package dashboard

import (
	"testing"

	"plumbline/pkg/record"
)

func TestAnswerShowsItsCrossCheck(t *testing.T) {
	const ferry, bridge = "The ferry sails at noon.", "The bridge opened in 1990."
	rec := checked(record.Event{
		ID: "x", Model: "llama-3.3", Question: "How do I cross the sound?", Response: ferry + " " + bridge,
		Samples: []record.Sample{{Model: "<b>vicuna</b>", Text: ferry}},
	}, record.Hallucinated)
	result := &rec.Result
	result.Corrected = nil
	result.Claims = []record.Claim{{End: 24, Text: ferry, Label: record.LabelSupported}, {Start: 25, End: 51, Text: bridge, Label: record.LabelContradicted}}
	result.Spans = []record.Span{{
		Start: 25, End: 51, Text: bridge, Kind: record.LabelContradicted, Reason: "Samples that back this: 0 of 2. Against it: 1.",
		Evidence: []record.Evidence{{Context: -1, Field: "generated[0]", Start: 25, End: 51}},
	}}
	result.Generated = []record.Generated{{Model: "qwen3", Temperature: new(0.7), Text: ferry + " The bridge opened in 1975."}, {Model: "qwen3", Error: "the model refused"}}
	result.CrossChecks = []record.CrossCheck{{
		Name: "crosscheck", Method: "explicit", Score: new(0.625),
		Models:    []record.EvidenceModel{{Model: "<b>vicuna</b>", Samples: 1, Weight: 0.5}, {Model: "qwen3", Samples: 2, Missing: 1, Weight: 0.5}},
		Sentences: []record.CrossSentence{{Score: 0.25, ByModel: []float64{0, 0.5}}, {Claim: 1, Score: 1, ByModel: []float64{1, 1}}},
		Faults:    []string{"generated[1] (qwen3) is missing: the model refused"}, Warnings: []string{"The evidence model vicuna is of the llama family."},
	}}
	r := newRig(t)
	r.add(rec)
	b := r.browser()
	b.Open("/results/x")
	holds(t, b.Text("#cross-check-0"), "<b>vicuna</b>", "weight 50%", "1 missing", "generated[1] (qwen3) is missing", "llama family", ferry)
	holds(t, b.Text("#cross-check-0 td.warn"), "0.50")
	holds(t, b.Text("#findings blockquote"), "Sample 2 · qwen3")
	holds(t, b.Text("#sample-2 mark"), "The bridge opened in 1975.")
	holds(t, b.Text("#samples"), "generated at temperature 0.7", "the model's own temperature", "the model refused")
}
