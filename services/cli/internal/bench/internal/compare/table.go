package compare

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"plumbline/services/cli/internal/report"
)

// WriteTable writes the figures as plain text.
func (c *Comparison) WriteTable(w io.Writer) error {
	var out strings.Builder
	for _, d := range c.datasets {
		d.writeTable(&out)
	}
	out.WriteString("Figures are percentages, with 95% bootstrap intervals by source. A failed row scores 0.\n")
	for _, b := range c.rankings() {
		fmt.Fprintf(&out, "\n%s\n\n", oneLine(b.Name))
		table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
		for _, cells := range b.Lines {
			for i, cell := range cells {
				fmt.Fprint(table, oneLine(cell), pick(i+1 < len(cells), "\t", "\n"))
			}
		}
		table.Flush()
		fmt.Fprintln(&out, boardNote)
	}
	_, err := io.WriteString(w, report.Printable(out.String()))
	return err
}

func (d *dataset) writeTable(out *strings.Builder) {
	fmt.Fprintf(out, "%s: %s\n\n", oneLine(d.Name), d.Extent())
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	write := func(name string, cell func(i int, r *result) string) {
		fmt.Fprint(table, name)
		for i, r := range d.Results {
			fmt.Fprint(table, "\t", cell(i, r))
		}
		fmt.Fprintln(table)
	}
	write("", func(_ int, r *result) string { return oneLine(r.Name) })
	for _, s := range d.Sections {
		write(s.Name, func(int, *result) string { return "" })
		for _, l := range s.Lines {
			write("  "+oneLine(l.Name), func(i int, _ *result) string { return l.text(l.Cells[i]) })
		}
	}
	for _, l := range d.Listings() {
		write(oneLine(l.Name), func(int, *result) string { return "" })
		for _, cells := range l.Lines {
			write("  "+oneLine(cells[0]), func(i int, _ *result) string { return fmt.Sprintf("%5s", cells[i+1]) })
		}
	}
	write("Failed rows", func(_ int, r *result) string { return fmt.Sprintf("%5s", number(r.Failed)) })
	if d.SpentTokens() {
		write("LLM tokens, less cached replies", func(_ int, r *result) string { return fmt.Sprintf("%5s", number(r.Tokens)) })
	}
	table.Flush()
	for text := range strings.Lines(aligned.String()) {
		fmt.Fprintln(out, strings.TrimRight(text, " \n"))
	}
	for _, caution := range d.Cautions {
		fmt.Fprintln(out, "Caution:", oneLine(caution))
	}
	fmt.Fprintln(out)
}

func (l line) text(e estimate) string {
	if e.Bounded() {
		return fmt.Sprintf("%5s (%s)", l.Percent(e), l.Interval(e))
	}
	return fmt.Sprintf("%5s", l.Percent(e))
}

// Percent writes a cell's value.
func (l line) Percent(e estimate) string {
	if !e.Known() {
		return "–"
	}
	return fmt.Sprintf(pick(l.Signed, "%+.1f", "%.1f"), 100*e.Value)
}

// Interval writes a cell's bounds.
func (l line) Interval(e estimate) string {
	return fmt.Sprintf(pick(l.Signed, "%+.1f to %+.1f", "%.1f–%.1f"), 100*e.Low, 100*e.High)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func number(n int) string { return message.NewPrinter(language.English).Sprint(n) }

func count(n int, noun string) string { return number(n) + " " + noun + pick(n == 1, "", "s") }
