// Package model runs text-pair classifiers through ONNX Runtime: how well does a premise support a claim?
//
// A Library opens a Classifier for each Spec, fetching and preparing the model on first use.
package model

import "errors"

// ErrTooLong reports a pair with more tokens than Classifier.MaxTokens. Pairs are never cut short.
var ErrTooLong = errors.New("the pair is too long for the model")

// Pair is a claim and the text that should support it. Both are plain text: "[SEP]" in them is five characters.
type Pair struct {
	Premise string
	Claim   string
}

// Token is the bytes Claim[Start:End], without the white space around them.
// A token of white space alone is empty, and tokens that share a character overlap.
type Token struct {
	Start, End int
}

// Reading is what a model makes of one Pair. A slice is empty where the model cannot give it.
type Reading struct {
	// The three probabilities add up to 1. A model that only tells supported from unsupported leaves Contradiction at 0.
	Support, Neutral, Contradiction float32
	// Tokens are the claim's tokens, in order.
	Tokens []Token
	// Summary is the last layer's hidden state at the position that the classifier reads, such as [CLS].
	Summary []float32
	// States holds the last layer's hidden state of each of Tokens, one after another, each Classifier.Width long.
	States []float32
	// TokenFalse is a token classifier's probability that each of Tokens is unsupported.
	// Neutral is then the highest of them.
	TokenFalse []float32
}
