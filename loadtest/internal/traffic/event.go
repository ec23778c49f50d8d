// Package traffic makes up the answers of a RAG system, and sends them in an open loop.
package traffic

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"plumbline/pkg/record"
)

// ID is that of Event(seed, n).
func ID(seed uint64, n int) string { return fmt.Sprintf("load-%d-%d", seed, n) }

// Event makes up the nth event of a seed, the same one each time. It has two to four contexts of 150 to
// 250 words, one of which is JSON in a quarter of events, and an answer of three to seven sentences.
// In a quarter of events one sentence is false, and the tag "planted" says so. No context comes twice.
func Event(seed uint64, n int) record.Event {
	w := writer{rand.New(rand.NewPCG(seed, uint64(n)))}
	event := record.Event{ID: ID(seed, n), App: w.pick(apps), Model: w.pick(models), Tags: map[string]string{"planted": "none"}}
	first := w.passage()
	if w.IntN(4) == 0 {
		first = w.toolResult()
	}
	passages := []passage{first}
	for range 1 + w.IntN(3) {
		passages = append(passages, w.passage())
	}
	sentences := w.answer(first.facts[:3+w.IntN(5)], event.Tags)
	event.Question, event.Response = first.question, w.layOut(sentences)
	for _, i := range w.Perm(len(passages)) {
		event.Contexts = append(event.Contexts, record.Context{ID: fmt.Sprint("doc-", w.IntN(1e7)), Text: passages[i].text})
	}
	return event
}

var (
	apps   = []string{"support-bot", "site-search", "sales-desk"}
	models = []string{"large", "small"}
)

// passage is a context, a question that it answers, and what an answer can take from it.
type passage struct {
	text, question string
	facts          []told
}

// told is an answer's wording of a fact, and the values that the source gave it.
type told struct {
	wording string
	values  values
}

func (w writer) passage() passage {
	t := topics[w.IntN(len(topics))]
	subject := w.fill(t.subject, values{})
	p := passage{question: w.fill(t.question, values{"it": subject})}
	var body strings.Builder
	words, length := 0, 140+w.IntN(100)
	write := func(sentence string) {
		body.WriteString(sentence)
		body.WriteString(w.pick(gaps))
		words += 1 + strings.Count(sentence, " ")
	}
	for _, i := range w.Perm(len(t.facts))[:7] {
		v := values{"it": subject}
		write(w.fill(t.facts[i].source, v))
		p.facts = append(p.facts, told{t.facts[i].answer, v})
	}
	for _, i := range w.Perm(len(asides)) {
		if words < length {
			write(w.fill(asides[i], values{}))
		}
	}
	p.text = strings.TrimSpace(body.String())
	return p
}

var gaps = []string{" ", " ", " ", " ", "\n\n"}

func (w writer) toolResult() passage {
	v := values{}
	p := passage{text: w.fill(listing, v), question: w.fill("Tell me about {name} {venue}.", v)}
	for _, i := range w.Perm(len(listingAnswers)) {
		p.facts = append(p.facts, told{listingAnswers[i], v})
	}
	return p
}

// answer words the facts. It notes in tags what it made false.
func (w writer) answer(facts []told, tags map[string]string) []string {
	sentences := make([]string, len(facts))
	for i, f := range facts {
		sentences[i] = w.fill(f.wording, f.values)
	}
	switch at := w.IntN(len(facts)); w.IntN(8) {
	case 0:
		tags["planted"], sentences[at] = "invented", w.fill(w.pick(inventions), values{})
	case 1:
		tags["planted"] = "changed"
		f := facts[at]
		for truth := sentences[at]; sentences[at] == truth; {
			sentences[at] = w.fill(f.wording, f.values.subjectAlone())
		}
	}
	return sentences
}

func (w writer) layOut(sentences []string) string {
	if w.IntN(5) == 0 {
		return "Here is what the documents say:\n\n- " + strings.Join(sentences, "\n- ")
	}
	return strings.Join(sentences, " ")
}
