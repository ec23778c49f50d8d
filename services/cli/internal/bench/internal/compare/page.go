package compare

import (
	_ "embed" // For the page and its style.
	"html/template"
	"io"
	"slices"
	"strings"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string

	page = template.Must(template.New("page").Funcs(template.FuncMap{
		"number": number,
		// The style has this many colours. A mark also has its run's number, so no reader needs them.
		"colour":  func(r *result) int { return r.Series % 6 },
		"ordinal": func(r *result) int { return r.Series + 1 },
	}).Parse(strings.Replace(pageSource, "/* page.css */", pageStyle, 1)))
)

func (c *Comparison) corrects() bool {
	return slices.ContainsFunc(c.datasets, func(d *dataset) bool {
		return slices.ContainsFunc(d.Results, func(r *result) bool { return r.Corrector != "" })
	})
}

// WritePage writes one HTML page, which loads nothing and has no script.
func (c *Comparison) WritePage(w io.Writer) error {
	return page.Execute(w, map[string]any{"Datasets": c.datasets, "Boards": c.rankings(), "BoardNote": boardNote, "Corrects": c.corrects()})
}
