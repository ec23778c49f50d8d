package graph

import "slices"

// clause is a subject and what is said of it. front is a phrase before the subject, such as "In 1903" or "If it rains".
type clause struct{ front, subject, predicate Phrase }

// finite reports whether the i-th word is the verb of a clause.
func (p Phrase) finite(i int) bool {
	w, before := p.at(i), p.at(i-1)
	if w.enclosed || before.is("to") || before.is("the") || before.is("a") || before.tagged("PRP$", "POS") {
		return false
	}
	return w.tagged("VBD", "VBZ", "VBP", "MD")
}

func (p Phrase) firstFinite(from int) int {
	for i := from; i < len(p); i++ {
		if p.finite(i) {
			return i
		}
	}
	return -1
}

// parse reads the first clause of a phrase. Its predicate runs to the phrase's end.
func parse(p Phrase) (clause, bool) {
	if len(p) < 2 {
		return clause{}, false
	}
	if p[0].tagged("IN", "TO", "RB", "VBN", "VBG", "WRB") || conditions.has(p[0]) || p[0].verb() && p[1].tag == "IN" || comparisons.has(p[0]) {
		for i, w := range p {
			// "In 1903 she won" needs no comma.
			if dated := i == 1 && w.tag == "CD" && circumstances.has(p[0]); w.is(",") || dated {
				if c, ok := parseBare(p[i+1:]); ok {
					c.front = p[:i+1].trim()
					return c, true
				}
			}
		}
	}
	return parseBare(p)
}

func parseBare(p Phrase) (clause, bool) {
	for _, verb := range []int{p.mainVerb(), p.guessVerb()} {
		start := verb
		for start > 1 && p[start-1].tag == "RB" && !p[start-1].enclosed {
			start--
		}
		if verb > 0 && p[:start].canBeSubject() {
			c := clause{subject: p[:start], predicate: slices.Clone(p[start:])}
			if !p.finite(verb) {
				c.predicate[verb-start].tag = p[verb].finiteTag()
			}
			return c, true
		}
	}
	return clause{}, false
}

// mainVerb passes over the verbs of clauses within the subject: "people who smoke", "the tower built in 1889".
func (p Phrase) mainVerb() int {
	owed := false
	for i := 0; i < len(p); i++ {
		switch {
		case i > 0 && !p[i].enclosed && (p[i].tagged("WP", "WDT", "WP$") || p[i].is("that") || p[i].is("where")):
			owed = true
		case !p.finite(i):
		case owed:
			owed, i = false, i+p[i:].verbGroup()-1
		case p[i].tag != "VBD" || auxiliaries.has(p[i]) || !p.describes(i):
			return i
		}
	}
	return -1
}

// describes reports whether the past form at i only says which thing is meant, so that the main verb is still to come.
func (p Phrase) describes(i int) bool {
	next := p.firstFinite(i + 1)
	if next < 0 {
		return false
	}
	if p.at(i-1).is(",") && p[next-1].is(",") {
		return true
	}
	return p[i+1].tag == "IN" && !slices.ContainsFunc(p[i:next], func(w Word) bool {
		return w.tagged("CC", "PRP", "WP", "WDT") || separators.has(w) || subordinators.has(w) || conditions.has(w) || reporting.has(w)
	})
}

// guessVerb finds a verb that the tagger took for a noun or a participle, as in "The plan costs $5".
func (p Phrase) guessVerb() int {
	opened := p.at(0).tagged("DT", "PRP", "PRP$", "NNP")
	for i := 1; i+1 < len(p) && !p.finite(i); i++ {
		w, before, next := p[i], p[i-1], p[i+1]
		if w.enclosed || w.capital() || !before.noun() && !before.tagged("PRP", "CD") || next.is("of") || next.tag == "CC" || next.verb() {
			continue
		}
		object := next.tagged("DT", "CD", "$", "PRP$")
		if (w.tagged("NNS", "VBN", "VB") && (object || opened) && !separators.has(next)) || w.tag == "NN" && before.tag == "NNS" && (object || next.tag == "IN") {
			return i
		}
	}
	return -1
}

func (p Phrase) canBeSubject() bool {
	first, last := p[0], p.last()
	if first.tagged("IN", "CC", "TO", "VB", "WRB", "MD") && !approximators.has(first) || separators.has(first) ||
		last.tagged("CC", "IN", "TO", "POS", "PRP$", "WP", "WDT") || last.tag == "PRP" && len(p) > 1 && p[len(p)-2].tag != "IN" {
		return false
	}
	parts := len(p.split(commas))
	if last.is(",") {
		return parts > 1
	}
	comma := p.find(",")
	return parts == 1 || p.find("and") > comma || parts == 2 && last.capital() && p[comma-1].capital() && p[:comma].holds(places)
}

// open reports whether what follows the words could belong to a clause or a report within them.
func (p Phrase) open() bool {
	if verb := p.firstFinite(0); verb >= 0 {
		for next := p.firstFinite(verb + p[verb:].verbGroup()); next >= 0; next = p.firstFinite(next + 1) {
			if before := p[next-1]; before.noun() || before.tag == "PRP" {
				return true
			}
		}
	}
	for i, w := range p {
		// "As" and "after" are mostly prepositions.
		if subordinators.has(w) && (w.tag != "IN" || w.is("that") || p.firstFinite(i) >= 0) || reporting.has(w) && w.verb() || w.is(":") {
			return true
		}
	}
	return false
}

// clauses returns the facts of a sentence.
func clauses(p Phrase) []Fact {
	if p = p.trim(); len(p) > 1 && (p[0].is("and") || p[0].is("but")) {
		p = p[1:].trim()
	}
	if len(p) == 0 {
		return nil
	}
	if t, ok := quotation(p); ok {
		return []Fact{{Said: p, Triples: []Triple{t}}}
	}
	if left, right := p.twoClauses(); left != nil {
		return append(clauses(left), clauses(right)...)
	}
	c, ok := parse(p)
	switch {
	case !ok:
		return []Fact{{Said: p}}
	case len(c.subject) == 1 && c.subject[0].is("there"):
		return []Fact{c.existence(p)}
	}
	facts := c.asides()
	for _, each := range c.predicates() {
		facts = append(facts, each.facts()...)
	}
	return facts
}

// quotation reads a report that ends with its speaker: "The road is shut, police said."
func quotation(p Phrase) (Triple, bool) {
	for i := len(p) - 2; i > 1; i-- {
		if p[i].Text != "," {
			continue
		}
		said, rest := p[:i], p[i+1:]
		if rest[0].enclosed && !rest.at(1).enclosed { // The comma stands before the closing quote.
			said, rest = join(said, rest[:1]), rest[1:]
			said[len(said)-1].joined = true
		}
		c, ok := parseBare(rest)
		if !ok || !reporting.has(c.predicate[0]) || len(c.predicate) > 3 || p.firstFinite(0) > i && !p[i].enclosed {
			break
		}
		return Triple{c.subject, c.predicate, said}, true
	}
	return Triple{}, false
}

// twoClauses cuts a sentence where a second clause with its own subject begins, and nothing in the first governs it.
func (p Phrase) twoClauses() (left, right Phrase) {
	if p.holds(conditions) {
		return nil, nil
	}
	if contrasts.has(p[0]) {
		if c, ok := parse(p); ok && len(c.front) > 2 {
			return c.front[1:], p[len(c.front):]
		}
	}
	for i, w := range p {
		comma := p.at(i - 1).is(",")
		if !w.is("and") && !contrasts.has(w) && (!comma || !w.is("while")) {
			continue
		}
		first, isClause := parse(p[:i].trim())
		second, follows := parse(p[i+1:])
		if !isClause || !follows || p[:i].beforeAside().open() || first.predicate.last().verb() && !comma {
			continue
		}
		// After a plain "and", a noun and a participle may be one more object.
		verb := second.predicate.at(second.predicate.firstFinite(0))
		sure := second.subject[0].tag == "PRP" || auxiliaries.has(verb) || !w.is("and")
		if sure || comma && first.predicate.find(",") < 0 {
			return p[:i], p[i+1:]
		}
	}
	return nil, nil
}

// beforeAside leaves off a ", which…", which asserts what it holds and so hides no clause.
func (p Phrase) beforeAside() Phrase {
	if at := slices.IndexFunc(p, relatives.has); p.at(at-1).is(",") && !p[at:].holds(reporting) {
		return p[:at]
	}
	return p
}

// existence reads "There are three lifts in the hotel" as (three lifts, are in, the hotel).
func (c clause) existence(said Phrase) Fact {
	verbs := c.predicate.verbGroup()
	rest := c.predicate[verbs:]
	at := slices.IndexFunc(rest, places.has)
	if at < 1 || at+1 == len(rest) || rest.open() {
		return Fact{Said: said}
	}
	return Fact{Said: said, Triples: []Triple{{rest[:at], join(c.predicate[:verbs], rest[at:at+1]), join(rest[at+1:], c.front.lowered())}}}
}

// asides takes out what the clause says in passing of its subject: "Born in Warsaw, Curie, a chemist, won."
func (c *clause) asides() (facts []Fact) {
	be := borrow("is", "VBZ")
	if c.predicate.at(c.predicate.firstFinite(0)).tag == "VBD" {
		be = borrow("was", "VBD")
	}
	whole := c.fact()
	whole.Triples = nil
	add := func(predicate ...Phrase) {
		for _, each := range (clause{subject: c.subject, predicate: join(predicate...)}).predicates() {
			fact := each.fact()
			fact.Instead = append(fact.Instead, whole)
			facts = append(facts, fact)
		}
	}
	if parts := c.subject.split(commas); c.subject.last().is(",") && len(parts) == 2 && len(parts[1]) > 0 {
		subject, aside := c.subject, parts[1]
		switch c.subject = parts[0]; {
		case relatives.has(aside[0]) && aside.firstFinite(0) > 0 && (aside[1].verb() || aside[1].tag == "RB"):
			add(aside[1:])
		case len(aside) == 1 && aside[0].tag == "CD" && len(aside[0].Text) <= 2:
			add(be, borrow("aged", "VBN"), aside)
		case aside[0].tagged("DT", "VBN", "VBD", "PRP$") || aside[0].capital() && (!c.subject.last().capital() || people.has(c.subject.last())):
			add(be, aside)
		default:
			c.subject = subject
		}
	}
	if c.front.at(0).tagged("VBN", "VBD") && circumstances.has(c.front.at(1)) && !c.front[0].is("based") && !conditions.has(c.front[0]) {
		add(borrow("was", "VBD"), c.front.lowered())
		c.front = nil
	}
	return facts
}

// lowered is an opening phrase as it is written within a sentence.
func (p Phrase) lowered() Phrase {
	if p = slices.Clone(p); len(p) > 0 && !p[0].noun() {
		p[0].Text = p[0].lower
	}
	return p
}
