package graph

import "slices"

// mention is a noun phrase that a later pronoun may stand for.
type mention struct {
	words                 Phrase
	plural, person, thing bool
	// subject says that a clause was about it, and sentence in which one.
	subject  bool
	sentence int
	// sex is "he" or "she" once one of those has stood for it.
	sex string
}

// thread follows what an answer is about.
type thread struct {
	// current has the mentions of this sentence in order, and past the earlier ones, the latest sentence first.
	current, past []mention
	sentence      int
}

func newMention(words Phrase, before Word) mention {
	head := words.last()
	if of := slices.IndexFunc(words, func(w Word) bool { return w.tagged("IN", "WP", "WDT") || w.Text == "(" }); of > 0 {
		head = words[of-1]
	}
	name := head.capital() && head.tag != "NNS" && !words[0].tagged("DT", "PRP$") && !places.has(before)
	m := mention{words: words, plural: head.tagged("NNS", "NNPS") || words.find("and") > 0, person: name || people[head.lower]}
	m.thing = !people[head.lower] || head.capital()
	return m
}

// nounPhrases finds the runs of words that end in a noun, other than dates.
func nounPhrases(p Phrase) (found []mention) {
	inside := func(w Word) bool { return !w.enclosed && (w.noun() || w.tagged("JJ", "JJS", "CD", "POS")) }
	for start := 0; start < len(p); start++ {
		if !inside(p[start]) && !p[start].tagged("DT", "PRP$") {
			continue
		}
		end := start + 1
		for end < len(p) && inside(p[end]) {
			end++
		}
		words := p[start:end]
		for len(words) > 0 && !words.last().noun() && (words.last().tag != "CD" || !words.at(len(words)-2).capital()) {
			words = words[:len(words)-1]
		}
		if len(words) > 0 && !words.holds(calendar) && !words.holds(quantifiers) {
			found = append(found, newMention(words, p.at(start-1)))
		}
		start = end - 1
	}
	return found
}

// overhear notes the nouns of a turn before the answer, its names first.
func (t *thread) overhear(turn Phrase) {
	for _, named := range []bool{true, false} {
		for _, m := range nounPhrases(turn) {
			if m.words.last().capital() == named {
				t.current = append(t.current, m)
			}
		}
	}
	t.endSentence()
}

// longestMention is in words.
const longestMention = 8

// note adds the nouns of a clause, its subject first.
func (t *thread) note(subject, relation, object Phrase) {
	var found []mention
	if nouns := nounPhrases(subject); len(nouns) > 0 && !subject.holds(quantifiers) {
		m := newMention(subject, Word{})
		if len(subject) > longestMention || subject.find(",") >= 0 {
			m = nouns[0]
		}
		m.thing = m.thing && (!m.person || !relation.holds(deeds) || relation.last().is("by") || relation.holds(copulas) && relation.find("born") < 0)
		found = []mention{m}
		// After "The tower's height", "it" is the tower. After "Tom's wife", "she" is the wife.
		if at := slices.IndexFunc(subject, func(w Word) bool { return w.tag == "POS" }); at > 0 {
			if found = append(found, newMention(subject[:at], Word{})); !m.person {
				slices.Reverse(found)
			}
		}
		found[0].subject = true
	}
	others := nounPhrases(join(relation, object))
	if len(found) > 0 && len(others) > 0 && copulas.has(relation.last()) { // "Paris is a city" names one thing.
		others = others[1:]
	}
	for _, m := range append(found, others...) {
		m.sentence = t.sentence
		t.current = append(t.current, m)
	}
}

func (t *thread) endSentence() {
	const remembered = 16
	var kept []mention
	for _, m := range append(t.current, t.past...) {
		if at := slices.IndexFunc(kept, m.same); at < 0 {
			kept = append(kept, m)
		} else if m.sex != "" {
			kept[at].sex, kept[at].thing = m.sex, false
		} else if !m.thing {
			kept[at].thing = false
		}
	}
	t.current, t.past, t.sentence = nil, kept[:min(len(kept), remembered)], t.sentence+1
}

func (m mention) same(other mention) bool {
	return slices.EqualFunc(m.words.definite(), other.words.definite(), func(a, b Word) bool { return a.lower == b.lower })
}

func (p Phrase) definite() Phrase {
	if p[0].lower == "a" || p[0].lower == "an" {
		return join(borrow("the", "DT"), p[1:])
	}
	return p
}

// pronouns gives each pronoun's form as a subject.
var pronouns = map[string]string{
	"he": "he", "his": "he", "him": "he", "she": "she", "her": "she", "it": "it", "its": "it", "they": "they", "their": "they", "them": "they",
}

func (m mention) fits(pronoun string) bool {
	switch pronoun {
	case "they":
		return m.plural
	case "it":
		return !m.plural && m.thing
	}
	return !m.plural && m.person && (m.sex == "" || m.sex == pronoun)
}

// resolve puts nouns in the place of the pronouns that open the facts' subjects and objects.
func (t *thread) resolve(facts []Fact) {
	// Predicates that share a pronoun share its meaning.
	meanings := map[int][]Phrase{}
	for i := range facts {
		f := &facts[i]
		if len(f.Triples) == 0 {
			t.current = append(t.current, nounPhrases(f.Said)...)
			continue
		}
		if w := f.Triples[0].Subject[0]; refers(w) && !f.Triples[0].impersonal() {
			if _, met := meanings[w.At.Start]; !met {
				// "When Tom came, he sat down."
				front := f.Said[:max(slices.IndexFunc(f.Said, func(other Word) bool { return other.At == w.At }), 0)]
				meanings[w.At.Start] = t.meanings(w, slices.DeleteFunc(nounPhrases(front), func(m mention) bool { return !m.person }), nil)
			}
			*f = f.meaning(w, meanings[w.At.Start])
		}
		if first := f.Triples[0]; refers(first.Object[0]) && first.Object[0].tag == "PRP" && !first.Relation.holds(reporting) {
			*f = f.meaning(first.Object[0], t.meanings(first.Object[0], nil, first.Subject))
		}
		for _, triple := range f.Triples {
			t.note(triple.Subject, triple.Relation, triple.Object)
		}
	}
	t.endSentence()
}

func refers(w Word) bool {
	return pronouns[w.lower] != "" && !w.Borrowed && !w.enclosed && w.Text != "IT"
}

var dummyVerbs = newSet("seems appears takes took depends rains rained snows snowed")

// impersonal is true of "It is easy to park" and "It seems that", where "it" stands for nothing.
func (t Triple) impersonal() bool {
	if !t.Subject[0].is("it") {
		return false
	}
	p := join(t.Relation, t.Object)
	for i, w := range p[:min(len(p), 5)] {
		if p.holds(copulas) && (w.is("that") && !p.at(i-1).noun() || w.is("to") && p.at(i+1).tag == "VB" && p.at(i-1).tag == "JJ") {
			return true
		}
	}
	return t.Relation.holds(dummyVerbs)
}

// mostMeanings bounds the readings of one pronoun that a judge may be asked about.
const mostMeanings = 3

// meanings returns what a pronoun may stand for, the likeliest first. A nil one leaves it as it is, and ends the list
// unless the likeliest is plainly meant. An object never stands for its own subject.
func (t *thread) meanings(w Word, front []mention, subject Phrase) (nouns []Phrase) {
	pronoun := pronouns[w.lower]
	var chosen []mention
	for _, m := range slices.Concat(front, t.current, t.past) {
		own := subject != nil && m.same(mention{words: subject})
		if m.fits(pronoun) && !own && !slices.ContainsFunc(chosen, m.same) && len(chosen) < mostMeanings &&
			(len(chosen) == 0 || m.sentence >= t.sentence-1 && (m.subject || len(chosen) == 1 || m.words.last().capital())) {
			chosen, nouns = append(chosen, m), append(nouns, m.words.definite())
		}
	}
	if len(chosen) == 0 {
		return nil
	}
	if best := chosen[0]; pronoun == "he" || pronoun == "she" {
		best.sex, best.thing = pronoun, false
		t.past = append(t.past, best)
	}
	if subject != nil || !t.plainly(chosen[0], pronoun) {
		nouns = append(nouns[:min(len(nouns), mostMeanings-1)], nil)
	}
	return nouns
}

// plainly reports whether the last sentence was about m, and the answer has named nothing else that is as likely meant.
func (t *thread) plainly(m mention, pronoun string) bool {
	person, named := pronoun == "he" || pronoun == "she", m.words.last().capital()
	return m.subject && m.sentence >= t.sentence-1 && !slices.ContainsFunc(slices.Concat(t.current, t.past), func(other mention) bool {
		return other.fits(pronoun) && !other.same(m) && (person || other.subject && !named)
	})
}

// meaning returns the fact with the first noun for the pronoun, and the others as its further readings.
func (f Fact) meaning(pronoun Word, nouns []Phrase) Fact {
	if len(nouns) == 0 {
		return f
	}
	first := f.with(pronoun, nouns[0])
	if nouns[len(nouns)-1] == nil {
		first.Instead = slices.Clone(f.Instead)
	}
	for _, noun := range nouns[1:] {
		other := f.with(pronoun, noun)
		other.Instead = nil
		first.Instead = append(first.Instead, other)
	}
	return first
}

func (f Fact) with(pronoun Word, noun Phrase) Fact {
	if noun == nil {
		return f
	}
	if noun = join(noun); pronoun.tag == "PRP$" {
		noun = join(noun, borrow("'s", "POS"))
	}
	for i := range noun {
		noun[i].At, noun[i].Borrowed = pronoun.At, true
	}
	put := func(p Phrase) Phrase {
		if at := slices.IndexFunc(p, func(w Word) bool { return w.At == pronoun.At && w.lower == pronoun.lower && !w.Borrowed }); at >= 0 {
			return join(p[:at], noun, p[at+1:])
		}
		return p
	}
	f.Guessed = true
	return f.rewrite(put, func(t Triple) Triple { return Triple{put(t.Subject), put(t.Relation), put(t.Object)} })
}
