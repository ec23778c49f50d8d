package model

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"plumbline/pkg/model/internal/graph"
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

// headOf reads the classes' names. Two classes with no names follow the checkers' conventions:
// 1 is a supported pair, but a false token.
func headOf(config *graph.Config) (head, error) {
	labels := config.Labels
	unnamed := slices.Equal(labels, []string{"LABEL_0", "LABEL_1"}) || slices.Equal(labels, []string{"0", "1"})
	classes := make([]meaning, len(labels))
	for i, label := range labels {
		classes[i] = meanings[strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(label))]
	}
	switch byToken := config.Verdict() == graph.EachToken; {
	case unnamed && byToken:
		return tokenHead([]meaning{supports, neutral}), nil
	case unnamed:
		return pairHead([]meaning{neutral, supports}), nil
	case slices.Contains(classes, 0) || !slices.Contains(classes, supports):
		return nil, fmt.Errorf("its classes %q do not say whether a claim is supported: "+
			"id2label in config.json needs names such as entailment, neutral and contradiction", labels)
	case byToken:
		return tokenHead(classes), nil
	default:
		return pairHead(classes), nil
	}
}

func pairHead(classes []meaning) head {
	return func(logits []float32, into *Reading) error {
		if len(logits) != len(classes) {
			return fmt.Errorf("the model gives %d scores for a pair, but config.json names %d classes", len(logits), len(classes))
		}
		into.Support, into.Neutral, into.Contradiction = probabilities(logits, classes)
		return nil
	}
}

// tokenHead judges a claim by its worst token. The first row of logits is not the claim's.
func tokenHead(classes []meaning) head {
	return func(logits []float32, into *Reading) error {
		if len(logits) != len(classes)*(1+len(into.Tokens)) {
			return errors.New("a token classifier cannot be run from its ONNX file: it needs model.safetensors")
		}
		into.TokenFalse = make([]float32, 0, len(into.Tokens))
		for row := range slices.Chunk(logits[len(classes):], len(classes)) {
			support, _, _ := probabilities(row, classes)
			into.TokenFalse = append(into.TokenFalse, 1-support)
			into.Neutral = max(into.Neutral, 1-support)
		}
		into.Support = 1 - into.Neutral
		return nil
	}
}

func probabilities(logits []float32, classes []meaning) (support, neither, contradiction float32) {
	if len(classes) == 1 { // one score is the logit of support
		logits, classes = []float32{logits[0], 0}, []meaning{supports, neutral}
	}
	var sums [contradicts + 1]float32
	for class, p := range softmax(logits) {
		sums[classes[class]] += p
	}
	return sums[supports], sums[neutral], sums[contradicts]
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
