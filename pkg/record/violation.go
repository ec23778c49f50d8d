package record

import "cmp"

// Violation is a suspect pattern in the code points [Start, End) of the response. It has no bearing on the verdict.
type Violation struct {
	Type     ViolationType `json:"type"`
	Severity Severity      `json:"severity"`
	Start    int           `json:"start"`
	End      int           `json:"end"`
	Reason   string        `json:"reason"`
}

// ViolationType names a pattern.
type ViolationType string

// The patterns.
const (
	// FabricatedCitation is a citation, link or attribution of something that no source has.
	FabricatedCitation ViolationType = "potential_fabricated_citation"
	// InternalContradiction is a statement that goes against an earlier one of the same answer.
	InternalContradiction ViolationType = "internal_contradiction"
	// UnsupportedSpecific is a time, price, percentage or other figure that no source has.
	UnsupportedSpecific ViolationType = "unsupported_specific_info"
	// LowAlignment covers an answer of whose words the sources hold too few.
	LowAlignment ViolationType = "low_context_alignment"
	// DetectionError stands alone, and says that the search for patterns failed.
	DetectionError ViolationType = "detection_error"
)

// Severity is how much a violation should worry a reader.
type Severity string

// The severities.
const (
	SeverityLow    Severity = "low"
	SeverityMedium Severity = "medium"
	SeverityHigh   Severity = "high"
)

// Title is the type in words for a reader.
func (t ViolationType) Title() string {
	return cmp.Or(map[ViolationType]string{
		FabricatedCitation: "Citation not in the sources", InternalContradiction: "Contradicts itself",
		UnsupportedSpecific: "Figure not in the sources", LowAlignment: "Far from the sources", DetectionError: "Patterns not checked",
	}[t], string(t))
}

// Placed reports whether the violation points at some words, and is not about the answer as a whole.
func (v Violation) Placed() bool { return v.Type != LowAlignment && v.Type != DetectionError }
