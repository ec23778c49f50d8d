package model

import (
	"slices"
	"sort"

	"plumbline/pkg/model/internal/tokenizer"
)

// sequence is a pair as the model sees it.
type sequence struct {
	ids, segments []int32
	claim         []Token
	claimAt       int // the position of the claim's first token
}

// format writes a pair in the way that a model was trained on.
type format func(Pair) sequence

// pairFormat is the tokenizer's own layout of two texts.
func (l layout) pairFormat(t *tokenizer.Tokenizer) format {
	return func(pair Pair) (s sequence) {
		for _, slot := range t.Pair() {
			switch slot.Content {
			case tokenizer.SpecialToken:
				s.ids = append(s.ids, slot.ID)
			case tokenizer.FirstText:
				s.add(t.Encode(l.before + pair.Premise + l.between))
			case tokenizer.SecondText:
				s.addClaim(t.Encode(pair.Claim), 0, len(pair.Claim))
			}
			s.fillSegment(slot.Segment)
		}
		return s
	}
}

// singleFormat writes both as one text, between the special tokens opening and closing.
func (l layout) singleFormat(t *tokenizer.Tokenizer, opening, closing []int32) format {
	return func(pair Pair) sequence {
		s := sequence{ids: slices.Clone(opening)}
		prefix := l.before + pair.Premise + l.between
		if l.join == byEndToken {
			s.add(t.Encode(prefix))
			s.ids, prefix = append(s.ids, closing...), ""
		}
		start, end := len(prefix), len(prefix)+len(pair.Claim)
		tokens := t.Encode(prefix + pair.Claim + l.after)
		first := sort.Search(len(tokens), func(i int) bool { return tokens[i].Start >= start || tokens[i].End > start })
		count := sort.Search(len(tokens)-first, func(i int) bool { return tokens[first+i].Start >= end })
		s.add(tokens[:first])
		s.addClaim(tokens[first:first+count], start, end)
		s.add(tokens[first+count:])
		s.ids = append(s.ids, closing...)
		s.fillSegment(0)
		return s
	}
}

func (s *sequence) add(tokens []tokenizer.Token) {
	s.ids = slices.Grow(s.ids, len(tokens))
	for _, token := range tokens {
		s.ids = append(s.ids, token.ID)
	}
}

// addClaim adds the tokens of the claim, which lies from start to end in the text that they were cut from.
func (s *sequence) addClaim(tokens []tokenizer.Token, start, end int) {
	s.claimAt, s.claim = len(s.ids), make([]Token, len(tokens))
	within := func(offset int) int { return min(max(offset, start), end) - start }
	for i, token := range tokens {
		s.claim[i] = Token{within(token.Start), within(token.End)}
	}
	s.add(tokens)
}

// fillSegment gives a segment to the ids that have none yet.
func (s *sequence) fillSegment(segment int32) {
	for len(s.segments) < len(s.ids) {
		s.segments = append(s.segments, segment)
	}
}

// rows are the positions whose states are wanted: the first, and the claim's.
func (s *sequence) rows() []int64 {
	rows := make([]int64, 1+len(s.claim))
	for i := range s.claim {
		rows[1+i] = int64(s.claimAt + i)
	}
	return rows
}
