package cli

import (
	"os"

	"golang.org/x/term"

	"plumbline/services/cli/internal/report"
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

// printable makes users' text safe to write to a terminal.
func printable(text string) string { return report.Printable(text) }
