package knowledge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
)

func readHTML(f file) ([]article, error) {
	// The library looks at the first kilobyte alone, and takes a page that is ASCII so far for Windows-1252.
	var contentType string
	if utf8.Valid(f.data) {
		contentType = "text/html; charset=utf-8"
	}
	encoding, _, _ := charset.DetermineEncoding(f.data, contentType)
	data, err := encoding.NewDecoder().Bytes(f.data)
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("it is not text")
	}
	root, err := html.Parse(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	if err != nil {
		return nil, fmt.Errorf("it is not HTML: %w", err)
	}
	var p page
	p.write(root)
	return []article{{title: cmp.Or(p.title, titleOf(f.name)), url: p.url, body: p.body.String()}}, nil
}

// page is a web page on its way to markdown.
type page struct {
	title, url string
	body       strings.Builder
}

var (
	// unread elements hold no text of the page's own, or text that was struck out.
	unread = strings.Fields("script style template noscript svg nav select button iframe del s strike")
	blocks = strings.Fields("p div section article main header footer aside blockquote pre ul ol dl dt dd figure figcaption caption details summary address hr")
)

func attribute(n *html.Node, key string) string {
	if i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == key }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

var spaces = strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")

func (p *page) write(n *html.Node) {
	switch tag := n.Data; {
	case n.Type == html.TextNode:
		p.body.WriteString(spaces.Replace(n.Data))
	case n.Type == html.DocumentNode:
		p.children(n)
	case n.Type != html.ElementNode, slices.Contains(unread, tag):
	case tag == "title":
		p.title = line(n)
	case tag == "link" && attribute(n, "rel") == "canonical":
		p.url = attribute(n, "href")
	case len(tag) == 2 && tag[0] == 'h' && tag[1] >= '1' && tag[1] <= '6':
		fmt.Fprintf(&p.body, "\n\n%s %s\n\n", strings.Repeat("#", int(tag[1]-'0')), line(n))
	case tag == "tr":
		p.row(n)
	case tag == "br":
		p.body.WriteString("\n")
	case tag == "li":
		p.body.WriteString("\n- ")
		p.children(n)
	case tag == "table" || slices.Contains(blocks, tag):
		p.body.WriteString("\n\n")
		p.children(n)
		p.body.WriteString("\n\n")
	default:
		p.children(n)
	}
}

func (p *page) children(n *html.Node) {
	for child := range n.ChildNodes() {
		if child.Type != html.TextNode || strings.TrimSpace(child.Data) != "" || !strings.HasSuffix(p.body.String(), "\n") {
			p.write(child)
		}
	}
}

// line is the text within an element, on one line.
func line(n *html.Node) string {
	var p page
	p.children(n)
	return strings.Join(strings.Fields(p.body.String()), " ")
}

// row writes a row of headers as the head of a markdown table.
func (p *page) row(n *html.Node) {
	var cells []string
	header := true
	for cell := range n.ChildNodes() {
		if cell.Type == html.ElementNode {
			cells, header = append(cells, strings.ReplaceAll(line(cell), "|", `\|`)), header && cell.Data == "th"
		}
	}
	fmt.Fprintf(&p.body, "| %s |\n", strings.Join(cells, " | "))
	if header {
		fmt.Fprintf(&p.body, "|%s\n", strings.Repeat("---|", len(cells)))
	}
}
