package drawing

import (
	"encoding/xml"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// escape makes users' text safe within an element. Marks that would turn the direction of the text around it are dropped.
func escape(s string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(strings.Map(func(r rune) rune { // A Builder does not fail.
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)))
	return b.String()
}

// measure is a little more than the width of a text in the usual fonts, in pixels.
func measure(s string) int {
	width := 0
	for _, r := range s {
		if unicode.IsUpper(r) || strings.ContainsRune("mw%@$", r) {
			width += 3
		}
	}
	return width + uniseg.StringWidth(s)*7
}

// wrap breaks a text into lines of a width. Past the most lines it ends with an ellipsis.
func wrap(s string, width, most int) (lines []string) {
	line := ""
	for _, word := range strings.Fields(s) {
		if line != "" && measure(line+" "+word) > width {
			lines, line = append(lines, line), ""
		} else if line != "" {
			line += " "
		}
		for letters := uniseg.NewGraphemes(word); letters.Next() && len(lines) < most; line += letters.Str() {
			if measure(line+letters.Str()) > width {
				lines, line = append(lines, line), ""
			}
		}
		if len(lines) >= most {
			lines[most-1] += "…"
			return lines[:most]
		}
	}
	return append(lines, line)
}
