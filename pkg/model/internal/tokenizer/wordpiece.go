package tokenizer

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// wordPiece takes the longest known piece again and again. A word with any unknown part is one unknown token.
type wordPiece struct {
	first, later map[string]int32
	unknown      int32
	maxChars     int
}

func newWordPiece(c modelConfig, special map[string]int32) (model, error) {
	w := &wordPiece{later: map[string]int32{}, maxChars: c.MaxWordChars}
	if err := json.Unmarshal(c.Vocab, &w.first); err != nil {
		return nil, fmt.Errorf("the tokenizer's vocabulary: %w", err)
	}
	var ok bool
	if w.unknown, ok = w.first[c.UnkToken]; !ok {
		return nil, fmt.Errorf("the tokenizer's vocabulary lacks its unknown token %q", c.UnkToken)
	}
	for content := range special {
		delete(w.first, content)
	}
	for piece, id := range w.first {
		if rest, ok := strings.CutPrefix(piece, c.Prefix); ok {
			w.later[rest] = id
		}
	}
	return w, nil
}

func (w *wordPiece) appendTokens(tokens []Token, word text) []Token {
	unknown := newToken(w.unknown, word.source(0, word.len()))
	if utf8.RuneCount(word.bytes) > w.maxChars {
		return append(tokens, unknown)
	}
	before, pieces := len(tokens), w.first
	for start := 0; start < word.len(); pieces = w.later {
		id, length := longestPrefix(pieces, word.bytes[start:])
		if length == 0 {
			return append(tokens[:before], unknown)
		}
		tokens = append(tokens, newToken(id, word.source(start, start+length)))
		start += length
	}
	return tokens
}

func longestPrefix(pieces map[string]int32, b []byte) (id int32, length int) {
	for length = len(b); length > 0; length-- {
		if id, ok := pieces[string(b[:length])]; ok {
			return id, length
		}
	}
	return 0, 0
}
