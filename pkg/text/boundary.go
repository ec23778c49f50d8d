package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"plumbline/pkg/record"
)

// Brackets, quotations and inline code longer than this many bytes are cut like other text,
// so that one stray mark cannot swallow a paragraph.
const longestAside = 240

// cutter finds the sentences of one block.
type cutter struct {
	*splitter
	// text ends where the block ends, and start is where the current sentence starts.
	text  string
	start int
	// first is the index in out of the block's first sentence.
	first int
}

func (p *splitter) cutBlock() {
	c := cutter{splitter: p, text: p.s[:p.block.End], start: p.block.Start, first: len(p.out)}
	for i := c.start; i < len(c.text) && !p.tooMany(); {
		if i = skipInert(c.text, i, c.marker.found()); i < len(c.text) {
			i = c.step(i)
		}
	}
	c.cut(len(c.text))
}

// inertInProse and inertInList are true of the bytes that step would pass over. In a list, a space may lead to the next item.
var inertInProse, inertInList = inert(", "), inert(",")

func inert(marks string) *[256]bool {
	var table [256]bool
	for c := range table {
		table[c] = isAlnum(byte(c)) || strings.IndexByte(marks, byte(c)) >= 0
	}
	return &table
}

func skipInert(s string, i int, inList bool) int {
	table := inertInProse
	if inList {
		table = inertInList
	}
	for i < len(s) && table[s[i]] {
		i++
	}
	return i
}

// cut ends the current sentence at end. Marks with no word join the sentence before them.
func (c *cutter) cut(end int) {
	start, stop := trim(c.text, c.start, end)
	if hasWord(c.text[start:stop]) {
		c.out = append(c.out, Sentence{start, stop, c.block.Form})
	} else if start < stop && len(c.out) > c.first {
		c.out[len(c.out)-1].End = stop
	}
	c.start = skipSpace(c.text, end)
}

// step reads the mark at i and returns where to go on.
func (c *cutter) step(i int) int {
	r, size := runeAt(c.text, i)
	switch r {
	case '.', '!', '?', '…':
		return c.stop(i)
	case '。', '！', '？', '｡', '।', '؟', '۔', '።':
		c.cut(skipTrailingCitations(c.text, skipClosers(c.text, skipStops(c.text, i))))
		return c.start
	case ' ':
		if c.nextItem(i, false) {
			return c.start
		}
	case ':':
		if c.firstItem(i + 1) {
			return c.start
		}
	case '`', '(', '[', '（', '「', '"', '“':
		return c.aside(i, r, size)
	}
	return i + size
}

// aside skips what the mark at i encloses, up to its last character, which may end the sentence.
func (c *cutter) aside(i int, open rune, size int) int {
	before, _ := runeBefore(c.text, i)
	after, _ := runeAt(c.text, i+size)
	if open == '"' && (isWordRune(before) || !isWordRune(after)) || c.source && (open == '"' || open == '“') {
		return i + size
	}
	end := within(c.text, i+size, longestAside, closerOf(open))
	if end < 0 {
		return i + size
	}
	_, stopSize := runeBefore(c.text, end)
	if open != '`' && open != '[' && open != '「' && skipStops(c.text, end-stopSize) == end {
		return end - stopSize
	}
	return end + len(closerOf(open))
}

func closerOf(open rune) string {
	switch open {
	case '(':
		return ")"
	case '[':
		return "]"
	case '（':
		return "）"
	case '「':
		return "」"
	case '“':
		return "”"
	case '"':
		return `"`
	}
	return "`"
}

// firstItem starts a list that is written on one line, as in "Steps: 1. Open it. 2. Close it."
func (c *cutter) firstItem(i int) bool {
	m := markerAt(c.text, skipSpace(c.text, i))
	if m.number != 1 || m.lettered || at(c.text, i) != ' ' || !isUpper(at(c.text, m.end)) ||
		within(c.text, m.end, 2*longestAside, " 2"+m.style+" ") < 0 {
		return false
	}
	c.startItem(i, m)
	return true
}

// nextItem starts the next item of a list that is written on one line, if it follows i.
func (c *cutter) nextItem(i int, afterStop bool) bool {
	m := markerAt(c.text, i+1)
	if !m.follows(c.marker) || i < c.start && !afterStop {
		return false
	}
	if word := wordBefore(c.text, i); !afterStop && m.bullet == 0 &&
		(word == "" || !isLower(word[0]) || openWords.has(word) || c.numbered(i) || !isUpper(at(c.text, m.end))) {
		return false
	}
	c.startItem(max(i, c.start), m)
	return true
}

// numbered reports whether the word that ends at i takes the number after it, as "step" does in
// "go to step 2" but not in "the first step".
func (c *cutter) numbered(i int) bool {
	word := wordBefore(c.text, i)
	before, _ := lookup(keywords, wordBefore(c.text, i-len(word)-1))
	return labels.has(word) && before.class != ordinalWord
}

func (c *cutter) startItem(end int, m listMarker) {
	c.cut(end)
	c.start, c.marker, c.block.Form = m.end, m, record.FormItem
}

// stop reads the stops that start at i, with the quotes and citations that cling to them.
func (c *cutter) stop(i int) int {
	stopsEnd := skipStops(c.text, i)
	closed := skipClosers(c.text, stopsEnd)
	end := skipTrailingCitations(c.text, closed)
	next := skipSpace(c.text, end)
	switch {
	case next == len(c.text):
		return next
	case next == end:
		if end != i+1 && end == closed || !c.glued(i, end) {
			return end
		}
	case !c.ends(i, stopsEnd, closed > stopsEnd, next):
		return end
	}
	c.cut(end)
	c.nextItem(next-1, true)
	return c.start
}

// ends reports whether the stops in [i, stopsEnd) end a sentence, given that more text starts at next.
func (c *cutter) ends(i, stopsEnd int, quoted bool, next int) bool {
	next = skipOpeners(c.text, next)
	first, _ := runeAt(c.text, next)
	word := wordAt(c.text, next)
	lower := unicode.IsLower(first) && !strings.ContainsFunc(word, unicode.IsUpper)
	stops := c.text[i:stopsEnd]
	switch dots := strings.Count(stops, ".") + 3*strings.Count(stops, "…"); {
	case strings.ContainsRune(",;:)", first):
		return false
	case dots > 1:
		return unicode.IsUpper(first) && (dots != 3 || word != "I" && starters.has(word))
	case stops != ".":
		return !lower || !quoted && (at(c.text, i-1) == ' ' || c.caseless())
	case quoted && lower:
		return c.caseless() || c.text[stopsEnd] == '*'
	}
	return c.fullStop(i, first, word, lower)
}

// fullStop decides on a single dot at i, from the word before it and the word after.
func (c *cutter) fullStop(i int, first rune, next string, lower bool) bool {
	tokenised := at(c.text, i-1) == ' '
	if tokenised {
		i--
	}
	word := wordBefore(c.text, i)
	wordStart := i - len(word)
	before := at(c.text, wordStart-1)
	opens := !lower && starters.has(next) && (len(next) > 1 || !c.initialAfter(i))
	switch {
	case word == "":
		return !c.withinNumber(i, first, tokenised) && !c.labelsItem(i) && (!lower || tokenised || c.caseless())
	case isDigit(before) || before == '\'' || strings.HasSuffix(c.text[:wordStart], "’") || strings.HasSuffix(c.text[:wordStart], "°"):
		return !lower || tokenised || c.caseless()
	case before == '.' && len(word) <= 2 && isLetter(at(c.text, wordStart-2)) && c.dotted(wordStart):
		return c.afterDotted(c.text[wordStart-2:i], next, opens)
	case titles.has(word) && (isUpper(word[0]) && isLower(word[len(word)-1]) || c.caseless() && !plainWords.has(word)):
		return opens && len(next) > 1 && !strings.HasPrefix(word, "M")
	case leadIns.has(word) && isLower(word[len(word)-1]):
		return false
	case utf8.RuneCountInString(word) == 1 && !isCJK(firstRune(word)):
		return opens || unicode.IsUpper(first) && (tokenised && isLower(word[0]) || c.measured(wordStart))
	case abbreviations.has(word):
		return opens || unicode.IsUpper(first) && !joinsNames.has(word) || tokenised && starters.has(next)
	case numberedBy.has(word) && unicode.IsDigit(first):
		return false
	}
	return !lower || tokenised || len(word) > 4 || starters.has(next) || c.caseless()
}

// withinNumber reports whether the dot after i belongs to a number, as in "3 . 5" and "N°. 12".
func (c *cutter) withinNumber(i int, next rune, tokenised bool) bool {
	decimal := tokenised && isDigit(at(c.text, i-1)) && !isDigit(at(c.text, i-4))
	return unicode.IsDigit(next) && (decimal || strings.HasSuffix(c.text[:i], "N°"))
}

// measured reports whether the letter at i is a unit, as in "5 g" and "375 degrees F".
func (c *cutter) measured(i int) bool {
	return isDigit(at(c.text, i-2)) || strings.HasSuffix(c.text[:i], "° ") || strings.HasPrefix(wordBefore(c.text, i-1), "degree")
}

func firstRune(s string) rune {
	r, _ := runeAt(s, 0)
	return r
}

// initialAfter reports whether the one-letter word after the dot at i is itself an initial.
func (c *cutter) initialAfter(i int) bool { return at(c.text, skipSpace(c.text, i+1)+1) == '.' }

// labelsItem reports whether the sentence so far is only a number, as in "**1. Open it**" or "Step 2."
func (c *cutter) labelsItem(i int) bool {
	if i < c.start || i-c.start > len("**Step 10") {
		return false
	}
	label := strings.TrimPrefix(strings.TrimLeft(c.text[c.start:i], "*_"), "Step ")
	return len(label) < i-c.start && label != "" && len(label) <= 2 && skipDigits(label, 0) == len(label)
}

// dotted reports whether the letters before wordStart make an abbreviation, as in "U.S." or "Ph.D.",
// and not a host or file name.
func (c *cutter) dotted(wordStart int) bool { return len(wordBefore(c.text, wordStart-1)) <= 2 }

func (c *cutter) afterDotted(tail, next string, opens bool) bool {
	switch {
	case strings.EqualFold(tail, "e.g"), strings.EqualFold(tail, "i.e"):
		return false
	case strings.EqualFold(tail, "a.m"), strings.EqualFold(tail, "p.m"):
		// A time that opens its sentence does not end it.
		opening := wordAt(c.text, c.start)
		return opens || titles.has(next) && isUpper(next[0]) && !openWords.has(opening)
	}
	return opens
}

// caseless reports whether the sentence starts in lower case, so that the next one may as well.
func (c *cutter) caseless() bool { return isLower(at(c.text, c.start)) }

// glued reports whether the stop at i ends a sentence that lost the space after it, at end.
func (c *cutter) glued(i, end int) bool {
	next := wordAt(c.text, end)
	if len(next) < 2 || !isUpper(next[0]) || !isLower(next[1]) {
		return isCJK(firstRune(next))
	}
	if after := at(c.text, end+len(next)); after != ' ' && after != ',' && after != '\'' {
		return false
	}
	token := c.text[max(min(c.start, i), i-longestAside/2):i]
	token = token[strings.LastIndexAny(token, " \n\r")+1:]
	if token == "" || strings.ContainsAny(token, "/@_.") || titles.has(token) {
		return false
	}
	if len(token) == 1 && !isDigit(token[0]) {
		return false
	}
	return starters.has(next) || c.source && len(token) > 3 && !isUpper(token[0]) && !strings.ContainsFunc(next[1:], unicode.IsUpper)
}
