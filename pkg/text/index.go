package text

import (
	"sort"
	"unicode/utf8"
)

// Index converts between byte and code point offsets in one text. It stores only the characters
// of more than one byte, so it costs nothing for ASCII. An invalid byte counts as one code point.
type Index struct {
	// wide holds the end of each character of more than one byte.
	wide  []position
	bytes int
}

type position struct{ byteOffset, point int }

// NewIndex indexes s.
func NewIndex(s string) Index {
	index := Index{bytes: len(s)}
	for i, point := 0, 1; i < len(s); point++ {
		if s[i] < utf8.RuneSelf {
			i++
			continue
		}
		_, size := utf8.DecodeRuneInString(s[i:])
		i += size
		if size > 1 {
			index.wide = append(index.wide, position{i, point})
		}
	}
	return index
}

// Point returns the code point offset of a byte offset that lies between two characters.
// An offset outside the text counts as its nearer end.
func (x Index) Point(byteOffset int) int {
	byteOffset = max(0, min(byteOffset, x.bytes))
	n := sort.Search(len(x.wide), func(i int) bool { return x.wide[i].byteOffset > byteOffset })
	if n == 0 {
		return byteOffset
	}
	return x.wide[n-1].point + byteOffset - x.wide[n-1].byteOffset
}

// Byte returns the byte offset of a code point offset. An offset outside the text counts as its nearer end.
func (x Index) Byte(point int) int {
	point = max(0, min(point, x.bytes))
	n := sort.Search(len(x.wide), func(i int) bool { return x.wide[i].point > point })
	if n == 0 {
		return point
	}
	return min(x.bytes, x.wide[n-1].byteOffset+point-x.wide[n-1].point)
}
