package text

import (
	"strings"
	"unicode"

	"plumbline/pkg/record"
)

// Sentence is a range of a text that can be checked on its own: a sentence, a heading, a table row
// or a block of code. It leaves out white space, list markers, heading and quote marks, and fences.
type Sentence struct {
	Start, End int
	Form       record.Form
}

// Sentences cuts an answer into sentences, in order. A line break ends a sentence unless it is
// plainly a hard wrap, and a short quotation stays whole. Every letter and digit outside markup
// belongs to exactly one sentence.
func Sentences(s string) []Sentence { return split(s, false, len(s)).out }

// SentencesUpTo is Sentences for a text of at most so many. Past that it stops, and reports false.
func SentencesUpTo(s string, most int) ([]Sentence, bool) {
	p := split(s, false, most)
	if p.tooMany() {
		return nil, false
	}
	return p.out, true
}

// SourceSentences is Sentences for a retrieved passage, which may come from a PDF or a web page.
// It is readier to read a line break as a wrap, and it also cuts within quotations and between
// sentences that lost the space between them.
func SourceSentences(s string) []Sentence { return split(s, true, len(s)).out }

// splitter reads a text line by line, and gathers wrapped lines into blocks for cutBlock.
type splitter struct {
	s      string
	source bool
	out    []Sentence
	// stopped is set for good once out has grown past most.
	most    int
	stopped bool

	// block is the paragraph or list item being gathered; it is empty when there is none.
	block Sentence
	// marker opened the block, if that is a list item.
	marker listMarker
	// lastLine is the block's latest line, and wrapped says whether others came before it.
	lastLine string
	wrapped  bool
	inTable  bool
}

func split(s string, source bool, most int) splitter {
	p := splitter{s: s, source: source, most: most, out: make([]Sentence, 0, len(s)/96+2)}
	for i := 0; i < len(s) && !p.tooMany(); {
		i = p.line(i)
	}
	p.flush()
	return p
}

func (p *splitter) tooMany() bool {
	p.stopped = p.stopped || len(p.out) > p.most
	return p.stopped
}

// lineAt returns the line that starts at i, without quote marks and outer white space, and the
// start of the next one.
func lineAt(s string, i int) (start, end, next int) {
	end, next = len(s), len(s)
	if n := lineBreak(s[i:]); n >= 0 {
		end, next = i+n, i+n+1
		if s[end] == '\r' && at(s, next) == '\n' {
			next++
		}
	}
	start, end = trim(s, i, end)
	for start < end && s[start] == '>' && !isDigit(at(s, start+1)) && at(s, start+1) != '=' {
		start = skipSpace(s[:end], start+1)
	}
	return start, end, next
}

// lineBreak returns the offset of the first \n or \r, or -1. It searches a stretch at a time,
// so that a text with only one of the two is not read to its end for each line.
func lineBreak(s string) int {
	const stretch = 512
	for from := 0; from < len(s); from += stretch {
		part := s[from:min(from+stretch, len(s))]
		// As a uint, -1 is the greatest.
		if n := int(min(uint(strings.IndexByte(part, '\n')), uint(strings.IndexByte(part, '\r')))); n >= 0 {
			return from + n
		}
	}
	return -1
}

// line reads the line at i, or the whole code block that it opens, and returns where to go on.
func (p *splitter) line(i int) int {
	start, end, next := lineAt(p.s, i)
	line := p.s[start:end]
	if p.tableLine(start, end, next) {
		return next
	}
	switch {
	case fenceOf(line) != "":
		p.flush()
		return p.code(fenceOf(line), next)
	case !hasWord(line):
		if isUnderline(line) && !p.wrapped && p.block.Form == "" {
			p.block.Form = record.FormHeading
		}
		p.flush()
	case headingMarks(line) > 0:
		p.flush()
		p.heading(start+headingMarks(line), end)
	default:
		p.prose(start, end)
	}
	return next
}

func (p *splitter) emit(start, end int, form record.Form) {
	if start, end = trim(p.s, start, end); hasWord(p.s[start:end]) {
		p.out = append(p.out, Sentence{start, end, form})
	}
}

func (p *splitter) flush() {
	if p.block.End > p.block.Start {
		p.cutBlock()
	}
	p.block, p.marker, p.wrapped = Sentence{}, listMarker{}, false
}

func (p *splitter) heading(start, end int) {
	start = skipSpace(p.s[:end], start)
	if m := markerAt(p.s[:end], start); m.found() {
		start = m.end
	}
	if bare := strings.TrimRight(p.s[start:end], "#"); strings.HasSuffix(bare, " ") {
		end = start + len(bare)
	}
	p.emit(start, end, record.FormHeading)
}

// code reads up to the closing fence, or to the end of a text that was cut off.
func (p *splitter) code(fence string, body int) int {
	for i := body; i < len(p.s); {
		start, end, next := lineAt(p.s, i)
		if line := p.s[start:end]; len(line) >= len(fence) && skipRun(line, 0, fence[0]) == len(line) {
			p.emit(body, i, record.FormCode)
			return next
		}
		i = next
	}
	p.emit(body, len(p.s), record.FormCode)
	return len(p.s)
}

// tableLine takes the line if it belongs to a table.
func (p *splitter) tableLine(start, end, next int) bool {
	line := p.s[start:end]
	if !strings.Contains(line, "|") {
		p.inTable = false
		return false
	}
	form := record.FormTableRow
	if !p.inTable {
		ruleStart, ruleEnd, _ := lineAt(p.s, next)
		if isTableRule(p.s[ruleStart:ruleEnd]) {
			form = record.FormTableHeader
		} else if line[0] != '|' || line[len(line)-1] != '|' {
			return false
		}
	}
	p.flush()
	p.inTable = true
	p.emit(start, end, form)
	return true
}

func (p *splitter) prose(start, end int) {
	line := p.s[start:end]
	marker := markerAt(p.s[:end], start)
	// A wrap can put the number that ends a sentence at the start of a line.
	strayNumber := marker.number > 1 && !p.marker.found() && endsOpen(p.lastLine)
	if p.block.End > p.block.Start && (!marker.found() || strayNumber) && p.continues(line) {
		p.block.End, p.lastLine, p.wrapped = end, line, true
		return
	}
	p.flush()
	p.block, p.marker, p.lastLine = Sentence{Start: start, End: end}, marker, line
	if marker.found() {
		p.block.Start, p.block.Form = marker.end, record.FormItem
	}
}

// Lines of wrapped text have lengths between these, in bytes.
const (
	narrowestColumn = 24
	narrowestWrap   = 50
	widestWrap      = 130
)

// continues reports whether line carries on the block's last line.
func (p *splitter) continues(line string) bool {
	prev := p.lastLine
	last, _ := runeBefore(prev, len(prev))
	first, _ := runeAt(line, 0)
	switch {
	case skipCitations(line, 0) == len(line):
		return true
	case last == '.':
		word := wordBefore(prev, len(prev)-1)
		return titles.has(word) || unicode.IsLower(first) && (len(word) == 1 || abbreviations.has(word))
	case isField(line):
		return false
	case last == '-' || last == '\u00AD':
		return wordBefore(strings.TrimRight(prev, "-\u00AD"), len(strings.TrimRight(prev, "-\u00AD"))) != ""
	case last == ',':
		return unicode.IsLower(first) || len(prev) >= narrowestWrap && isWordRune(first)
	case !isWordRune(last) && !strings.ContainsRune(";)%", last):
		return false
	case endsOpen(prev):
		return len(prev) >= narrowestColumn || unicode.IsLower(first)
	case unicode.IsLower(first):
		return len(prev) >= narrowestWrap || p.source && len(prev) >= narrowestColumn
	}
	return p.source && p.fillsColumn(line)
}

// fillsColumn reports whether the last line is running text that stopped only for lack of room.
func (p *splitter) fillsColumn(line string) bool {
	prev := p.lastLine
	if len(prev) > widestWrap || len(line) > len(prev)+narrowestColumn || isField(prev) {
		return false
	}
	if first, _ := runeAt(line, 0); isCJK(first) {
		return len(prev) >= narrowestWrap
	}
	if next := wordAt(line, 0); len(next) > 1 && starters.has(next) {
		return false
	}
	running := p.wrapped || strings.Contains(prev, ". ") || isLower(at(wordBefore(prev, len(prev)), 0))
	return running && len(prev) >= narrowestWrap
}

// endsOpen reports whether line ends in a word that cannot end a sentence.
func endsOpen(line string) bool {
	word := wordBefore(line, len(line))
	return isLower(at(word, 0)) && openWords.has(word)
}

// isField reports whether line starts like "name: value".
func isField(line string) bool {
	colon := within(line, 0, longestWord, ":")
	return colon > 0 && !isDigit(at(line, colon+1)) && at(line, colon+1) != '/' &&
		strings.Count(line[:colon], " ") <= 1
}

func isCJK(r rune) bool {
	return r >= 0x2E80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}
