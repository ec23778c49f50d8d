package export

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"codeberg.org/go-pdf/fpdf"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	"plumbline/pkg/stats"
)

// Lengths are millimetres on A4.
const (
	margin, textWidth, bottom = 18.0, 174.0, 279.0
	lineHeight                = 4.8
	// mostCharacters is how much of one text is printed.
	mostCharacters = 600
	// Greys, from 0 for black.
	ink, muted, rule, tint = 25, 105, 215, 245
)

// paper sets text, tables and a chart on pages, one below the other.
type paper struct {
	*fpdf.Fpdf
	glyphs *sfnt.Font
}

func newPaper(title string) (*paper, error) {
	glyphs, err := sfnt.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	p := &paper{fpdf.New("P", "mm", "A4", ""), glyphs}
	p.AddUTF8FontFromBytes("go", "", goregular.TTF)
	p.AddUTF8FontFromBytes("go", "B", gobold.TTF)
	p.SetTitle(title, true)
	p.SetMargins(margin, margin, margin)
	p.SetCellMargin(0)
	p.SetAutoPageBreak(true, margin)
	p.SetFooterFunc(func() {
		p.SetY(bottom + 5)
		p.pen("", 8, muted)
		p.CellFormat(0, lineHeight, fmt.Sprint(p.PageNo()), "", 0, "R", false, 0, "")
	})
	p.AddPage()
	p.SetDrawColor(rule, rule, rule)
	return p, p.Error()
}

// printable puts text on one line and shortens it, saying so. A character that the font lacks is spelt out, as in <U+4E2D>.
func (p *paper) printable(text string) string {
	var out strings.Builder
	var buffer sfnt.Buffer
	characters := []rune(strings.Join(strings.Fields(text), " "))
	for _, r := range characters[:min(len(characters), mostCharacters)] {
		if glyph, err := p.glyphs.GlyphIndex(&buffer, r); err != nil || glyph == 0 || unicode.IsControl(r) {
			fmt.Fprintf(&out, "<%U>", r)
		} else {
			out.WriteRune(r)
		}
	}
	if more := len(characters) - mostCharacters; more > 0 {
		fmt.Fprintf(&out, " … (%d more characters)", more)
	}
	return out.String()
}

func (p *paper) pen(style string, size float64, grey int) {
	p.SetFont("go", style, size)
	p.SetTextColor(grey, grey, grey)
}

// keep starts a new page unless this one has the height left.
func (p *paper) keep(height float64) {
	if p.GetY()+height > bottom {
		p.AddPage()
	}
}

func (p *paper) write(height float64, text string) {
	p.MultiCell(0, height, p.printable(text), "", "L", false)
}

func (p *paper) title(text string) {
	p.pen("B", 20, ink)
	p.write(11, text)
}

func (p *paper) heading(text string) {
	p.keep(35)
	p.Ln(5)
	p.pen("B", 12, ink)
	p.write(8, text)
}

func (p *paper) paragraph(text string) {
	p.pen("", 9, ink)
	p.write(lineHeight, text)
}

func (p *paper) note(text string) {
	p.keep(2 * lineHeight)
	p.pen("", 8, muted)
	p.write(lineHeight, text)
}

func (p *paper) labelled(label, text string) {
	p.pen("B", 8, muted)
	p.Cell(20, lineHeight, label)
	p.paragraph(text)
}

// tiles sets a row of figures, each a name, a value and a remark.
func (p *paper) tiles(figures [][3]string) {
	const gap, height = 3.0, 23.0
	top, width := p.GetY()+4, (textWidth+gap)/float64(len(figures))
	p.SetFillColor(tint, tint, tint)
	for i, figure := range figures {
		left := margin + float64(i)*width
		p.Rect(left, top, width-gap, height, "F")
		p.pen("B", 16, ink)
		p.Text(left+3, top+13.5, figure[1])
		p.pen("", 7.5, muted)
		p.Text(left+3, top+5.5, figure[0])
		p.Text(left+3, top+19.5, figure[2])
	}
	p.SetY(top + height)
}

// table takes a header and rows. The first column wraps, and the others hold figures.
func (p *paper) table(rows [][]string) {
	const figureWidth, height = 24.0, 5.6
	nameWidth := textWidth - figureWidth*float64(len(rows[0])-1)
	p.pen("B", 8, muted)
	for _, row := range rows {
		p.keep(height)
		p.SetX(margin + nameWidth)
		for _, cell := range row[1:] {
			p.CellFormat(figureWidth, height, cell, "", 0, "R", false, 0, "")
		}
		p.SetX(margin)
		p.MultiCell(nameWidth, height, p.printable(row[0]), "", "L", false)
		p.Line(margin, p.GetY(), margin+textWidth, p.GetY())
		p.pen("", 9, ink)
	}
	p.Ln(1)
}

// chart shows rates over time. Places and the width of a bar are shares of the time axis.
type chart struct {
	left, right string
	width       float64
	bars        []bar
	marks       []float64
}

type bar struct {
	place, rate float64
	interval    stats.Interval
}

func (p *paper) chart(c chart) {
	const left, width, height, ticks = margin + 11, textWidth - 11, 44.0, 4
	p.keep(height + 10)
	top, highest := p.GetY()+2, 0.01
	for _, bar := range c.bars {
		highest = max(highest, bar.interval.High)
	}
	highest = math.Ceil(highest*100/ticks) * ticks / 100
	y := func(rate float64) float64 { return top + height*(1-rate/highest) }
	p.pen("", 7.5, muted)
	for tick := range ticks + 1 {
		rate := highest * float64(tick) / ticks
		p.Line(left, y(rate), left+width, y(rate))
		p.Text(margin, y(rate)+1, fmt.Sprintf("%.0f%%", 100*rate))
	}
	for _, bar := range c.bars {
		x, across := left+width*(bar.place+0.1*c.width), width*0.8*c.width
		p.SetFillColor(250, 215, 190)
		p.Rect(x, y(bar.interval.High), across, y(bar.interval.Low)-y(bar.interval.High), "F")
		p.SetFillColor(190, 70, 0)
		p.Rect(x, y(bar.rate)-0.3, across, 0.6, "F")
	}
	p.SetDrawColor(muted, muted, muted)
	p.SetDashPattern([]float64{1, 1}, 0)
	for _, place := range c.marks {
		p.Line(left+width*place, top, left+width*place, top+height)
	}
	p.SetDashPattern(nil, 0)
	p.SetDrawColor(rule, rule, rule)
	p.Text(left, top+height+4.5, c.left)
	p.Text(left+width-p.GetStringWidth(c.right), top+height+4.5, c.right)
	p.SetY(top + height + 6)
}
