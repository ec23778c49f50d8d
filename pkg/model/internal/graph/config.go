package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"plumbline/pkg/model/internal/onnx"
)

// ErrUnknownFamily reports a sound config.json for which no graph can be built.
var ErrUnknownFamily = errors.New("unknown model family")

// Config is what a config.json says of a model. The JSON names are BERT's; other families' names are mapped to them.
type Config struct {
	Architectures []string       `json:"architectures"`
	LabelNames    map[int]string `json:"id2label"`
	Width         int            `json:"hidden_size"`
	InnerWidth    int            `json:"intermediate_size"`
	Layers        int            `json:"num_hidden_layers"`
	Heads         int            `json:"num_attention_heads"`
	Activation    string         `json:"hidden_act"`
	Epsilon       float32        `json:"layer_norm_eps"`
	MaxTokens     int            `json:"max_position_embeddings"`
	SegmentKinds  int            `json:"type_vocab_size"`
	PadID         int            `json:"pad_token_id"`
	PositionKind  string         `json:"position_embedding_type"`
	debertaConfig

	HeadWidth int      `json:"-"`
	Labels    []string `json:"-"` // by class
	family    family
	// firstPosition is the row of the position table that the first token gets.
	firstPosition int
}

type debertaConfig struct {
	Relative         bool   `json:"relative_attention"`
	SharedKeys       bool   `json:"share_att_key"`
	DistanceNorm     string `json:"norm_rel_ebd"`
	DistanceTerms    any    `json:"pos_att_type"` // "p2c|c2p" or a list
	Buckets          int    `json:"position_buckets"`
	MaxDistance      int    `json:"max_relative_positions"`
	PositionsInInput bool   `json:"position_biased_input"`
	PoolerActivation string `json:"pooler_hidden_act"`
	ConvKernel       int    `json:"conv_kernel_size"`
	ConvGroups       int    `json:"conv_groups"`
	ConvActivation   string `json:"conv_act"`
}

type family struct {
	prefix string // of the body's tensors
	words  string // the word embeddings, after the prefix
	adjust func(*Config) error
	build  func(*builder) (logits, states onnx.Value)
}

const bertWords = "embeddings.word_embeddings.weight"

// families is keyed by the class that transformers would load.
var families = map[string]family{
	"DebertaV2ForSequenceClassification":  {"deberta.", bertWords, adjustDeBERTa, buildDeBERTa},
	"BertForSequenceClassification":       {"bert.", bertWords, adjustBERT, buildBERT},
	"RobertaForSequenceClassification":    {"roberta.", bertWords, adjustRoBERTa, buildRoBERTa},
	"XLMRobertaForSequenceClassification": {"roberta.", bertWords, adjustRoBERTa, buildRoBERTa},
}

// ParseConfig reads the content of a config.json. With ErrUnknownFamily it still gives Labels and MaxTokens.
func ParseConfig(data []byte) (*Config, error) {
	c := &Config{debertaConfig: debertaConfig{PositionsInInput: true, PoolerActivation: "gelu", ConvGroups: 1, ConvActivation: "tanh"}}
	if err := json.Unmarshal(data, c); err != nil {
		return nil, err
	}
	c.Labels = make([]string, cmp.Or(len(c.LabelNames), 2))
	for class := range c.Labels {
		c.Labels[class] = cmp.Or(c.LabelNames[class], fmt.Sprint("LABEL_", class))
	}
	var known bool
	if c.family, known = families[c.Architecture()]; !known {
		return c, fmt.Errorf("%w %q: the known ones are %s", ErrUnknownFamily, c.Architecture(),
			strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	if err := c.family.adjust(c); err != nil {
		return c, err
	}
	if min(c.Width, c.InnerWidth, c.Layers, c.Heads, c.MaxTokens) < 1 {
		return nil, errors.New("a size of the model is missing or not positive")
	}
	c.HeadWidth = cmp.Or(c.HeadWidth, c.Width/c.Heads)
	return c, nil
}

// Architecture is the name of the model's class in transformers.
func (c *Config) Architecture() string { return cmp.Or(c.Architectures...) }

func unsupported(setting string, value any) error {
	return fmt.Errorf("%w: %s %v is not supported", ErrUnknownFamily, setting, value)
}

func adjustBERT(c *Config) error {
	if c.PositionKind != "" && c.PositionKind != "absolute" {
		return unsupported("position_embedding_type", c.PositionKind)
	}
	return nil
}

func adjustRoBERTa(c *Config) error {
	c.firstPosition = c.PadID + 1
	c.MaxTokens -= c.firstPosition
	return adjustBERT(c)
}

// adjustDeBERTa accepts the attention that all of Microsoft's v2 and v3 checkpoints use.
func adjustDeBERTa(c *Config) error {
	terms := fmt.Sprint(c.DistanceTerms)
	if !c.Relative || !c.SharedKeys || c.DistanceNorm != "layer_norm" || c.Buckets < 2 ||
		!strings.Contains(terms, "c2p") || !strings.Contains(terms, "p2c") {
		return unsupported("DeBERTa", "without shared, bucketed relative attention")
	}
	if c.ConvKernel > 0 && (c.ConvGroups < 1 || c.Layers < 2) {
		return unsupported("conv_kernel_size", c.ConvKernel)
	}
	if c.MaxDistance < 1 {
		c.MaxDistance = c.MaxTokens
	}
	return nil
}
