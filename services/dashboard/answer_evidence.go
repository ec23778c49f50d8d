package dashboard

import (
	"cmp"
	"fmt"
	"strings"

	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

const (
	// surroundings is how many bytes of a source are quoted on each side of the evidence.
	surroundings = 90
	quotesShown  = 5
)

// sourceKey names a text of the event as record.Evidence does.
type sourceKey struct {
	context int
	field   string
}

// source is a text of the event that can be evidence.
type source struct {
	record.Context
	Label, Anchor string
	Pieces        []piece
	// Cited says that some finding quotes it.
	Cited bool

	index *text.Index
	marks []mark
}

// finding is a false span beside its evidence.
type finding struct {
	record.Span
	Number int
	Quotes []quote
}

type quote struct {
	Source *source
	Pieces []piece
}

// allSources indexes the event's texts, each with the marks of the evidence in it.
func (a *answer) allSources() map[sourceKey]*source {
	if a.sources != nil {
		return a.sources
	}
	a.sources = map[sourceKey]*source{
		{-1, "system"}:   {Context: record.Context{Text: a.Event.System}, Label: "System prompt", Anchor: "system"},
		{-1, "question"}: {Context: record.Context{Text: a.Event.Question}, Label: "Question", Anchor: "question"},
	}
	for i, turn := range a.Event.History {
		a.sources[turnKey(i)] = &source{Context: record.Context{Text: turn.Text}, Label: fmt.Sprintf("Turn %d, %s", i+1, shorten(turn.Role, 40)), Anchor: fmt.Sprint("turn-", i+1)}
	}
	for i, context := range a.Event.Contexts {
		a.sources[sourceKey{context: i}] = &source{Context: context, Label: fmt.Sprint("Source ", i+1), Anchor: fmt.Sprint("source-", i+1)}
	}
	a.addSamples()
	for _, span := range a.Spans {
		for _, e := range span.Evidence {
			if s := a.sourceOf(e); s != nil {
				s.Cited, s.marks = true, append(s.marks, mark{e.Start, e.End, piece{Kind: "evidence"}})
			}
		}
	}
	return a.sources
}

func turnKey(i int) sourceKey { return sourceKey{-1, fmt.Sprintf("history[%d]", i)} }

// sourceOf is nil if the event has no such text.
func (a *answer) sourceOf(e record.Evidence) *source {
	if e.Field != "" {
		e.Context = -1
	}
	return a.allSources()[sourceKey{e.Context, e.Field}]
}

func (a *answer) shown(key sourceKey) *source {
	s := a.allSources()[key]
	s.Pieces = a.fit(cut(s.Text, s.marks), lesserText)
	return s
}

// Question has no Text if the event has none.
func (a *answer) Question() *source { return a.shown(sourceKey{-1, "question"}) }

// Turns are the system prompt and the latest turns of the chat.
func (a *answer) Turns() (turns []*source) {
	if a.Event.System != "" {
		turns = append(turns, a.shown(sourceKey{-1, "system"}))
	}
	all := len(a.Event.History)
	for i := all - a.Rows(all); i < all; i++ {
		turns = append(turns, a.shown(turnKey(i)))
	}
	return turns
}

// Contexts are the passages that the answer was given.
func (a *answer) Contexts() (contexts []*source) {
	for i := range a.Rows(len(a.Event.Contexts)) {
		contexts = append(contexts, a.shown(sourceKey{context: i}))
	}
	return contexts
}

// Findings are in the order of the result's spans.
func (a *answer) Findings() (findings []finding) {
	for i, span := range a.Spans[:a.Rows(len(a.Spans))] {
		f := finding{Span: span, Number: i + 1}
		f.Kind = cmp.Or(f.Kind, record.LabelUnsupported)
		for _, e := range span.Evidence {
			if len(f.Quotes) == quotesShown && !a.whole {
				a.Abridged = true
			} else if s := a.sourceOf(e); s != nil {
				f.Quotes = append(f.Quotes, quote{s, a.fit(s.around(e), lesserText/4)})
			}
		}
		findings = append(findings, f)
	}
	return findings
}

// around quotes evidence with a few whole words on each side.
func (s *source) around(e record.Evidence) []piece {
	if s.index == nil {
		s.index = new(text.NewIndex(s.Text))
	}
	start := s.index.Byte(e.Start)
	end := max(start, s.index.Byte(e.End))
	before, after := s.Text[boundary(s.Text, start-surroundings):start], s.Text[end:boundary(s.Text, end+surroundings)]
	if len(before) < start {
		before = "…" + before[strings.IndexAny(before, " \n")+1:]
	}
	if end+len(after) < len(s.Text) {
		if space := strings.LastIndexAny(after, " \n"); space > 0 {
			after = after[:space]
		}
		after += "…"
	}
	return []piece{{Text: before}, {Text: s.Text[start:end], Kind: "evidence"}, {Text: after}}
}
