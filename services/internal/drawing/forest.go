package drawing

import (
	"slices"
	"strings"

	"plumbline/pkg/record"
)

// node is a subject or an object, with the edges that leave it.
type node struct {
	name  string
	edges []edge
}

type edge struct {
	*record.Triple
	to *node
}

// deepest is how many edges follow each other across the page.
const deepest = 2

// sameThing is equal for "The Eiffel Tower" and "Eiffel tower".
func sameThing(name string) string {
	words := strings.Fields(strings.ToLower(name))
	if len(words) > 1 && (words[0] == "the" || words[0] == "a" || words[0] == "an") {
		words = words[1:]
	}
	return strings.Join(words, " ")
}

// plant arranges the triples as trees, so that no edges cross. All of a subject's edges leave one node, which is the first
// object of that name unless that lies too deep. Every triple is drawn once, whatever cycles there are.
func plant(triples []*record.Triple) (roots []*node) {
	waiting := map[string][]*record.Triple{}
	for _, t := range triples {
		waiting[sameThing(t.Subject)] = append(waiting[sameThing(t.Subject)], t)
	}
	var grow func(name string, depth int) *node
	grow = func(name string, depth int) *node {
		n := &node{name: name}
		if depth == deepest {
			return n
		}
		own := waiting[sameThing(name)]
		delete(waiting, sameThing(name))
		for _, t := range own {
			n.edges = append(n.edges, edge{t, grow(t.Object, depth+1)})
		}
		return n
	}
	for _, t := range triples {
		if waiting[sameThing(t.Subject)] != nil {
			roots = append(roots, grow(t.Subject, 0))
		}
	}
	return roots
}

// choose keeps at most so many triples, in their order, and the flagged ones before any other.
func choose(all []record.Triple, most int) (chosen []*record.Triple) {
	flagged := 0
	for i := range all {
		if all[i].Label.False() {
			flagged++
		}
	}
	spare := most - flagged
	for i := 0; i < len(all) && len(chosen) < most; i++ {
		if t := &all[i]; t.Label.False() {
			chosen = append(chosen, t)
		} else if spare--; spare >= 0 {
			chosen = append(chosen, t)
		}
	}
	return chosen
}

// strays returns the spans that no flagged triple accounts for, so that a false answer is never drawn all green.
func strays(result *record.Result) []record.Span {
	flagged := slices.DeleteFunc(slices.Clone(result.Triples), func(t record.Triple) bool { return !t.Label.False() })
	slices.SortStableFunc(flagged, func(a, b record.Triple) int { return a.Start - b.Start })
	return slices.DeleteFunc(slices.Clone(result.Spans), func(s record.Span) bool {
		for len(flagged) > 0 && flagged[0].End <= s.Start {
			flagged = flagged[1:]
		}
		return len(flagged) > 0 && flagged[0].Start < s.End
	})
}
