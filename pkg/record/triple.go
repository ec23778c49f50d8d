package record

import "slices"

// Triple is a fact of the response as an edge of a graph, with a claim's labels.
type Triple struct {
	Subject  string `json:"subject"`
	Relation string `json:"relation"`
	Object   string `json:"object"`
	// Label is empty, and Score nil, where the triple could not be checked.
	Label Label `json:"label,omitempty"`
	// Score is the judge's probability that the sources do not entail the triple.
	Score *float64 `json:"score"`
	// Start and End cover the words that state the triple, less those that it shares with an earlier one.
	Start int `json:"start"`
	End   int `json:"end"`
	// Reason says why a triple is false or unchecked, and Evidence is the passage that bears on it most.
	Reason   string     `json:"reason,omitempty"`
	Evidence []Evidence `json:"evidence,omitempty"`
	// Corrected is what a corrector put in a false triple's place. Removed says that it took the false words out instead.
	Corrected *Fact `json:"corrected,omitempty"`
	Removed   bool  `json:"removed,omitempty"`
}

// Fact is the words of a triple.
type Fact struct {
	Subject  string `json:"subject"`
	Relation string `json:"relation"`
	Object   string `json:"object"`
}

// Fact returns the triple's words.
func (t *Triple) Fact() Fact { return Fact{t.Subject, t.Relation, t.Object} }

// String joins the words with spaces.
func (f Fact) String() string { return f.Subject + " " + f.Relation + " " + f.Object }

func (r *Result) cloneTriples() {
	r.Triples = slices.Clone(r.Triples)
	for i := range r.Triples {
		t := &r.Triples[i]
		t.Score, t.Evidence, t.Corrected = clonePointer(t.Score), slices.Clone(t.Evidence), clonePointer(t.Corrected)
	}
}
