package model

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"plumbline/pkg/model/internal/graph"
	"plumbline/pkg/model/internal/tokenizer"
)

// layout is how a kind of checker was trained to be asked. The wording is fixed by its weights, to the letter.
type layout struct {
	before, between, after string // around the premise and the claim
	lead                   string // a special token that comes first
	join                   join
	maxTokens              int // where the checker was trained on another length than its base model
}

// join is what keeps the premise and the claim apart.
type join int

const (
	asPair     join = iota // the tokenizer's layout of two texts
	byEndToken             // one text, with the end-of-sequence token in the middle
	byWording              // one text
)

var layouts = map[string]layout{
	"pair":      {},
	"minicheck": {join: byEndToken, maxTokens: 2048},
	"factcg": {
		join: byWording, maxTokens: 2048,
		between: "\n\nChoose your answer: based on the paragraph above can we conclude that \"",
		after:   "\"?\n\nOPTIONS:\n- Yes\n- No\nI think the answer is ",
	},
	"hhem": {
		join: byWording, lead: "<pad>",
		before:  " Determine if the hypothesis is true given the premise?\n\nPremise: ",
		between: "\n\nHypothesis: ",
	},
	"lettucedetect": {before: "Summarize the following text:\n", between: "\noutput:", maxTokens: 4096},
}

// layoutOf goes by the setting, then by the model's name, then by its architecture. The name matters because
// MiniCheck and FactCG have the config.json of any other pair classifier.
func layoutOf(spec Spec, config *graph.Config) (layout, error) {
	name := spec.Format
	for _, known := range []string{"minicheck", "factcg"} {
		if name == "" && strings.Contains(strings.ToLower(modelName(spec.Name)), known) {
			name = known
		}
	}
	switch config.Verdict() {
	case graph.FirstToken:
		name = cmp.Or(name, "hhem")
	case graph.EachToken:
		name = cmp.Or(name, "lettucedetect")
	case graph.Answer:
		if name != "minicheck" {
			return layout{}, errors.New("of the models that write text only MiniCheck is known: if this is one, set format to minicheck")
		}
		l := layouts[name]
		l.before = "predict: "
		return l, nil
	case graph.WholePair:
	}
	return layouts[cmp.Or(name, "pair")], nil
}

// modelName is the last part of a hub name or folder, passing over the snapshots/COMMIT of the hub's cache.
func modelName(name string) string {
	if path, err := filepath.Abs(name); err == nil {
		name = path
	}
	if parent := filepath.Dir(name); filepath.Base(parent) == "snapshots" {
		name = filepath.Dir(parent)
	}
	return filepath.Base(name)
}

func (l layout) format(t *tokenizer.Tokenizer) (format, error) {
	if l.join == asPair {
		return l.pairFormat(t), nil
	}
	opening, closing := t.Around()
	if len(closing) == 0 {
		return nil, errors.New("the tokenizer has no end-of-sequence token")
	}
	if l.lead != "" {
		id, ok := t.Special(l.lead)
		if !ok {
			return nil, fmt.Errorf("the tokenizer lacks the special token %s", l.lead)
		}
		opening = append(opening, id)
	}
	return l.singleFormat(t, opening, closing), nil
}
