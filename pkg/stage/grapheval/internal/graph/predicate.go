package graph

import "slices"

// verbGroup is how many of a predicate's first words are its verb: "has not yet been sold", "plans to give up".
func (p Phrase) verbGroup() (length int) {
	wanted := true
	for i, w := range p {
		switch {
		case w.enclosed:
			return length
		case w.verb() && wanted:
			length, wanted = i+1, auxiliaries.has(w)
		case w.is("to") && p.at(i+1).tag == "VB":
			wanted = true
		case w.tag == "RP" && i == length, (w.is("not") || w.is("n't") || w.is("never")) && !p.at(i+1).is("only"):
			length = i + 1
		case w.tag != "RB" || !wanted:
			return length
		}
	}
	return length
}

// relationLength adds to the verb the words that tie it to its object: "was born in", "is famous for", "said that".
func relationLength(p Phrase) int {
	n := max(p.verbGroup(), 1)
	if p[:min(n, len(p))].holds(copulas) && p.at(n).tag == "JJ" && p.at(n+1).tag == "IN" {
		n++
	}
	if w := p.at(n); w.tagged("IN", "TO") && !conditions.has(w) && !negators.has(w) && !p.at(n+1).is("least") &&
		(!approximators.has(w) || !p.at(n+1).tagged("CD", "$") && !p.at(n+1).is("to")) {
		n++
	}
	if next := p.at(n); n <= len(p) && (n == len(p) || next.tag == "CC" || conditions.has(next)) && p[:n-1].holds(copulas) { // "is closed"
		return n - 1
	}
	return min(n, len(p))
}

// predicates cuts "won a prize and moved to Paris" into clauses that share the subject.
func (c clause) predicates() []clause {
	if c.subject.holds(quantifiers) || join(c.front, c.subject, c.predicate).holds(conditions) {
		return []clause{c}
	}
	for i, w := range c.predicate {
		if !w.is("and") && !w.is("but") && !w.is(",") {
			continue
		}
		left := c.predicate[:i].trim()
		if next := left.sibling(w, c.predicate[i+1:]); next != nil {
			first, rest := c, c
			first.predicate, rest.predicate = left, next
			// The second predicate may have a time of its own, or come later.
			if rest.front.at(0).tag == "IN" && (next[0].tag == "RB" || slices.ContainsFunc(next, func(w Word) bool { return w.tag == "CD" })) &&
				slices.ContainsFunc(c.front, func(w Word) bool { return w.tag == "CD" }) {
				rest.front = nil
			}
			return append([]clause{first}, rest.predicates()...)
		}
	}
	return []clause{c}
}

// sibling returns right as a second predicate beside p, with the auxiliaries that they share. It is nil if it is none.
func (p Phrase) sibling(joint Word, right Phrase) Phrase {
	group, at := p[:p.verbGroup()], slices.IndexFunc(right, func(w Word) bool { return w.tag != "RB" })
	if len(group) == 0 || len(group) == len(p) || at < 0 || at+1 == len(right) || !right[at].verb() || p.open() {
		return nil
	}
	verb, main := right[at], slices.IndexFunc(group, func(w Word) bool { return w.verb() && !auxiliaries.has(w) })
	shared := group[:max(main, 0)]
	passive := shared.holds(copulas) && group.at(main).tag == "VBN"
	switch {
	case joint.is(",") && (right.find("and") < 0 || verb.tag != "VBZ" && (verb.tag != "VBD" || right[at+1].tag == "IN")):
		return nil
	case !auxiliaries.has(verb) && right[at+1].tagged("VB", "VBP", "VBZ", "MD"): // "and economists say"
		return nil
	case auxiliaries.has(verb) && right.finite(at) && (verb.tag != "VBP" || !shared.holds(modals)):
		return right
	case (p.holds(negators) || p.holds(hedges)) && !joint.is("but"):
		return nil
	case verb.tagged("VB", "VBP") && p.find("to") >= 0:
		return nil
	case verb.tagged("VB", "VBP") && shared.at(0).tag == "MD" && !p.holds(negators):
		return join(shared[:1], right)
	case shared.holds(modals) && verb.tag != "VBZ":
		return nil
	case verb.tagged("VBN", "VBD") && passive && right[at+1].tag == "IN" && !intransitives.has(verb) && !p.holds(negators):
		return join(shared, right)
	case verb.tag == "VBN" && len(shared) > 0 && !passive && !p.holds(negators):
		return join(shared, right)
	case right.finite(at), verb.tag == "VBN" && intransitives.has(verb):
		return right
	}
	return nil
}

// facts gives a closing ", which…" a fact of its own. It may be about another noun than the last, or about
// the whole event, so the clause as it stands is another reading.
func (c clause) facts() []Fact {
	p := c.predicate
	at := slices.IndexFunc(p, relatives.has)
	if at < 3 || !p[at-1].is(",") || !p.finite(at+1) || p[:at].open() || p.holds(conditions) || c.front.holds(conditions) {
		return []Fact{c.fact()}
	}
	nouns := nounPhrases(p[:at-1])
	if len(nouns) == 0 || nouns[len(nouns)-1].words.last().At != p[at-2].At {
		return []Fact{c.fact()}
	}
	whole, main := c.fact(), c
	main.predicate = p[:at-1]
	facts := []Fact{main.fact()}
	for _, each := range (clause{subject: nouns[len(nouns)-1].words, predicate: p[at+1:]}).predicates() {
		fact := each.fact()
		fact.Instead = []Fact{whole}
		facts = append(facts, fact)
	}
	return facts
}

// fact words one clause, and cuts it into triples.
func (c clause) fact() Fact {
	f := Fact{Said: join(c.subject, c.predicate)}
	if len(c.front) > 0 {
		f.Said = join(c.front, borrow(",", ","), f.Said)
	}
	n := relationLength(c.predicate)
	t := Triple{c.subject.trim(), c.predicate[:n], join(c.predicate[n:].trim(), c.front.lowered())}
	if len(t.Object) == 0 || t.Object[0].tag == "CC" {
		return f
	}
	f.Triples = []Triple{t}
	// A part follows from the whole only in a plain assertion.
	if all := f.Said; all.holds(negators) || all.holds(conditions) || all.holds(comparisons) || c.subject.holds(quantifiers) ||
		join(c.predicate, c.front).open() || slices.ContainsFunc(all, func(w Word) bool { return w.tagged("JJS", "JJR", "RBS") }) {
		return f
	}
	if items := t.items(); items != nil && len(c.front) == 0 {
		f.Triples, f.List = items, len(items) > 2 && !copulas.has(t.Relation.last())
	} else {
		f.Triples = t.circumstances()
	}
	return f
}

var listMarks, listOpeners = newSet(", and"), newSet("as including like with")

// items gives a triple for each noun of an object that is a list, or nil.
func (t Triple) items() (items []Triple) {
	parts := t.Object.split(listMarks)
	if t.Object.find("and") < 0 || len(parts) < 2 || t.Object.find("or") >= 0 || t.Object.find("both") >= 0 {
		return nil
	}
	relation := t.Relation
	if at := slices.IndexFunc(parts[0], listOpeners.has); at >= 0 {
		relation, parts[0] = join(relation, parts[0][:at+1]), parts[0][at+1:]
	}
	for i, item := range parts {
		governed := slices.ContainsFunc(item, func(w Word) bool { return !w.enclosed && w.tagged("IN", "TO") })
		if !item.last().noun() && item.last().Text != ")" || item[0].tagged("IN", "VBG", "VBN") && len(item) > 2 || governed && i == 0 || item.firstFinite(0) >= 0 || item.at(1).tagged("CD", "DT") && item[0].tag != "$" {
			return nil
		}
		items = append(items, Triple{t.Subject, relation, item})
	}
	return items
}

// longestCore is the most words of an object that a later triple repeats in its relation.
const longestCore = 7

// circumstances gives each time, place and agent after the object a triple of its own.
func (t Triple) circumstances() []Triple {
	var cuts []int
	for i, w := range t.Object {
		before := t.Object.at(i - 1)
		if circumstances.has(w) && (before.noun() || before.tag == "CD") && slices.ContainsFunc(t.Object[i:min(i+4, len(t.Object))], Word.specific) {
			cuts = append(cuts, i)
		}
	}
	if len(cuts) == 0 || cuts[0] > longestCore || t.Object.find("and") >= 0 || t.Object.find("or") >= 0 || slices.ContainsFunc(t.Object, Word.verb) {
		return []Triple{t}
	}
	core := join(t.Relation, t.Object[:cuts[0]])
	if n := len(t.Relation); circumstances.has(t.Relation.last()) && t.Relation.at(n-2).verb() && t.Relation[:n-2].holds(copulas) {
		core = t.Relation[:n-1]
	}
	parts := []Triple{{t.Subject, t.Relation, t.Object[:cuts[0]]}}
	cuts = append(cuts, len(t.Object))
	for i, cut := range cuts[:len(cuts)-1] {
		parts = append(parts, Triple{t.Subject, join(core, t.Object[cut:cut+1]), t.Object[cut+1 : cuts[i+1]]})
	}
	return parts
}
