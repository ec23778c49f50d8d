package tokenizer

import "bytes"

type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	Normalized bool   `json:"normalized"`
	StripLeft  bool   `json:"lstrip"`
	StripRight bool   `json:"rstrip"`
	SingleWord bool   `json:"single_word"`
}

// addedTokens are matched whole, ahead of the model. They are kept by first byte, and must be added longest first.
type addedTokens [256][]addedToken

func (a *addedTokens) add(token addedToken) {
	a[token.Content[0]] = append(a[token.Content[0]], token)
}

// cut reports, in order, each added token in t and each stretch of text between them.
func (a *addedTokens) cut(t text, added func(Token), between func(text)) {
	for t.len() > 0 {
		start, end, id := a.next(t.bytes)
		if start > 0 {
			between(t.slice(0, start))
		}
		if end > start {
			added(newToken(id, t.source(start, end)))
		}
		t = t.slice(end, t.len())
	}
}

// next finds the first added token in b, or gives an empty range at its end.
func (a *addedTokens) next(b []byte) (start, end int, id int32) {
	for at, first := range b {
		for _, token := range a[first] {
			if bytes.HasPrefix(b[at:], []byte(token.Content)) {
				return at, at + len(token.Content), token.ID
			}
		}
	}
	return len(b), len(b), 0
}
