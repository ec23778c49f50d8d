package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// charsmap is SentencePiece's precompiled normaliser: a double-array trie whose values point at replacements.
type charsmap struct {
	trie         []uint32
	replacements []byte // each ends with a zero byte
}

// newCharsmap reads the trie's size in bytes, the trie and the replacements.
func newCharsmap(data []byte) (normalizer, error) {
	if len(data) == 0 {
		return chain(nil), nil
	}
	damaged := errors.New("the tokenizer's precompiled_charsmap is cut short")
	if len(data) < 4 {
		return nil, damaged
	}
	size, data := int(binary.LittleEndian.Uint32(data)), data[4:]
	if size < 4 || size > len(data) {
		return nil, damaged
	}
	m := &charsmap{trie: make([]uint32, size/4), replacements: data[size:]}
	for i := range m.trie {
		m.trie[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	return m.normalize, nil
}

// normalize follows Hugging Face, not SentencePiece: a short grapheme is looked up whole, else by character.
func (m *charsmap) normalize(t text) text {
	const shortGrapheme = 5
	out := emptyText(t.len())
	for at := 0; at < t.len(); {
		end := at + graphemeLen(t.bytes[at:])
		if end-at <= shortGrapheme {
			if replacement, ok := m.lookup(t.bytes[at:end]); ok {
				out.add(replacement, t.source(at, end))
				at = end
			}
		}
		for at < end {
			_, size := utf8.DecodeRune(t.bytes[at:])
			replacement, ok := m.lookup(t.bytes[at : at+size])
			if !ok {
				replacement = t.bytes[at : at+size]
			}
			out.add(replacement, t.source(at, at+size))
			at += size
		}
	}
	return out
}

func graphemeLen(b []byte) int {
	if len(b) > 1 && b[0]|b[1] < utf8.RuneSelf && b[0] != '\r' {
		return 1
	}
	cluster, _, _, _ := uniseg.FirstGraphemeCluster(b, -1)
	return len(cluster)
}

// lookup gives the replacement for the shortest prefix of key that has one.
func (m *charsmap) lookup(key []byte) ([]byte, bool) {
	const isValue, hasLeaf = 1 << 31, 1 << 8
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	node := offset(m.unit(0))
	for _, c := range key {
		node ^= uint32(c)
		unit := m.unit(node)
		if c == 0 || unit&(isValue|0xFF) != uint32(c) {
			break
		}
		node ^= offset(unit)
		if unit&hasLeaf != 0 {
			start := min(int(m.unit(node)&^isValue), len(m.replacements))
			replacement, _, _ := bytes.Cut(m.replacements[start:], []byte{0})
			return replacement, true
		}
	}
	return nil, false
}

func (m *charsmap) unit(node uint32) uint32 {
	if int(node) >= len(m.trie) {
		return 0
	}
	return m.trie[node]
}
