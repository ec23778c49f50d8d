package dashboard

import (
	"html/template"

	"plumbline/services/internal/drawing"
)

// Graph is the picture of the answer's triples.
func (a *answer) Graph() template.HTML {
	return template.HTML(drawing.Inline(&a.Result, a.Rows(max(len(a.Triples), len(a.Spans))))) //nolint:gosec // drawing escapes all text.
}
