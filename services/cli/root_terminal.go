package cli

import (
	"bytes"
	"fmt"
	"io"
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

// printOverProgress writes a line in the place of the progress bar, if there is one.
func printOverProgress(stderr io.Writer, line string) {
	if terminalWidth(stderr) > 0 {
		fmt.Fprint(stderr, "\r\x1b[K")
	}
	fmt.Fprintln(stderr, printable(line))
}

// printableLines passes whole lines through printable, so that no character is cut in two.
type printableLines struct {
	out  io.Writer
	held []byte
}

func (p *printableLines) Write(data []byte) (int, error) {
	p.held = append(p.held, data...)
	if end := bytes.LastIndexByte(data, '\n'); end >= 0 {
		return len(data), p.flush(len(p.held) - len(data) + end + 1)
	}
	return len(data), nil
}

func (p *printableLines) flush(n int) error {
	_, err := io.WriteString(p.out, printable(string(p.held[:n])))
	p.held = append(p.held[:0], p.held[n:]...)
	return err
}
