package tokenizer

import (
	"unicode"
	"unicode/utf8"
)

// span is a range of bytes in the caller's string.
type span struct{ start, end int32 }

// text is valid UTF-8 that remembers, for each byte, the part of the caller's string that it came from.
type text struct {
	bytes  []byte
	origin []span
}

// newText reads each byte that is not UTF-8 as U+FFFD.
func newText(s string) text {
	t := emptyText(len(s))
	for at := 0; at < len(s); {
		r, size := utf8.DecodeRuneInString(s[at:])
		t.addRune(r, span{int32(at), int32(at + size)})
		at += size
	}
	return t
}

func emptyText(capacity int) text {
	return text{make([]byte, 0, capacity), make([]span, 0, capacity)}
}

func (t *text) add(b []byte, from span) {
	t.bytes = append(t.bytes, b...)
	for range b {
		t.origin = append(t.origin, from)
	}
}

func (t *text) addRune(r rune, from span) {
	var b [utf8.UTFMax]byte
	t.add(utf8.AppendRune(b[:0], r), from)
}

func (t *text) addText(other text) {
	t.bytes = append(t.bytes, other.bytes...)
	t.origin = append(t.origin, other.origin...)
}

func (t text) len() int { return len(t.bytes) }

func (t text) slice(start, end int) text {
	return text{t.bytes[start:end:end], t.origin[start:end:end]}
}

// source is where the bytes from start to end came from. The range must not be empty.
func (t text) source(start, end int) span {
	return span{t.origin[start].start, t.origin[end-1].end}
}

// mapRunes builds a new text from what write adds for each character.
func (t text) mapRunes(write func(out *text, r rune, from span)) text {
	out := emptyText(t.len())
	for at := 0; at < t.len(); {
		r, size := utf8.DecodeRune(t.bytes[at:])
		write(&out, r, t.source(at, at+size))
		at += size
	}
	return out
}

// prefixed puts r, which stands for none of the caller's bytes, before a text that is not empty.
func (t text) prefixed(r rune) text {
	out := emptyText(t.len() + utf8.UTFMax)
	out.addRune(r, span{t.origin[0].start, t.origin[0].start})
	out.addText(t)
	return out
}

// runEnd is the end of the run of characters that starts at start and satisfies in.
func (t text) runEnd(start int, in func(rune) bool) int {
	for start < t.len() {
		r, size := utf8.DecodeRune(t.bytes[start:])
		if !in(r) {
			break
		}
		start += size
	}
	return start
}

func notSpace(r rune) bool { return !unicode.IsSpace(r) }
