package dashboard

import (
	"testing"

	"plumbline/pkg/record"
)

func TestAnAnswersPageShowsItsFactChecks(t *testing.T) {
	r, rec := newRig(t), checked(record.Event{ID: "f", Response: "It carries 60 cars. It is red."}, record.Hallucinated)
	rec.Result.Metrics[record.UnreadableFiles] = 2
	rec.Result.FactChecks = []record.FactCheck{
		{
			Claim: "It carries 60 cars.", Statement: "The Petrel carries 60 cars.", Finding: record.FindingRefuted, Confidence: 0.97,
			Sources: []record.FactSource{{Type: "knowledge_base", Title: "Ferries", URL: "ferries.md", Excerpt: "It carries 42 cars."}},
		},
		{Claim: "It is red.", Finding: record.FindingFailed, Reason: "Wikipedia failed."},
	}
	r.add(rec)
	_, page := r.get("/results/f")
	holds(t, page, `badge hallucinated">refuted`, "confidence 0.97", "Looked up as: The Petrel carries 60 cars.", "ferries.md", "It carries 42 cars.",
		`badge error">failed</span></p>`, "Wikipedia failed.", "2 of the knowledge base's files")
}
