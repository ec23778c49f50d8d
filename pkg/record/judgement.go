package record

import "slices"

// The metrics that several stages add to.
const (
	// InputTokens and OutputTokens count what LLM calls took, failed ones too.
	InputTokens  = "input_tokens"
	OutputTokens = "output_tokens"
	// ScoreErrors counts the Splits and Judgements that have an Error.
	ScoreErrors = "score_errors"
)

// Split is the original or the corrected text in units that can be judged one by one.
type Split struct {
	// Of is "original" or "corrected", and Level is "sentence" or "claim".
	Of    string   `json:"of"`
	Level string   `json:"level"`
	Texts []string `json:"texts,omitempty"`
	// Error says why there are no Texts.
	Error string `json:"error,omitempty"`
}

// Judgement is one judge's score for the original or the corrected text. It has no bearing on the verdict.
type Judgement struct {
	// Name is also the key of Score in the result's metrics.
	Name  string `json:"name"`
	Judge string `json:"judge"`
	Of    string `json:"of,omitempty"`
	// Score is the support of the worst unit, so 1 is good. It is nil where there is an Error.
	Score *float64 `json:"score"`
	Error string   `json:"error,omitempty"`
	Units []Unit   `json:"units,omitempty"`
}

// Unit is the support for one sentence or claim, or for a whole text.
type Unit struct {
	Text  string  `json:"text"`
	Score float64 `json:"score"`
	// Reply is what an LLM wrote. Where one reply rules on several units, the first holds it.
	Reply string `json:"reply,omitempty"`
}

// AddMetric adds to a metric, which starts at 0.
func (r *Result) AddMetric(name string, amount float64) {
	if r.Metrics == nil {
		r.Metrics = map[string]float64{}
	}
	r.Metrics[name] += amount
}

// Split returns the latest split of a text at a level, or nil.
func (r *Result) Split(of, level string) *Split {
	for i, split := range slices.Backward(r.Splits) {
		if split.Of == of && split.Level == level {
			return &r.Splits[i]
		}
	}
	return nil
}

// AddSplit appends a split, and counts its error.
func (r *Result) AddSplit(split Split) {
	if r.Splits = append(r.Splits, split); split.Error != "" {
		r.AddMetric(ScoreErrors, 1)
	}
}

// AddJudgement appends a judgement, and sets its metric or counts its error.
func (r *Result) AddJudgement(judgement Judgement) {
	r.Judgements = append(r.Judgements, judgement)
	if delete(r.Metrics, judgement.Name); judgement.Score != nil {
		r.AddMetric(judgement.Name, *judgement.Score)
	} else {
		r.AddMetric(ScoreErrors, 1)
	}
}
