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
	"plumbline/pkg/model/internal/weights"
)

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
	modernBERTConfig
	t5Config

	HeadWidth int      `json:"-"`
	Labels    []string `json:"-"` // by class
	// Unsupported says why Build cannot be used, and is nil if it can.
	Unsupported error `json:"-"`

	family family
	// firstPosition is the row of the position table that the first token gets.
	firstPosition int
}

// Verdict says how a model gives its verdict.
type Verdict int

// The kinds of Verdict.
const (
	WholePair  Verdict = iota // a sequence classifier, and any unknown family
	FirstToken                // a token classifier of which only the first position counts
	EachToken                 // a token classifier: Logits has a row for each of Rows
	Answer                    // a text generator: Logits compares the first tokens of no and yes
)

type family struct {
	prefix  string   // of the body's tensors
	words   []string // after the prefix: the names under which the word embeddings may be saved
	verdict Verdict
	adjust  func(*Config) error
	build   func(*builder) (logits, states onnx.Value)
}

var (
	bertWords   = []string{"embeddings.word_embeddings.weight"}
	modernWords = []string{"embeddings.tok_embeddings.weight"}
	t5Words     = []string{"shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"}
)

const hhem = "HHEMv2ForSequenceClassification"

// families is keyed by the class that transformers would load.
var families = map[string]family{
	"DebertaV2ForSequenceClassification":  {"deberta.", bertWords, WholePair, adjustDeBERTa, buildDeBERTa},
	"BertForSequenceClassification":       {"bert.", bertWords, WholePair, adjustBERT, buildBERT},
	"RobertaForSequenceClassification":    {"roberta.", bertWords, WholePair, adjustRoBERTa, buildRoBERTa},
	"XLMRobertaForSequenceClassification": {"roberta.", bertWords, WholePair, adjustRoBERTa, buildRoBERTa},
	"ModernBertForSequenceClassification": {"model.", modernWords, WholePair, adjustModernBERT, buildModernBERTPair},
	"ModernBertForTokenClassification":    {"model.", modernWords, EachToken, adjustModernBERT, buildModernBERTTokens},
	"T5ForConditionalGeneration":          {"", t5Words, Answer, adjustT5, buildT5Answer},
	hhem:                                  {"t5.transformer.", t5Words, FirstToken, adjustT5, buildT5Encoder},
}

func (f family) wordTable(set *weights.Set) string {
	found := slices.IndexFunc(f.words, func(name string) bool { return set.Has(f.prefix + name) })
	return f.prefix + f.words[max(found, 0)]
}

// Foundation names the model whose sizes and tokenizer a config.json borrows, as HHEM's does. It is empty for others.
func Foundation(data []byte) string {
	var c struct {
		Architectures []string `json:"architectures"`
		Foundation    string   `json:"foundation"`
	}
	if json.Unmarshal(data, &c) != nil || !slices.Contains(c.Architectures, hhem) {
		return ""
	}
	return cmp.Or(c.Foundation, "google/flan-t5-base")
}

// ParseConfig reads the content of config.json files, each overriding those before it.
// A family for which no graph can be built is no error here, since the model may come with one: see Unsupported.
func ParseConfig(files ...[]byte) (*Config, error) {
	c := &Config{debertaConfig: debertaConfig{PositionsInInput: true, PoolerActivation: "gelu", ConvGroups: 1, ConvActivation: "tanh"}}
	for _, data := range files {
		if err := json.Unmarshal(data, c); err != nil {
			return nil, err
		}
	}
	c.Labels = make([]string, cmp.Or(len(c.LabelNames), 2))
	for class := range c.Labels {
		c.Labels[class] = cmp.Or(c.LabelNames[class], fmt.Sprint("LABEL_", class))
	}
	c.Unsupported = c.adjust()
	c.MaxTokens = cmp.Or(c.MaxTokens, 512)
	return c, nil
}

func (c *Config) adjust() error {
	architecture := cmp.Or(c.Architectures...)
	var known bool
	if c.family, known = families[architecture]; !known {
		return fmt.Errorf("the model family %q is unknown (the known ones are %s)", architecture,
			strings.Join(slices.Sorted(maps.Keys(families)), ", "))
	}
	if err := c.family.adjust(c); err != nil {
		return err
	}
	if min(c.Width, c.InnerWidth, c.Layers, c.Heads, c.MaxTokens) < 1 || c.HeadWidth < 0 {
		return errors.New("a size of the model is missing from config.json")
	}
	c.HeadWidth = cmp.Or(c.HeadWidth, c.Width/c.Heads)
	return nil
}

// Verdict says how the model gives its verdict.
func (c *Config) Verdict() Verdict { return c.family.verdict }

// TrainedOn sets MaxTokens, except beyond the end of a table of positions.
func (c *Config) TrainedOn(tokens int) {
	if tokens < c.MaxTokens || !c.PositionsInInput {
		c.MaxTokens = tokens
	}
}

func unsupported(setting string, value any) error {
	return fmt.Errorf("%s %q is not supported", setting, fmt.Sprint(value))
}
