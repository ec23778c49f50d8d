package text

import (
	"strconv"
	"strings"
)

// Citation is a reference to one or more of the passages that an answer was given.
type Citation struct {
	// Start and End cover the citation with its brackets, or with the word that names the passages.
	Start, End int
	// Numbers are the passages cited, counted from 1.
	Numbers []Cited
	// Inline says that the citation is part of the sentence's grammar, as in "passage 3 says so",
	// so that the sentence cannot do without it.
	Inline bool
}

// Cited is one passage of a citation. The passages of a range, such as 1-3, share that range's offsets.
type Cited struct {
	Start, End int
	Number     int
}

const (
	// highestCitation keeps years and amounts in brackets from reading as citations.
	highestCitation  = 199
	widestCitedRange = 30
)

var sourceWords = newWordSet(`source sources passage passages document documents doc docs context contexts
	reference references ref refs excerpt excerpts snippet snippets chunk chunks citation citations`)

// Citations finds the citations of s, in order: [1], [1, 3], [1-3], [^2], 【2】, "(Source 2)" and
// "documents 1 and 2". Code, indexes such as a[1], years and markdown links are not citations.
func Citations(s string) []Citation {
	var found []Citation
	lastEnd := -1
	for i := 0; i < len(s); {
		c, next := s[i], i+1
		var citation Citation
		switch {
		case c == '`':
			next = skipCode(s, i)
		case c == '[' && i != lastEnd && isIndex(s, i):
		case c == '[' || c == '(' || strings.HasPrefix(s[i:], "【"):
			citation = bracketedCitation(s, i)
		case isLetter(c):
			for isLetter(at(s, next)) {
				next++
			}
			if keywordShapes.fit(s[i:next]) {
				citation = inlineCitation(s, i)
			}
		}
		if citation.End > 0 {
			found, next, lastEnd = append(found, citation), citation.End, citation.End
		}
		i = next
	}
	return found
}

// skipCode skips the inline or fenced code that opens at i.
func skipCode(s string, i int) int {
	body := skipRun(s, i, '`')
	limit := longestAside
	if body-i >= 3 {
		limit = len(s)
	}
	if end := within(s, body, limit, s[i:min(body, i+3)]); end >= 0 {
		return skipRun(s, end, '`')
	}
	if body-i >= 3 {
		return len(s)
	}
	return body
}

// indexedNames are words that more often name an array than end a cited statement.
var indexedNames = newWordSet(`arr array args argv list nums row rows buf items vec matrix lst`)

// isIndex reports whether the bracket at i subscripts a name. A citation may cling to its word too,
// so the name must look like code.
func isIndex(s string, i int) bool {
	if at(s, i+1) == '^' {
		return false
	}
	word := wordBefore(s, i)
	before := at(s, i-len(word)-1)
	if word == "" || !isLetter(word[0]) {
		return word == "" && before == ']'
	}
	if end := within(s, i, longestWord, "]"); end >= 0 && strings.HasPrefix(s[end+1:], " =") {
		return true
	}
	short := len(word) == 1 && isLower(word[0]) && before != '\'' && !isDigit(before) && !isDigit(at(s, i-3))
	return short || before == '_' || before == '.' || before == '$' || indexedNames.has(word)
}

// skipCitations skips the bracketed citations that follow i.
func skipCitations(s string, i int) int {
	for {
		next := i
		if at(s, next) == ' ' {
			next++
		}
		citation := bracketedCitation(s, next)
		if citation.End == 0 {
			return i
		}
		i = citation.End
	}
}

func bracketedCitation(s string, start int) Citation {
	open, size := runeAt(s, start)
	if open != '[' && open != '(' && open != '【' {
		return Citation{}
	}
	i := start + size
	if at(s, i) == '^' {
		i++
	}
	if hasPrefixFold(s, i, "see ") {
		i += len("see ")
	}
	named := skipSourceWord(s, i)
	if named == i && open == '(' {
		return Citation{}
	}
	numbers, end := citedNumbers(s, named, true)
	closer := "】"
	if open != '【' {
		closer = closerOf(open)
	}
	if strings.HasPrefix(s[end:], "†") {
		end = max(end, within(s, end, 2*longestWord, closer))
	}
	if len(numbers) == 0 || !strings.HasPrefix(s[end:], closer) || open == '[' && isLinkAt(s, start) && !hasPrefixFold(s, end, "](source") {
		return Citation{}
	}
	return Citation{Start: start, End: end + len(closer), Numbers: numbers}
}

func inlineCitation(s string, start int) Citation {
	i := skipSourceWord(s, start)
	if i == start || strings.Contains(s[start:i], ":") {
		return Citation{}
	}
	word := wordAt(s, start)
	plural := word[len(word)-1]|0x20 == 's'
	numbers, end := citedNumbers(s, i, plural)
	if len(numbers) == 0 || plural && len(numbers) == 1 || at(s, end) == '%' || at(s, end) == '-' || isCountedAfter(s, start) {
		return Citation{}
	}
	return Citation{Start: start, End: end, Numbers: numbers, Inline: true}
}

// isCountedAfter reports whether the word at i is a verb or a plain noun, as in "they source 3 kinds"
// and "send the documents 2 days ahead".
func isCountedAfter(s string, i int) bool {
	return at(s, i-1) == ' ' && notBeforeSource.has(wordBefore(s, i-1))
}

var notBeforeSource = newWordSet(`we they it he she you your their our his her its a an booking order`)

// skipSourceWord skips a word such as "Source" or "Passage ID", up to the number after it.
func skipSourceWord(s string, start int) int {
	word := wordAt(s, start)
	if !sourceWords.has(word) {
		return start
	}
	i := start + len(word)
	for _, filler := range [...]string{".", ":", " ", "_", "ids ", "id ", "id: ", "#"} {
		if hasPrefixFold(s, i, filler) && (filler != "." || len(word) <= 4) {
			i += len(filler)
		}
	}
	return i
}

// citedNumbers reads "1", or with several also "1, 3 and 5" and "1-3".
func citedNumbers(s string, i int, several bool) (numbers []Cited, end int) {
	for end = i; len(numbers) <= highestCitation; {
		low, next := citedNumber(s, i)
		if low == 0 {
			break
		}
		high := low
		if dash := skipAny(s, next, "-–"); dash > next {
			if n, after := citedNumber(s, dash); n > low && n-low < widestCitedRange {
				high, next = n, after
			}
		}
		for n := low; n <= high; n++ {
			numbers = append(numbers, Cited{i, next, n})
		}
		end, i = next, next
		for _, joint := range [...]string{",", ";", " ", "and ", "& ", "^"} {
			if strings.HasPrefix(s[i:], joint) {
				i += len(joint)
			}
		}
		if i == end+1 && s[end] == ' ' || !several && !strings.HasPrefix(s[end:], " and ") && !strings.HasPrefix(s[end:], " & ") {
			break
		}
		if several {
			i = skipSourceWord(s, i)
		}
	}
	return numbers, end
}

func citedNumber(s string, i int) (number, end int) {
	end = skipDigits(s[:min(len(s), i+4)], i)
	if end == i || isAlnum(at(s, end)) || at(s, end) == '.' && isDigit(at(s, end+1)) || s[i] == '0' {
		return 0, i
	}
	if number, _ = strconv.Atoi(s[i:end]); number > highestCitation {
		return 0, i
	}
	return number, end
}
