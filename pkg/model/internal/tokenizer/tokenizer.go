// Package tokenizer reads a Hugging Face tokenizer.json and gives the same ids as their library, with byte offsets.
//
// It knows Unigram, byte-level BPE and WordPiece. It differs on purpose in one thing: text that spells a special
// token, such as "[SEP]", stays text.
package tokenizer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Token is a vocabulary id and the bytes of the input that it stands for, without white space at either end.
type Token struct {
	ID         int32
	Start, End int
}

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	normalize normalizer
	split     splitter
	model     model
	special   map[string]int32
	added     [256][]addedToken // ordinary added tokens by first byte, longest first
	pair      []Slot
}

// model cuts one word into vocabulary entries.
type model interface {
	appendTokens(tokens []Token, word text) []Token
}

type addedToken struct {
	ID      int32  `json:"id"`
	Content string `json:"content"`
	Special bool   `json:"special"`
}

type file struct {
	AddedTokens   []addedToken     `json:"added_tokens"`
	Normalizer    normalizerConfig `json:"normalizer"`
	PreTokenizer  splitterConfig   `json:"pre_tokenizer"`
	PostProcessor templateConfig   `json:"post_processor"`
	Model         modelConfig      `json:"model"`
}

type modelConfig struct {
	Type         string          `json:"type"`
	Vocab        json.RawMessage `json:"vocab"`
	Merges       []merge         `json:"merges"`
	UnkID        *int32          `json:"unk_id"`
	UnkToken     string          `json:"unk_token"`
	Prefix       string          `json:"continuing_subword_prefix"`
	Suffix       string          `json:"end_of_word_suffix"`
	MaxWordChars int             `json:"max_input_chars_per_word"`
	ByteFallback bool            `json:"byte_fallback"`
	IgnoreMerges bool            `json:"ignore_merges"`
}

// Parse reads the content of a tokenizer.json. A part that this package does not know is an error.
func Parse(data []byte) (*Tokenizer, error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	t := &Tokenizer{special: map[string]int32{}}
	t.addTokens(f.AddedTokens)
	var err error
	if t.normalize, err = f.Normalizer.build(); err != nil {
		return nil, err
	}
	if t.split, err = f.PreTokenizer.build(); err != nil {
		return nil, err
	}
	if t.pair, err = f.PostProcessor.build(); err != nil {
		return nil, err
	}
	if t.model, err = f.buildModel(t.special); err != nil {
		return nil, err
	}
	return t, nil
}

// buildModel goes by the fields where older files give no type.
func (f *file) buildModel(special map[string]int32) (model, error) {
	switch c := f.Model; {
	case c.ByteFallback:
		return nil, unsupported("model", c.Type+" with byte_fallback")
	case c.UnkID != nil:
		return newUnigram(c, special)
	case c.Merges != nil && f.PreTokenizer.isByteLevel() && c.Prefix+c.Suffix == "" && !c.IgnoreMerges:
		return newBPE(c, special)
	case c.MaxWordChars > 0:
		return newWordPiece(c, special)
	default:
		return nil, unsupported("model", c.Type)
	}
}

func unsupported(part, kind string) error {
	return fmt.Errorf("this kind of tokenizer %s is not supported: %q", part, kind)
}

func (t *Tokenizer) addTokens(tokens []addedToken) {
	slices.SortStableFunc(tokens, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })
	for _, token := range tokens {
		if token.Special {
			t.special[token.Content] = token.ID
		} else if token.Content != "" {
			t.added[token.Content[0]] = append(t.added[token.Content[0]], token)
		}
	}
}

// Special is the id of a special token such as "</s>".
func (t *Tokenizer) Special(content string) (id int32, ok bool) {
	id, ok = t.special[content]
	return id, ok
}

// Pair is the layout of a pair of texts, with the special tokens around them.
func (t *Tokenizer) Pair() []Slot { return t.pair }

// Encode cuts s into tokens and adds no special ones. Its time is linear in len(s), but for a logarithm in BPE.
func (t *Tokenizer) Encode(s string) []Token {
	tokens := make([]Token, 0, len(s)/4+1)
	encode := func(word text) { tokens = t.model.appendTokens(tokens, word) }
	normal := t.normalize(newText(s))
	for normal.len() > 0 {
		start, end, id := t.nextAdded(normal.bytes)
		if start > 0 {
			t.split(normal.slice(0, start), encode)
		}
		if end > start {
			tokens = append(tokens, newToken(id, normal.source(start, end)))
		}
		normal = normal.slice(end, normal.len())
	}
	for i := range tokens {
		tokens[i].trim(s)
	}
	return tokens
}

// nextAdded finds the first added token in b, or gives an empty range at its end.
func (t *Tokenizer) nextAdded(b []byte) (start, end int, id int32) {
	for at, first := range b {
		for _, token := range t.added[first] {
			if bytes.HasPrefix(b[at:], []byte(token.Content)) {
				return at, at + len(token.Content), token.ID
			}
		}
	}
	return len(b), len(b), 0
}

func newToken(id int32, from span) Token {
	return Token{ID: id, Start: int(from.start), End: int(from.end)}
}

func (t *Token) trim(s string) {
	rest := strings.TrimLeftFunc(s[t.Start:t.End], unicode.IsSpace)
	t.Start = t.End - len(rest)
	t.End = t.Start + len(strings.TrimRightFunc(rest, unicode.IsSpace))
}
