package outside

import (
	"slices"
	"strings"

	"plumbline/pkg/internal/lex"
	"plumbline/pkg/text"
)

// longestQuery is MediaWiki's limit, in characters. No search gains from more.
const longestQuery = 300

// keywords is the content words of a text, without its links and e-mail addresses. They are in lower case and have no
// punctuation at either end, so that none is an operator such as OR, insource:, -word or !bang.
func keywords(s string) string {
	for _, link := range slices.Backward(text.Links(s)) {
		s = s[:link.Start] + " " + s[link.End:]
	}
	var words []string
	size := 0
	for _, w := range lex.Append(nil, s) {
		if word := strings.ToLower(strings.ReplaceAll(w.In(s), ":", " ")); w.Content() && size+len(word) <= longestQuery {
			words, size = append(words, word), size+len(word)+1
		}
	}
	return strings.Join(words, " ")
}
