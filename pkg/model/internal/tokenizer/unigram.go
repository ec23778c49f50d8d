package tokenizer

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// unigram picks the pieces whose scores add up highest.
type unigram struct {
	ids          pieces
	scores       []float64
	longest      int // bytes
	unknown      int32
	unknownScore float64
}

func newUnigram(c modelConfig, special map[string]int32) (model, error) {
	const unknownPenalty = 10
	var vocab [][2]any
	if err := json.Unmarshal(c.Vocab, &vocab); err != nil {
		return nil, fmt.Errorf("the tokenizer's vocabulary: %w", err)
	}
	u := &unigram{ids: newPieces(len(vocab)), scores: make([]float64, len(vocab)), unknown: *c.UnkID}
	for id, entry := range vocab {
		piece, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, fmt.Errorf("entry %d of the tokenizer's vocabulary is not a piece and a score", id)
		}
		u.scores[id] = score
		u.unknownScore = min(u.unknownScore, score-unknownPenalty)
		if _, isSpecial := special[piece]; !isSpecial {
			u.ids.add(piece, int32(id))
			u.longest = max(u.longest, len(piece))
		}
	}
	return u, nil
}

// route is the best way found to reach a byte of the word: its score, and its last piece.
type route struct {
	score  float64
	id     int32
	length int32 // zero until a way is found
}

func (u *unigram) appendTokens(tokens []Token, word text) []Token {
	var small [48]route
	best := append(small[:0], make([]route, word.len()+1)...)
	u.search(word.bytes, best)
	first := len(tokens)
	for end := word.len(); end > 0; {
		id, start := best[end].id, end-int(best[end].length)
		for id == u.unknown && start > 0 && best[start].id == u.unknown { // a run of unknowns is one token
			start -= int(best[start].length)
		}
		tokens = append(tokens, newToken(id, word.source(start, end)))
		end = start
	}
	slices.Reverse(tokens[first:])
	return tokens
}

// search is Viterbi's algorithm. Of equal scores, the longer last piece wins.
func (u *unigram) search(word []byte, best []route) {
	offer := func(start, end int, id int32, score float64) {
		if score += best[start].score; best[end].length == 0 || score > best[end].score {
			best[end] = route{score, id, int32(end - start)}
		}
	}
	for start := 0; start < len(word); {
		_, size := utf8.DecodeRune(word[start:])
		for end := start + size; end <= min(len(word), start+max(u.longest, size)); end++ {
			if end < len(word) && end > start+size && !utf8.RuneStart(word[end]) {
				continue
			}
			if id, ok := u.ids.find(word[start:end]); ok {
				offer(start, end, id, u.scores[id])
			} else if end == start+size {
				offer(start, end, u.unknown, u.unknownScore)
			}
		}
		start += size
	}
}
