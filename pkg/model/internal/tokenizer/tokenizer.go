// Package tokenizer reads a Hugging Face tokenizer.json and gives the same ids as their library, with byte offsets.
//
// It knows Unigram, WordPiece, and BPE that is byte-level or falls back on bytes. It differs on purpose in one thing:
// text that spells a special token, such as "[SEP]", stays text.
package tokenizer

import (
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
	pair      []Slot

	// Ordinary added tokens are looked for either before or after normalising.
	addedRaw, addedNormal addedTokens
}

// model cuts one word into vocabulary entries.
type model interface {
	appendTokens(tokens []Token, word text) []Token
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
	err := t.addTokens(f.AddedTokens)
	if err != nil {
		return nil, err
	}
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
	case c.UnkID != nil && !c.ByteFallback:
		return newUnigram(c, special)
	case c.Merges != nil && f.PreTokenizer.isByteLevel() != c.ByteFallback && c.Prefix+c.Suffix == "" && !c.IgnoreMerges:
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

func (t *Tokenizer) addTokens(tokens []addedToken) error {
	slices.SortStableFunc(tokens, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })
	for _, token := range tokens {
		switch {
		case token.Special:
			t.special[token.Content] = token.ID
		case token.Content == "" || token.StripLeft || token.StripRight || token.SingleWord:
			return unsupported("added token", token.Content)
		case token.Normalized:
			t.addedNormal.add(token)
		default:
			t.addedRaw.add(token)
		}
	}
	return nil
}

// Special is the id of a special token such as "</s>".
func (t *Tokenizer) Special(content string) (id int32, ok bool) {
	id, ok = t.special[content]
	return id, ok
}

// Pair is the layout of a pair of texts, with the special tokens around them.
func (t *Tokenizer) Pair() []Slot { return t.pair }

// Around gives the special tokens that go before and after a single text.
func (t *Tokenizer) Around() (opening, closing []int32) {
	side := &opening
	for _, slot := range t.pair {
		switch {
		case slot.Content == FirstText:
			side = nil
		case slot.Content == SecondText:
			side = &closing
		case side != nil:
			*side = append(*side, slot.ID)
		}
	}
	return opening, closing
}

// Encode cuts s into tokens and adds no special ones. Its time is linear in len(s), but for a logarithm in BPE.
func (t *Tokenizer) Encode(s string) []Token {
	tokens := make([]Token, 0, len(s)/4+1)
	added := func(token Token) { tokens = append(tokens, token) }
	word := func(word text) { tokens = t.model.appendTokens(tokens, word) }
	t.addedRaw.cut(newText(s), added, func(raw text) {
		t.addedNormal.cut(t.normalize(raw), added, func(normal text) { t.split(normal, word) })
	})
	for i := range tokens {
		tokens[i].trim(s)
	}
	return tokens
}

func newToken(id int32, from span) Token {
	return Token{ID: id, Start: int(from.start), End: int(from.end)}
}

func (t *Token) trim(s string) {
	rest := strings.TrimLeftFunc(s[t.Start:t.End], unicode.IsSpace)
	t.Start = t.End - len(rest)
	t.End = t.Start + len(strings.TrimRightFunc(rest, unicode.IsSpace))
}
