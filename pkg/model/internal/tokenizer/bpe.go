package tokenizer

import (
	"container/heap"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// bpe starts from a word's bytes, or from its characters where it knows them, and joins neighbours, lowest rank first.
type bpe struct {
	byteIDs    [256]int32
	characters map[rune]int32 // empty if byte-level
	joins      map[[2]int32]join
}

type join struct{ rank, id int32 }

// merge is written as "a b" or, in newer files, as ["a", "b"].
type merge [2]string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(m))
	}
	var both string
	err := json.Unmarshal(data, &both)
	m[0], m[1], _ = strings.Cut(both, " ")
	return err
}

const noToken = -1

func newBPE(c modelConfig, special map[string]int32) (model, error) {
	var vocab map[string]int32
	if err := json.Unmarshal(c.Vocab, &vocab); err != nil {
		return nil, fmt.Errorf("the tokenizer's vocabulary: %w", err)
	}
	b := &bpe{joins: make(map[[2]int32]join, len(c.Merges))}
	for value, letter := range byteAlphabet() {
		piece := string(letter)
		if c.ByteFallback {
			piece = fmt.Sprintf("<0x%02X>", value)
		}
		id, ok := vocab[piece]
		if !ok { // some vocabularies leave out the bytes that UTF-8 never uses
			id = noToken
		}
		b.byteIDs[value] = id
	}
	if c.ByteFallback {
		b.characters = singleCharacters(vocab)
	}
	for rank, m := range c.Merges {
		left, hasLeft := vocab[m[0]]
		right, hasRight := vocab[m[1]]
		id, hasBoth := vocab[m[0]+m[1]]
		if !hasLeft || !hasRight || !hasBoth {
			return nil, fmt.Errorf("the tokenizer's merge %q is not in its vocabulary", m)
		}
		if _, isSpecial := special[m[0]+m[1]]; !isSpecial {
			b.joins[[2]int32{left, right}] = join{int32(rank), id}
		}
	}
	return b, nil
}

func singleCharacters(vocab map[string]int32) map[rune]int32 {
	characters := map[rune]int32{}
	for piece, id := range vocab {
		if r, size := utf8.DecodeRuneInString(piece); size == len(piece) && size > 0 {
			characters[r] = id
		}
	}
	return characters
}

// byteAlphabet is the letter that spells each byte in the vocabulary: itself if printable, else the next from U+0100.
func byteAlphabet() (letters [256]rune) {
	spare := rune(0x100)
	for i := range letters {
		letters[i] = rune(i)
		if i <= ' ' || 0x7F <= i && i <= 0xA0 || i == 0xAD {
			letters[i] = spare
			spare++
		}
	}
	return letters
}

// symbol is a node of a linked list, kept at the index of its first byte.
type symbol struct {
	id         int32
	prev, next int
}

func (b *bpe) appendTokens(tokens []Token, word text) []Token {
	symbols := b.symbols(word.bytes)
	b.joinAll(symbols)
	for at := 0; at < len(symbols); at = symbols[at].next {
		if symbols[at].id != noToken {
			tokens = append(tokens, newToken(symbols[at].id, word.source(at, symbols[at].next)))
		}
	}
	return tokens
}

func (b *bpe) symbols(word []byte) []symbol {
	symbols := make([]symbol, len(word))
	for at, prev := 0, -1; at < len(word); at, prev = symbols[at].next, at {
		symbols[at] = symbol{b.byteIDs[word[at]], prev, at + 1}
		r, size := utf8.DecodeRune(word[at:])
		if id, ok := b.characters[r]; ok && utf8.RuneStart(word[at]) {
			symbols[at] = symbol{id, prev, at + size}
		}
	}
	return symbols
}

func (b *bpe) joinAll(symbols []symbol) {
	queue := make(candidates, 0, len(symbols))
	offer := func(at int) {
		if j, ok := b.joinAt(symbols, at); ok {
			heap.Push(&queue, candidate{j, at})
		}
	}
	for at := 0; at < len(symbols); at = symbols[at].next {
		offer(at)
	}
	for len(queue) > 0 {
		c := queue[0]
		heap.Pop(&queue)
		if j, ok := b.joinAt(symbols, c.at); !ok || j != c.join {
			continue // an earlier join took one of the two
		}
		left := &symbols[c.at]
		right := &symbols[left.next]
		left.id, left.next, right.id = c.id, right.next, noToken
		if left.next < len(symbols) {
			symbols[left.next].prev = c.at
		}
		offer(left.prev)
		offer(c.at)
	}
}

func (b *bpe) joinAt(symbols []symbol, at int) (join, bool) {
	if at < 0 || symbols[at].next == len(symbols) {
		return join{}, false
	}
	j, ok := b.joins[[2]int32{symbols[at].id, symbols[symbols[at].next].id}]
	return j, ok
}

type candidate struct {
	join
	at int
}

// candidates is a heap by rank, then by position.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }

func (c candidates) Less(i, j int) bool {
	return c[i].rank < c[j].rank || c[i].rank == c[j].rank && c[i].at < c[j].at
}

func (c *candidates) Push(x any) {
	if next, ok := x.(candidate); ok {
		*c = append(*c, next)
	}
}

// Pop gives nothing back: the caller reads the top first, which saves an allocation.
func (c *candidates) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}
