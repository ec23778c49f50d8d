package report

import (
	"strings"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// style is a terminal's SGR parameters.
type style string

const (
	plain     style = ""
	bold      style = "1"
	dim       style = "2"
	red       style = "1;31"
	green     style = "1;32"
	yellow    style = "1;33"
	magenta   style = "1;35"
	redMark   style = "1;4;31"
	amberMark style = "1;4;33"
	greenMark style = "1;4;32"
)

// paragraph is printable text with a style for each code point.
type paragraph struct {
	runes  []rune
	styles []style
}

var spacing = strings.NewReplacer("\r\n", "\n", "\t", "    ")

func styled(s style, text string) *paragraph { return new(paragraph).add(s, text) }

func (p *paragraph) add(s style, text string) *paragraph {
	for _, r := range Printable(spacing.Replace(text)) {
		p.runes, p.styles = append(p.runes, r), append(p.styles, s)
	}
	return p
}

// lines breaks the paragraph where Unicode allows. A word wider than width gets a line to itself.
func (p *paragraph) lines(width int, colour bool) (lines []string) {
	start, at, used, state := 0, 0, 0, -1
	for rest := string(p.runes); rest != ""; {
		var word string
		var mustBreak bool
		word, rest, mustBreak, state = uniseg.FirstLineSegmentInString(rest, state)
		if used > 0 && used+uniseg.StringWidth(strings.TrimRight(word, " \n")) > width {
			lines, start, used = append(lines, p.render(start, at, colour)), at, 0
		}
		at, used = at+utf8.RuneCountInString(word), used+uniseg.StringWidth(word)
		if mustBreak {
			lines, start, used = append(lines, p.render(start, at, colour)), at, 0
		}
	}
	return lines
}

func (p *paragraph) render(start, end int, colour bool) string {
	for end > start && (p.runes[end-1] == ' ' || p.runes[end-1] == '\n') {
		end--
	}
	var out strings.Builder
	for start < end {
		next := start
		for next < end && p.styles[next] == p.styles[start] {
			next++
		}
		out.WriteString(paint(p.styles[start], string(p.runes[start:next]), colour))
		start = next
	}
	return out.String()
}

func paint(s style, text string, colour bool) string {
	if !colour || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}
