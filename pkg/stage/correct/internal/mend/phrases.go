package mend

import "strings"

var (
	// adjuncts open phrases that a sentence can do without.
	adjuncts = newWordSet(`with in on at near during since after by for based`)
	// needsPhrase are words that mean little without the phrase after them.
	needsPhrase = newWordSet(`room space access place part role interest up out off it them you him her increase decrease need
		reputation home time one more less option choice`)
	// placing verbs say nothing without the place.
	placing = newWordSet(`keep keeps kept store stores stored put puts place places placed hold holds held find finds found`)
	places  = newWordSet(`in on at near`)
	// universals cover more once a relative clause is gone: "takes all cards that have a chip".
	universals = newWordSet(`all any every each anyone anything everyone everything those one ones something someone people`)
)

// trailingPhrase makes "It has 64 rooms with sea views" into "It has 64 rooms".
func (p *parsed) trailingPhrase(k int) (cut, bool) {
	ws, own, from := p.words, p.segments[k], p.first
	for from > own.from && from > p.first-longestElement && !prepositions[ws[from].plain] && ws[from].plain != "based" {
		from--
	}
	if ws.plain(from-1) == "based" {
		from--
	}
	if from <= own.from+1 || !adjuncts[ws[from].plain] || ws[from].enclosed || own.to-p.last > longestElement+1 || ws[from+1:own.to].verb() >= 0 ||
		k+1 < len(p.segments) && (p.segments[k+1].link == "" || p.shapeOf(k+1) != clause && p.shapeOf(k+1) != predicate) {
		return cut{}, false
	}
	head, last := ws[own.from:from], ws[from-1].plain
	ok := p.stands(from) && !(places[ws[from].plain] && head.contains(placing)) && (head.verb() >= 0 || p.fragment) && !head.contains(negations) && !needsPhrase[last] &&
		!isAdjective(last) && !ws.finite(from-1) && !copulas[ws.plain(from-2)] && (!isGerund(last) || determiners[ws.plain(from-2)])
	return cut{start: ws[from-1].end, end: ws[own.to-1].end}, ok
}

// relativeClause makes "It has a pool that is heated" into "It has a pool".
func (p *parsed) relativeClause() (cut, bool) {
	ws, from := p.words, p.first
	for from > 0 && ws[from].plain != "that" && ws[from].plain != "who" {
		from--
	}
	if from < 2 || from+1 >= len(ws) || ws[from].enclosed || from < p.segments[len(p.segments)-1].from {
		return cut{}, false
	}
	head := ws[:from]
	ok := ws.finite(from+1) && p.stands(from) && !ws.finite(from-1) && !head.contains(negations) && !head.contains(universals) &&
		!head.contains(conditions) && !head.contains(copulas)
	return cut{start: ws[from-1].end, end: ws[len(ws)-1].end}, ok
}

// adjective makes "a heated outdoor pool" into "an outdoor pool".
func (p *parsed) adjective() (cut, bool) {
	ws := p.words
	if p.contradicted || p.first != p.last || p.first == 0 || p.last+1 == len(ws) {
		return cut{}, false
	}
	w, before, next := ws[p.first], ws[p.first-1], ws[p.last+1]
	ok := isAdjective(w.plain) && !strings.HasSuffix(w.plain, "ly") && !w.capital && !w.enclosed && before.after == 0 &&
		(determiners[before.plain] || isNumeral(before.plain)) && before.plain != "no" && before.plain != "most" &&
		!isFunctionWord(next.plain) && !ws.finite(p.last+1)
	return cut{start: w.start, end: next.start}, ok
}

// pairedAdjective makes "a casual and intimate atmosphere" or "a trendy, casual atmosphere" into "a casual atmosphere".
func (p *parsed) pairedAdjective() (cut, bool) {
	ws, at := p.words, p.first
	if at != p.last || ws[at].capital || ws[at].enclosed {
		return cut{}, false
	}
	// pair returns the second of two words that stand, joined, between an article and a noun.
	pair := func(first int) (second int, ok bool) {
		if second = first + 1; ws.plain(second) == "and" {
			second++
		}
		if first < 1 || second+1 >= len(ws) || second == first+1 && ws[first].after != ',' {
			return 0, false
		}
		article, noun := ws[first-1].plain, second+1
		return second, (article == "a" || article == "an") && ws[second].after == 0 && !isFunctionWord(ws[second].plain) &&
			(isAdjective(ws[first].plain) || isAdjective(ws[second].plain)) && !isFunctionWord(ws[noun].plain) && !ws.finite(noun) && !isPlural(ws[noun].plain)
	}
	if second, ok := pair(at); ok {
		return cut{start: ws[at].start, end: ws[second].start}, true
	}
	for _, first := range []int{at - 1, at - 2} {
		if second, ok := pair(first); ok && second == at {
			return cut{start: ws[first].end, end: ws[at].end}, true
		}
	}
	return cut{}, false
}
