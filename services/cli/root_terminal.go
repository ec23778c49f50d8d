package cli

import (
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"
)

// terminalWidth returns the columns of the terminal that stream is, or 0 if it is none.
func terminalWidth(stream any) int {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// printable keeps users' text from steering a terminal: each control character but the line feed and
// the tab, and each override of the writing direction, becomes a visible sign.
func printable(text string) string {
	const controlPictures = '\u2400'
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return r
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r), r >= '\u202a' && r <= '\u202e', r >= '\u2066' && r <= '\u2069':
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}
