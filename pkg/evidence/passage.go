package evidence

import (
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"plumbline/pkg/internal/lex"
	"plumbline/pkg/text"
)

// Passage is the unit of evidence: a sentence, a table row or a field of a structured result.
// It is shared between events, and must not be changed.
type Passage struct {
	// Text is the passage in plain words, which Words and Quantities refer to.
	Text  string
	Words []lex.Word
	// Value is what a field holds, and Key is how many of Words are the field's name.
	Value Value
	Key   int

	start, end int
	// compounds are the stems of neighbours that may be written as one word, as in "takeOut".
	compounds []lex.Stem
	// topic is what the passage is about without saying so: its heading, or what its pronoun stands for.
	topic []lex.Stem
	// antecedent is the passage of the same document that names the topic, or -1.
	antecedent int
	// subject is the one thing that a table's row, or a sentence that opens with a pronoun, is about.
	subject []lex.Stem

	once       sync.Once
	quantities []text.Quantity
}

// Value is the kind of value that a field holds.
type Value uint8

// The kinds of value.
const (
	// Prose is no field at all.
	Prose Value = iota
	Scalar
	Yes
	No
	Unknown
)

// Quantities returns the numbers, dates and times in the passage.
func (p *Passage) Quantities() []text.Quantity {
	p.once.Do(func() { p.quantities = text.Quantities(p.Text) })
	return p.quantities
}

// About reports whether the passage concerns a word through its heading or a pronoun.
func (p *Passage) About(stem lex.Stem) bool {
	for _, s := range p.topic {
		if s == stem {
			return true
		}
	}
	return false
}

// longestPassage keeps any one passage, with a claim, within a model's window.
const longestPassage = 420

// document is one context, cut into passages.
type document struct {
	passages []*Passage
	words    int
	// arena holds the words of all passages, so that a document costs few allocations.
	arena []lex.Word
}

// lead is what a passage inherits from the text above it.
type lead struct {
	topic      []lex.Stem
	antecedent int
}

// add appends the passage that stands at [start, end) of the document, in pieces if it is long.
// The pieces of text that was reworded all point to the whole range.
func (d *document) add(plain string, start, end int, from lead) *Passage {
	exact := len(plain) == end-start
	var first *Passage
	for at := 0; at < len(plain); {
		size := lex.Cut(plain[at:], longestPassage)
		p := &Passage{Text: plain[at : at+size], start: start, end: end, topic: from.topic, antecedent: from.antecedent}
		if exact {
			p.start, p.end = start+at, start+at+size
		}
		at += size
		// Words are scanned apart from the arena's tail, as a word's class depends on those before it.
		used := len(d.arena)
		if cap(d.arena)-used < len(p.Text) {
			d.arena, used = make([]lex.Word, 0, 2*longestPassage), 0
		}
		p.Words = lex.Append(d.arena[used:used], p.Text)
		if len(p.Words) == 0 {
			continue
		}
		d.arena = d.arena[:used+len(p.Words)]
		p.compounds = compounds(p.Text, p.Words, "-")
		d.passages, d.words = append(d.passages, p), d.words+len(p.Words)
		if first == nil {
			first = p
		}
	}
	return first
}

// addRow adds a table's row. Its first cell says what it is about.
func (d *document) addRow(label string, header, cells []string, start, end int, from lead) {
	if p := d.add(label+Row(header, cells), start, end, from); p != nil && len(header) > 0 && len(cells) > 0 && header[0] != "" {
		p.subject = lead{}.under(0, lex.Append(nil, cells[0])).topic
	}
}

// compounds returns the stems of the neighbouring words that have joiner between them, written as one.
func compounds(plain string, words []lex.Word, joiner string) []lex.Stem {
	var stems []lex.Stem
	for i := 1; i < len(words); i++ {
		if a, b := words[i-1], words[i]; plain[a.End:b.Start] == joiner && !a.Is(lex.Digits) && !b.Is(lex.Digits) {
			stems = append(stems, lex.StemOf(a.In(plain)+b.In(plain)))
		}
	}
	return stems
}

// mostTopicWords bounds what one heading can add to every passage below it.
const mostTopicWords = 12

// under returns the lead of the passages that follow the one at index, which is about words.
func (l lead) under(index int, words []lex.Word) lead {
	topic := make([]lex.Stem, 0, mostTopicWords)
	for _, w := range words {
		if w.Content() && len(topic) < mostTopicWords {
			topic = append(topic, w.Stem)
		}
	}
	topic = append(topic, l.topic[:min(len(l.topic), mostTopicWords-len(topic))]...)
	return lead{topic, index}
}

// tidy undoes what layout did to a sentence: markdown, wrapped lines, words broken at a line's end, ligatures.
func tidy(s string) string {
	if strings.ContainsAny(s, "*_`[\\") {
		s = keepLinks(s, text.Plain(s))
	}
	if strings.ContainsAny(s, "\n\t\u00ad\u00a0") || strings.Contains(s, "  ") {
		s = unwrap(s)
	}
	if strings.ContainsFunc(s, func(r rune) bool { return r >= 'ﬀ' && r <= 'ﬆ' }) {
		s = norm.NFKC.String(s)
	}
	return s
}

// keepLinks prefers the marked-up sentence where dropping the markup would drop a link's target.
func keepLinks(marked, plain string) string {
	if strings.Contains(marked, "](") {
		return marked
	}
	return plain
}

func unwrap(s string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(s, "\u00ad", "")) {
		line = strings.Join(strings.Fields(line), " ")
		head, broken := strings.CutSuffix(line, "-")
		if broken && head != "" && unicode.IsLower(rune(head[len(head)-1])) {
			b.WriteString(head)
		} else if line != "" {
			b.WriteString(line + " ")
		}
	}
	return strings.TrimSpace(b.String())
}
