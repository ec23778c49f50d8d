package tokenizer

import (
	"container/heap"
	"encoding/json"
	"fmt"
	"strings"
)

// bpe starts from a word's bytes and joins neighbours, lowest rank first.
type bpe struct {
	byteIDs [256]int32
	joins   map[[2]int32]join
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
		id, ok := vocab[string(letter)]
		if !ok { // some vocabularies leave out the bytes that UTF-8 never uses
			id = noToken
		}
		b.byteIDs[value] = id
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
	symbols := make([]symbol, word.len())
	for i, c := range word.bytes {
		symbols[i] = symbol{b.byteIDs[c], i - 1, i + 1}
	}
	b.joinAll(symbols)
	for at := 0; at < len(symbols); at = symbols[at].next {
		if symbols[at].id != noToken {
			tokens = append(tokens, newToken(symbols[at].id, word.source(at, symbols[at].next)))
		}
	}
	return tokens
}

func (b *bpe) joinAll(symbols []symbol) {
	queue := make(candidates, 0, len(symbols))
	offer := func(at int) {
		if j, ok := b.joinAt(symbols, at); ok {
			heap.Push(&queue, candidate{j, at})
		}
	}
	for at := range symbols {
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
