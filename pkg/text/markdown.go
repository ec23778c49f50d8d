package text

import (
	"strconv"
	"strings"
)

// listMarker is the bullet, number or letter that opens a list item.
type listMarker struct {
	// end is where the item's text starts. It is 0 when there is no marker.
	end    int
	bullet rune
	// number is the item's place in its list, or 0 for a bullet alone.
	number   int
	lettered bool
	// style is what follows the number: ".", ")" or ".)".
	style string
}

func (m listMarker) found() bool { return m.end > 0 }

// follows reports whether m can be the item after prev on the same line.
func (m listMarker) follows(prev listMarker) bool {
	if m.bullet != 0 {
		return m.bullet == prev.bullet && m.bullet > 0x7F && m.bullet != '–'
	}
	return m.found() && m.number == prev.number+1 && m.style == prev.style && m.lettered == prev.lettered
}

// markerAt reads the list marker at i. A marker must have text after it.
func markerAt(s string, i int) listMarker {
	var m listMarker
	switch r, n := runeAt(s, i); r {
	case '-', '*', '+', '–', '•', '◦', '▪', '‣', '⁃', '●', '○', '■', '·', '・':
		next := skipSpace(s, i+n)
		if next == len(s) || next == i+n && (r < 0x80 || r == '–') {
			return m
		}
		i = next
		if rest := s[i:]; strings.HasPrefix(rest, "[ ] ") || hasPrefixFold(rest, 0, "[x] ") {
			i += len("[x] ")
		}
		m.bullet, m.end = r, i
	}
	if numbered := numberedMarkerAt(s, i); numbered.found() {
		numbered.bullet = m.bullet
		return numbered
	}
	return m
}

func numberedMarkerAt(s string, i int) listMarker {
	var m listMarker
	bracketed := at(s, i) == '('
	if bracketed {
		i++
	}
	end := skipDigits(s[:min(len(s), i+3)], i)
	switch c := at(s, i); {
	case end > i:
		m.number, _ = strconv.Atoi(s[i:end])
	case 'a' <= c && c <= 'h', 'A' <= c && c <= 'H' && at(s, i+1) == ')':
		m.number, m.lettered, end = int(c|0x20-'a')+1, true, i+1
	default:
		return listMarker{}
	}
	for _, style := range [...]string{".) ", ") ", ". ", ".\t", "、"} {
		if strings.HasPrefix(s[end:], style) && (!bracketed || style == ") ") {
			if m.end, m.style = skipSpace(s, end+len(style)), strings.TrimSpace(style); m.end < len(s) {
				return m
			}
		}
	}
	return listMarker{}
}

// fenceOf returns the marks with which line opens a block of code, if it does.
func fenceOf(line string) string {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return ""
	}
	n := skipRun(line, 0, line[0])
	if strings.IndexByte(line[n:], line[0]) >= 0 {
		return ""
	}
	return line[:n]
}

// headingMarks returns the number of marks with which line opens a heading.
func headingMarks(line string) int {
	if n := skipRun(line, 0, '#'); n <= 6 && at(line, n) == ' ' {
		return n
	}
	return 0
}

func isUnderline(line string) bool { return len(line) >= 3 && skipRun(line, 0, '=') == len(line) }

func isTableRule(line string) bool {
	return strings.Trim(line, "|-:+ \t") == "" && strings.Contains(line, "-") && strings.Contains(line, "|")
}

// Range is the bytes [Start, End) of a text.
type Range struct{ Start, End int }

// Cells returns the range of each cell of a table row, without bars and outer white space.
// An empty cell has an empty range, so that the columns of all rows line up.
func Cells(row string) []Range {
	start, end := trim(row, 0, len(row))
	if start < end && row[start] == '|' {
		start++
	}
	cells := make([]Range, 0, strings.Count(row, "|")+1)
	for i := start; i <= end; i++ {
		if i == end && i > start || i < end && row[i] == '|' && at(row, i-1) != '\\' {
			from, to := trim(row, start, i)
			cells = append(cells, Range{from, to})
			start = i + 1
		}
	}
	return cells
}

// Plain drops the inline markdown of s: emphasis, backticks, escapes, and the targets of links and
// images. It keeps what only looks like markup, as in "2 * 3" and "snake_case".
func Plain(s string) string {
	if !strings.ContainsAny(s, "*_`~[\\") {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for i, label, target := 0, -1, 0; i < len(s); {
		c, next := s[i], i+1
		switch {
		case i == label:
			next = target
		case c == '\\' && strings.IndexByte("*_`~[]|#$", at(s, next)) >= 0:
			b.WriteByte(s[next])
			next++
		case c == '`':
			next = skipRun(s, i, c)
			if end := within(s, next, longestAside, s[i:min(next, i+3)]); end >= 0 {
				b.WriteString(s[next:end])
				next = skipRun(s, end, c)
			}
		case c == '*' || c == '_' || c == '~':
			if next = skipRun(s, i, c); !isEmphasis(s, i, next) {
				b.WriteString(s[i:next])
			}
		case c == '!' && at(s, next) == '[' && isLinkAt(s, next):
		case c == '[' && isLinkAt(s, i):
			label, target = linkAt(s, i)
		default:
			b.WriteByte(c)
		}
		i = next
	}
	return b.String()
}

// isEmphasis reports whether the run of marks in [start, end) opens or closes emphasis.
func isEmphasis(s string, start, end int) bool {
	before, _ := runeBefore(s, start)
	after, _ := runeAt(s, end)
	switch {
	case s[start] == '~':
		return end-start == 2
	case s[start] == '*' && end-start > 1:
		return !bothDigits(before, after)
	case isWordRune(before) && isWordRune(after):
		return false
	}
	return before != 0 && !isSpace(before) || after != 0 && !isSpace(after)
}

func bothDigits(a, b rune) bool { return '0' <= a && a <= '9' && '0' <= b && b <= '9' }

// longestLink bounds the search for the end of a link's target.
const longestLink = 2048

func isLinkAt(s string, i int) bool {
	label, _ := linkAt(s, i)
	return label >= 0
}

// linkAt reads the markdown link at i. It returns the offset of the bracket that closes its label
// and the link's end, or -1.
func linkAt(s string, i int) (label, end int) {
	label = within(s, i, longestAside, "]")
	if label < 0 || at(s, label+1) != '(' || strings.IndexByte(s[i+1:label], '[') >= 0 {
		return -1, 0
	}
	for j, depth := label+1, 0; j < min(len(s), label+longestLink) && s[j] != '\n' && s[j] != '\r' && s[j] != '['; j++ {
		switch s[j] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return label, j + 1
			}
		}
	}
	return -1, 0
}
