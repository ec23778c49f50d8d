package knowledge

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// article is one document of a file, as markdown.
type article struct {
	title, url, body string
	// line is where it starts, in a file that holds several.
	line int
}

// A format returns the articles that it could read. An error beside them names the rest.
type format func(f file) ([]article, error)

var formats = map[string]format{
	".txt": readMarkdown, ".text": readMarkdown, ".md": readMarkdown, ".markdown": readMarkdown, ".mdx": readMarkdown,
	".html": readHTML, ".htm": readHTML, ".xhtml": readHTML,
	".jsonl": readRows, ".ndjson": readRows, ".json": readRows,
}

var whiteSpace = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ")

func decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return "", errors.New("it is not text in UTF-8; save it in that encoding")
	}
	if at := bytes.IndexByte(data, 0); at >= 0 {
		return "", fmt.Errorf("line %d holds a NUL byte, so it is not text in UTF-8", bytes.Count(data[:at], []byte("\n"))+1)
	}
	return whiteSpace.Replace(string(data)), nil
}

// titleOf makes "Eiffel Tower" of "sights/Eiffel_Tower.txt".
func titleOf(name string) string {
	return strings.NewReplacer("_", " ", "-", " ").Replace(strings.TrimSuffix(path.Base(name), path.Ext(name)))
}

func readMarkdown(f file) ([]article, error) {
	body, err := decode(f.data)
	if err != nil {
		return nil, err
	}
	var front struct{ Title, URL string }
	if rest, ok := strings.CutPrefix(body, "---\n"); ok {
		if matter, after, ok := strings.Cut(rest, "\n---\n"); ok && yaml.Unmarshal([]byte(matter), &front) == nil {
			body = after
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if heading, ok := strings.CutPrefix(first, "# "); ok {
		front.Title = cmp.Or(front.Title, strings.TrimSpace(heading))
	}
	return []article{{title: cmp.Or(front.Title, titleOf(f.name)), url: front.URL, body: body}}, nil
}

// readRows takes JSON Lines, or one object or array.
func readRows(f file) (articles []article, err error) {
	all, err := decode(f.data)
	if err != nil {
		return nil, err
	}
	var bad []int
	add := func(line int, row gjson.Result) {
		if a := rowArticle(row); strings.TrimSpace(a.body) != "" {
			a.line = line
			articles = append(articles, a)
		} else {
			bad = append(bad, line)
		}
	}
	if gjson.Valid(all) {
		line, at := 1, 0
		for _, row := range gjson.Parse(all).Array() {
			line, at = line+strings.Count(all[at:max(row.Index, at)], "\n"), max(row.Index, at)
			add(line, row)
		}
	} else {
		for i, line := range strings.Split(all, "\n") {
			if gjson.Valid(line) {
				add(i+1, gjson.Parse(line))
			} else if strings.TrimSpace(line) != "" {
				bad = append(bad, i+1)
			}
		}
	}
	if len(bad) > 0 {
		err = fmt.Errorf(`%d of its %d rows, the first on line %d, are not JSON with a "text"`, len(bad), len(bad)+len(articles), bad[0])
	}
	return articles, err
}

// rowArticle knows the keys that the common exports of documents and of questions with answers use.
func rowArticle(row gjson.Result) article {
	if row.Type == gjson.String {
		return article{body: row.Str}
	}
	fields := map[string]string{}
	for _, object := range []gjson.Result{row.Get("metadata"), row} {
		for key, value := range object.Map() {
			if value.Type == gjson.String && value.Str != "" {
				fields[strings.ToLower(strings.TrimSpace(key))] = value.Str
			}
		}
	}
	first := func(keys ...string) string {
		if i := slices.IndexFunc(keys, func(key string) bool { return fields[key] != "" }); i >= 0 {
			return fields[keys[i]]
		}
		return ""
	}
	return article{
		title: first("title", "name", "question"), url: first("url", "source"),
		body: whiteSpace.Replace(first("text", "content", "contents", "page_content", "body", "answer")),
	}
}
