package graph

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"plumbline/pkg/text"
)

// Word is a word or a mark, with its place in the response.
type Word struct {
	Text string
	// At is the bytes of the response that the word stands for. It is empty where there are none.
	At text.Range
	// Borrowed says that the response has other words at that place, such as a pronoun.
	Borrowed bool

	// lower is Text in lower case, and tag its Penn Treebank part of speech.
	lower, tag string
	// joined words have no space before them, and enclosed ones stand within brackets or quotes.
	joined, enclosed bool
}

// Phrase is some words, in the order in which they are read.
type Phrase []Word

type set map[string]bool

func newSet(words string) set {
	s := set{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

// has ignores what is enclosed, which plays no part in the grammar around it.
func (s set) has(w Word) bool { return !w.enclosed && s[w.lower] }

func (w Word) is(lower string) bool { return !w.enclosed && w.lower == lower }

func (w Word) tagged(tags ...string) bool { return slices.Contains(tags, w.tag) }

func (w Word) noun() bool { return strings.HasPrefix(w.tag, "NN") }

func (w Word) verb() bool { return !w.enclosed && (strings.HasPrefix(w.tag, "VB") || w.tag == "MD") }

func (w Word) capital() bool {
	first, _ := utf8.DecodeRuneInString(w.Text)
	return unicode.IsUpper(first)
}

// specific is true of a name or a number.
func (w Word) specific() bool { return w.capital() || w.tag == "CD" }

// at returns no word for a position outside the phrase.
func (p Phrase) at(i int) Word {
	if i < 0 || i >= len(p) {
		return Word{}
	}
	return p[i]
}

func (p Phrase) last() Word { return p.at(len(p) - 1) }

func (p Phrase) holds(s set) bool { return slices.ContainsFunc(p, s.has) }

func (p Phrase) find(lower string) int {
	return slices.IndexFunc(p, func(w Word) bool { return w.is(lower) })
}

var separators = newSet(", . ; : ! - – — --")

// trim drops the punctuation at both ends.
func (p Phrase) trim() Phrase {
	for len(p) > 0 && separators[p[0].lower] && (len(p) == 1 || !p[1].joined) { // "-5" keeps its sign.
		p = p[1:]
	}
	for len(p) > 0 && separators[p.last().lower] {
		p = p[:len(p)-1]
	}
	return p
}

// split cuts the phrase at each of the marks, and leaves out empty parts.
func (p Phrase) split(marks set) (parts []Phrase) {
	for len(p) > 0 {
		end := slices.IndexFunc(p, marks.has)
		if end < 0 {
			end = len(p)
		}
		if part := p[:end].trim(); len(part) > 0 {
			parts = append(parts, part)
		}
		p = p[min(end+1, len(p)):]
	}
	return parts
}

// join puts phrases together, with a space between them unless a mark follows.
func join(parts ...Phrase) (whole Phrase) {
	for _, part := range parts {
		if whole = append(whole, part...); len(part) > 0 {
			whole[len(whole)-len(part)].joined = closers[part[0].lower]
		}
	}
	return whole
}

// String gives the words with ordinary spacing, also where the response was tokenised.
func (p Phrase) String() string {
	s, _ := p.Spell()
	return s
}

// Spell is String, with the byte at which each word starts.
func (p Phrase) Spell() (string, []int) {
	var b strings.Builder
	starts := make([]int, len(p))
	for i, w := range p {
		if i > 0 && !w.joined && !openers[p[i-1].lower] {
			b.WriteByte(' ')
		}
		starts[i] = b.Len()
		b.WriteString(w.Text)
	}
	return b.String(), starts
}

// Extent is the bytes of the response from the first of the words to the last. It is empty if none is there.
func (p Phrase) Extent() (extent text.Range) {
	for _, w := range p {
		switch {
		case w.At.Start == w.At.End:
		case extent.Start == extent.End:
			extent = w.At
		default:
			extent = text.Range{Start: min(extent.Start, w.At.Start), End: max(extent.End, w.At.End)}
		}
	}
	return extent
}

var (
	tokenPattern = regexp.MustCompile(`-[LR][RSC]B-|''|` + "``" + `|['’](?i:s|re|ve|ll|d|m)\b|https?://\S*[^\s.,;)]|` +
		`[\pL\pN\pM]+(?:[-–/_.@&'’][\pL\pN\pM]+|[,:]\d+)*|[^\s\pZ]`)
	cliticPattern = regexp.MustCompile(`(?i)(?:n['’]t|['’](?:s|re|ve|ll|d|m))$`)

	// treebank undoes what a tokeniser makes of brackets and quotes.
	treebank = map[string]string{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "''": `"`, "``": `"`}
	closers  = newSet(", . ; : ! ? ) ] % 's n't 'd")
	openers  = newSet("( [ $ £ €")
)

// scan cuts a text into words. origin, if there is one, tells where in the response some of its bytes came from.
func scan(s string, origin func(start, end int) (text.Range, bool)) (p Phrase) {
	add := func(start, end int) {
		w := Word{Text: s[start:end], Borrowed: true}
		if plain, ok := treebank[w.Text]; ok {
			w.Text = plain
		}
		w.lower = strings.ReplaceAll(strings.ToLower(w.Text), "’", "'")
		before, _ := utf8.DecodeLastRuneInString(s[:start])
		w.joined = start > 0 && !unicode.IsSpace(before) || closers[w.lower] && (w.lower != "." || end == len(s) || s[end] == ' ')
		if origin != nil {
			at, own := origin(start, end)
			w.At, w.Borrowed = at, !own
		}
		p = append(p, w)
	}
	for tokens := tokenPattern.FindAllStringIndex(s, -1); len(tokens) > 0; tokens = tokens[1:] {
		start, end := tokens[0][0], tokens[0][1]
		// A full stop within a sentence belongs to an abbreviation.
		if len(tokens) > 2 && strings.HasPrefix(s[end:], ". ") {
			tokens, end = tokens[1:], end+1
		}
		if clitic := cliticPattern.FindStringIndex(s[start:end]); clitic != nil && clitic[0] > 0 {
			add(start, start+clitic[0])
			start += clitic[0]
		}
		add(start, end)
	}
	p.enclose()
	return p
}

// enclose marks what stands in brackets and quotes. One that is never closed reaches to the end.
func (p Phrase) enclose() {
	depth, quoted := 0, false
	for i := range p {
		p[i].enclosed = depth > 0 || quoted
		switch p[i].Text {
		case "(", "[", "“":
			depth++
		case ")", "]", "”":
			depth = max(depth-1, 0)
		case `"`:
			if quoted = !quoted; !quoted {
				p[i].joined = true
			} else if i+1 < len(p) {
				p[i+1].joined = true
			}
		}
	}
}

// borrow makes words that the response does not have.
func borrow(s, partOfSpeech string) Phrase {
	p := scan(s, nil)
	for i := range p {
		p[i].tag = partOfSpeech
	}
	return p
}
