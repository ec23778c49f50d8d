package record

import "slices"

// The metrics of FACTS Grounding. Each runs from 0 to 1.
const (
	// GroundingFinal is the answer's share of the final score. With "/" and a judge's model after it, it is that judge's part.
	GroundingFinal      = "grounding_final"
	GroundingUnadjusted = "grounding_unadjusted"
	// GroundingIneligible is 1 where every judge found major issues, and GroundingFailed where any judge failed. Else they are 0.
	GroundingIneligible = "grounding_ineligible"
	GroundingFailed     = "grounding_failed"
)

// The values of Grounding.Eligibility.
const (
	Eligible   = "eligible"
	Ineligible = "ineligible"
	// EligibilityUnknown means that a judge failed, and that no other let the answer through. It scores as Ineligible does.
	EligibilityUnknown = "unknown"
)

// The values of GroundingJudge.Instructions and GroundingJudge.Sentences. Either may be JudgeFailed.
const (
	NoIssues    = "no_issues"
	MinorIssues = "minor_issues"
	MajorIssues = "major_issues"
	Grounded    = "grounded"
	Ungrounded  = "ungrounded"
	JudgeFailed = "failed"
)

// Grounding is what the judges of FACTS Grounding made of a response.
type Grounding struct {
	// Unadjusted is the share of all Judges that found it Grounded. Final is the same if it is Eligible, else 0.
	Unadjusted  float64          `json:"unadjusted"`
	Final       float64          `json:"final"`
	Eligibility string           `json:"eligibility"`
	Judges      []GroundingJudge `json:"judges"`
}

// GroundingJudge is one judge's two rulings.
type GroundingJudge struct {
	Model string `json:"model"`
	// Instructions is how well the response does what was asked, beside the Baseline answer, and Reason is why.
	Instructions string `json:"instructions"`
	Reason       string `json:"reason,omitempty"`
	Baseline     string `json:"baseline,omitempty"`
	// Sentences is Ungrounded if the judge has Objections, or if the response is empty.
	Sentences  string      `json:"sentences"`
	Objections []Objection `json:"objections,omitempty"`
	// Errors say why either ruling is JudgeFailed.
	Errors []string `json:"errors,omitempty"`
}

// Objection is a judge's ruling against one claim.
type Objection struct {
	// Claim is an index into the result's claims.
	Claim int `json:"claim"`
	// Excerpt is the words of a source that decided it, as the judge quotes them.
	Excerpt string `json:"excerpt,omitempty"`
	// Kind is "contradicted" or "unsupported".
	Kind   string `json:"kind"`
	Reason string `json:"reason,omitempty"`
}

func (g *Grounding) clone() *Grounding {
	if g = clonePointer(g); g != nil {
		g.Judges = slices.Clone(g.Judges)
		for i := range g.Judges {
			j := &g.Judges[i]
			j.Objections, j.Errors = slices.Clone(j.Objections), slices.Clone(j.Errors)
		}
	}
	return g
}
