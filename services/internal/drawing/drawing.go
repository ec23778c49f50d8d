// Package drawing draws an answer's triples as SVG, for the dashboard and the command line alike.
//
// A supported edge is green, solid and ticked, and a flagged one red, dashed and crossed. The light colours are attributes,
// so that the picture shows in any viewer and passes a strict content policy. A style sheet gives the dark ones.
package drawing

import (
	"cmp"
	"fmt"
	"strings"

	"plumbline/pkg/record"
)

// Sizes are in pixels.
const (
	margin     = 12
	lineHeight = 16
	padding    = 8
	gap        = 10
	// nodeWidth is that of a node with edges. One with none may take up to leafWidth.
	nodeWidth = 160
	leafWidth = 330
	// An edge runs trunkWidth beside its siblings, and labelWidth on its own.
	trunkWidth = 14
	labelWidth = 150
	leastWidth = 2*margin + nodeWidth + trunkWidth + labelWidth + leafWidth

	nodeLines, labelLines = 6, 4
)

// paint is a colour on a light ground and on a dark one. Each text colour has a contrast of 4.5 or more.
type paint struct{ class, light, dark string }

var (
	ground = paint{"ground", "#ffffff", "#171b21"}
	box    = paint{"box", "#f1f3f6", "#1f242c"}
	ink    = paint{"ink", "#171b22", "#e7eaef"}
	grey   = paint{"grey", "#5a6372", "#9ba5b4"}
	green  = paint{"green", "#16753a", "#56d17e"}
	red    = paint{"red", "#c4202b", "#ff8080"}
)

// look is how a label is told apart without its colour too.
type look struct {
	paint
	sign, dashes, name string
}

var looks = []look{{green, "✓", "none", "supported"}, {red, "✗", "7 4", "flagged"}, {grey, "?", "2 4", "not checked"}}

func lookOf(label record.Label) look {
	switch {
	case label == record.LabelSupported:
		return looks[0]
	case label.False():
		return looks[1]
	}
	return looks[2]
}

// canvas collects elements from the top down.
type canvas struct {
	strings.Builder
	width, y int
}

// Inline draws at most so many of a result's triples, for a page. The page's style sheet sets the dark colours, by
// giving "color" to the classes paint-green, paint-red, paint-grey, paint-ink, paint-box and paint-ground.
func Inline(result *record.Result, most int) string {
	c := &canvas{width: leastWidth, y: margin}
	c.graph(result, most)
	return c.svg("")
}

// Document draws results one below the other, as a file that follows the reader's light or dark scheme.
func Document(results []*record.Result) string {
	c := &canvas{width: leastWidth, y: margin}
	for _, result := range results {
		c.note(ink, "bold", strings.TrimPrefix(result.ID+": "+string(result.Verdict), ": "))
		if result.Reason != "" {
			c.note(grey, "normal", result.Reason)
		}
		c.graph(result, len(result.Triples)+len(result.Spans))
		c.y += 2 * gap
	}
	var dark strings.Builder
	for _, p := range []paint{ground, box, ink, grey, green, red} {
		fmt.Fprintf(&dark, ".paint-%s{color:%s}", p.class, p.dark)
	}
	return c.svg(fmt.Sprintf("<style>@media (prefers-color-scheme:dark){%s}</style>\n"+`<rect width="100%%" height="100%%" %s fill="currentColor"/>`+"\n", &dark, ground))
}

// String gives the attributes that set an element's currentColor.
func (p paint) String() string { return fmt.Sprintf(`class="paint-%s" color="%s"`, p.class, p.light) }

func (c *canvas) svg(head string) string {
	c.legend()
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="group" aria-label="Graph of triples" `+
		`font-family="system-ui, 'Segoe UI', Roboto, 'Liberation Sans', sans-serif" font-size="12">`+"\n%s%s</svg>\n", c.width, c.y+margin, head, c.String())
}

func (c *canvas) graph(result *record.Result, most int) {
	triples := choose(result.Triples, most)
	for _, root := range plant(triples) {
		c.y = c.tree(root, margin, c.y+headroom(root), nil) + gap
	}
	if len(result.Triples) == 0 {
		c.note(grey, "normal", "The answer gave no triple.")
	}
	if left := len(result.Triples) - len(triples); left > 0 {
		c.note(grey, "normal", fmt.Sprintf("Triples that are not drawn: %d.", left))
	}
	spans := strays(result)
	for _, span := range spans[:min(len(spans), most)] {
		c.note(red, "normal", fmt.Sprintf("✗ %s, outside the flagged triples: “%s”", span.Kind, span.Text))
	}
	if left := len(spans) - most; left > 0 {
		c.note(red, "normal", fmt.Sprintf("✗ More such words that are not drawn: %d.", left))
	}
}

func (e edge) label() []string {
	return wrap(lookOf(e.Label).sign+" "+e.Relation, labelWidth-2*padding, labelLines)
}

// headroom is the space that a node and its first edges take above the line that they share.
func headroom(n *node) int {
	if len(n.edges) == 0 {
		return lineHeight/2 + padding
	}
	return max(headroom(n.edges[0].to), len(n.edges[0].label())*lineHeight+padding/2)
}

// tree draws a node with its first line at y, and all that follows from it. It returns the y below that.
func (c *canvas) tree(n *node, x, y int, reachedBy *record.Triple) int {
	bottom := c.node(n, x, y, reachedBy)
	trunk, below := x+nodeWidth+trunkWidth, y
	for i, e := range n.edges {
		at := y
		if i > 0 {
			at = below + gap + headroom(&node{edges: n.edges[i:]})
		}
		if i == len(n.edges)-1 {
			fmt.Fprintf(c, `<path d="M%d %dH%dV%d" %s fill="none" stroke="currentColor"/>`+"\n", x+nodeWidth, y, trunk, at, grey)
		}
		c.edge(e, trunk, at)
		below = c.tree(e.to, trunk+labelWidth, at, e.Triple)
	}
	return max(bottom, below)
}

func (c *canvas) node(n *node, x, y int, reachedBy *record.Triple) (bottom int) {
	room, border := nodeWidth, look{paint: grey, dashes: "none"}
	if len(n.edges) == 0 && x < leastWidth/2+margin {
		room = leafWidth
	}
	lines, width := wrap(n.name, room-2*padding, nodeLines), room
	if len(n.edges) == 0 && len(lines) == 1 {
		width = measure(lines[0]) + 2*padding
	}
	top, height := y-lineHeight/2-padding/2-2, len(lines)*lineHeight+padding+4
	if reachedBy != nil && len(n.edges) == 0 && reachedBy.Label.False() {
		border = lookOf(reachedBy.Label)
	}
	frame := fmt.Sprintf(`<rect x="%d" y="%d" width="%d" height="%d" rx="6"`, x, top, width, height)
	fmt.Fprintf(c, `<g class="node"><title>%s</title>%s %s fill="currentColor"/>%[2]s %[4]s fill="none" stroke="currentColor"/>`, escape(n.name), frame, box, border.paint)
	c.lines(lines, x+padding, y+4, ink, "normal")
	c.WriteString("</g>\n")
	bottom, c.width = top+height, max(c.width, x+room+margin)
	if outcome := outcome(reachedBy); outcome != "" {
		lines := wrap(outcome, room, labelLines)
		c.lines(lines, x, bottom+lineHeight-2, grey, "normal")
		bottom += len(lines) * lineHeight
	}
	return bottom
}

// outcome says how a flagged triple failed, and what became of it.
func outcome(t *record.Triple) string {
	switch {
	case t == nil || !t.Label.False():
		return ""
	case t.Removed:
		return string(t.Label) + "; removed"
	case t.Corrected == nil:
		return string(t.Label)
	case t.Corrected.Subject == t.Subject && t.Corrected.Relation == t.Relation:
		return string(t.Label) + "; corrected to: " + t.Corrected.Object
	}
	return string(t.Label) + "; corrected to: " + t.Corrected.String()
}

func (c *canvas) edge(e edge, x, y int) {
	l, lines := lookOf(e.Label), e.label()
	about := fmt.Sprintf("%s: %s", cmp.Or(string(e.Label), l.name), e.Fact())
	if e.Score != nil {
		about += fmt.Sprintf(" (score %.2f)", *e.Score)
	}
	fmt.Fprintf(c, `<g class="edge %s"><title>%s</title>`, strings.ReplaceAll(l.name, " ", "-"), escape(strings.TrimSpace(about+" "+e.Reason)))
	c.arrow(l, x, x+labelWidth, y)
	c.lines(lines, x+padding, y-6-(len(lines)-1)*lineHeight, l.paint, "normal")
	c.WriteString("</g>\n")
}

func (c *canvas) arrow(l look, from, to, y int) {
	fmt.Fprintf(c, `<path d="M%d %dH%d" %s fill="none" stroke="currentColor" stroke-width="2" stroke-dasharray="%s"/>`, from, y, to-8, l.paint, l.dashes)
	fmt.Fprintf(c, `<path d="M%d %dl-9 -4.5v9z" %s fill="currentColor"/>`, to, y, l.paint)
}

// lines writes text whose first baseline is at y.
func (c *canvas) lines(lines []string, x, y int, p paint, weight string) {
	for i, line := range lines {
		fmt.Fprintf(c, `<text x="%d" y="%d" %s fill="currentColor" font-weight="%s">%s</text>`, x, y+i*lineHeight, p, weight, escape(line))
	}
}

func (c *canvas) note(p paint, weight, text string) {
	lines := wrap(text, leastWidth-4*margin, labelLines)
	c.lines(lines, margin, c.y+lineHeight-4, p, weight)
	c.WriteByte('\n')
	c.y += len(lines)*lineHeight + gap/2
}

func (c *canvas) legend() {
	const each, sample = 150, 40
	for i, l := range looks {
		x := margin + i*each
		c.arrow(l, x, x+sample, c.y+lineHeight/2)
		c.lines([]string{l.sign + " " + l.name}, x+sample+padding, c.y+lineHeight-4, l.paint, "normal")
	}
	c.WriteByte('\n')
	c.y += lineHeight
}
