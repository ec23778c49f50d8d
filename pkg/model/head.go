package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// head turns logits into the probabilities of a Reading whose Tokens are set.
type head func(logits []float32, into *Reading) error

type meaning int

const (
	supports meaning = iota + 1
	neutral
	contradicts
)

// meanings is keyed by class names in lower case, with underscores.
var meanings = map[string]meaning{
	"entailment": supports, "entailed": supports, "supported": supports, "supports": supports,
	"consistent": supports, "faithful": supports, "grounded": supports, "factual": supports,

	"neutral": neutral, "not_enough_info": neutral, "not_entailment": neutral, "non_entailment": neutral,
	"not_entailed": neutral, "unsupported": neutral, "not_supported": neutral, "inconsistent": neutral,
	"unfaithful": neutral, "ungrounded": neutral, "hallucinated": neutral, "hallucination": neutral,

	"contradiction": contradicts, "contradicted": contradicts, "refutes": contradicts, "refuted": contradicts,
}

// classMeanings reads class names. Two classes with no names follow the checkers' convention that 1 is supported.
func classMeanings(labels []string) ([]meaning, error) {
	if slices.Equal(labels, []string{"LABEL_0", "LABEL_1"}) || slices.Equal(labels, []string{"0", "1"}) {
		return []meaning{neutral, supports}, nil
	}
	classes := make([]meaning, len(labels))
	for i, label := range labels {
		classes[i] = meanings[strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(label))]
	}
	if len(classes) < 2 || slices.Contains(classes, 0) || !slices.Contains(classes, supports) {
		return nil, fmt.Errorf("its classes %q do not say whether a claim is supported: "+
			"id2label in config.json needs names such as entailment, neutral and contradiction", labels)
	}
	return classes, nil
}

func pairHead(classes []meaning) head {
	return func(logits []float32, into *Reading) error {
		if len(logits) != len(classes) {
			return fmt.Errorf("the model gives %d scores, but config.json names %d classes", len(logits), len(classes))
		}
		sums := [...]*float32{supports: &into.Support, neutral: &into.Neutral, contradicts: &into.Contradiction}
		for class, p := range softmax(logits) {
			*sums[classes[class]] += p
		}
		return nil
	}
}

func softmax(logits []float32) []float32 {
	result, top := make([]float32, len(logits)), slices.Max(logits)
	var sum float32
	for i, logit := range logits {
		result[i] = float32(math.Exp(float64(logit - top)))
		sum += result[i]
	}
	for i := range result {
		result[i] /= sum
	}
	return result
}

func allFinite(values []float32) bool {
	return !slices.ContainsFunc(values, func(v float32) bool { return math.IsNaN(float64(v)) || math.IsInf(float64(v), 0) })
}
