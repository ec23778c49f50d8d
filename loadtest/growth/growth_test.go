// Package growth shows how time and memory grow with the size of one event.
package growth

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"plumbline/internal/plainjson"
	"plumbline/pkg/model"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/pkg/stage"
)

// numbered repeats a text, with each # replaced by the number of the copy.
func numbered(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "#", strconv.Itoa(i+1)))
	}
	return b.String()
}

func answer(response string, contexts ...string) record.Event {
	e := record.Event{ID: "e", Response: response}
	for _, context := range contexts {
		e.Contexts = append(e.Contexts, record.Context{Text: context})
	}
	return e
}

const (
	source = "Depot K# in Lorn stores #5 crates of apples for the island's schools. "
	claim  = "Depot K# stores #7 crates of apples. "
	fact   = "Depot K1 stores 15 crates of apples."
)

// shapes grow an event in one way each. At n = 50 it has the usual size of a few kB.
var shapes = []struct {
	name  string
	event func(n int) record.Event
}{
	{"answer", func(n int) record.Event { return answer(numbered(n, claim), numbered(50, source)) }},
	{"context", func(n int) record.Event { return answer(fact, numbered(n, source)) }},
	{"both", func(n int) record.Event { return answer(numbered(n/5, claim), numbered(n, source)) }},
	{"contexts", func(n int) record.Event { return answer(fact, strings.SplitAfter(numbered(n, source), ". ")...) }},
	{"citations", func(n int) record.Event {
		return answer(numbered(n/5, "Depot K# stores #5 crates [1#]. "), strings.SplitAfter(numbered(n, source), ". ")...)
	}},
	{"wrong-citations", func(n int) record.Event {
		return answer(numbered(n/5, "Depot K# stores #5 crates [2]. "), numbered(n, source+"\n"), "The ferry is late.")
	}},
	{"links", func(n int) record.Event {
		return answer(numbered(n/5, "Depot K# is at https://a.example/x#. "), numbered(n, "Depot K# is at https://a.example/y#. "))
	}},
	{"history", func(n int) record.Event {
		e := answer(fact, fact)
		for turn := range strings.SplitAfterSeq(numbered(n, source), ". ") {
			e.History = append(e.History, record.Turn{Role: "user", Text: turn})
		}
		return e
	}},
	{"short-claims", func(n int) record.Event { return answer(numbered(4*n, "It is #. "), fact) }},
	{"answer-sentence", func(n int) record.Event { return answer(numbered(n, "depot K# stores #7 crates, and "), fact) }},
	{"context-sentence", func(n int) record.Event { return answer(fact, numbered(n, "depot K# stores #7 crates and ")) }},
	{"answer-heading", func(n int) record.Event {
		return answer("Here "+strings.Repeat("is the ", 5*n)+strings.Repeat("crate ", 5*n)+"below:\n"+fact, fact)
	}},
	{"answer-nesting", func(n int) record.Event { return answer(strings.Repeat("[", 30*n)+strings.Repeat("]", 30*n), fact) }},
	{"answer-word", func(n int) record.Event { return answer(strings.Repeat("apples", 10*n), fact) }},
	{"context-word", func(n int) record.Event { return answer(fact, strings.Repeat("apples", 10*n)) }},
	{"json", func(n int) record.Event {
		return answer(fact, `{"depots": [`+numbered(n, `{"name": "K#", "crates": #5, "open": true, "stock": {"apples": #}}, `)+`null]}`)
	}},
	{"json-nesting", func(n int) record.Event {
		return answer(fact, numbered(n, `{"crates": #5, "inner": `)+"null"+strings.Repeat("}", n))
	}},
	{"json-broken", func(n int) record.Event { return answer(fact, numbered(n, `{"depot": ["K#", {"crates": #5; `)) }},
	{"table", func(n int) record.Event {
		return answer("| depot | crates |\n|---|---|\n"+numbered(n/5, "| K# | #7 |\n"), "depot,crates\n"+numbered(n, "K#,#5\n"))
	}},
}

// BenchmarkGrowth takes events from JSON to JSON through every stage that needs no model. MB/s and
// B/byte should stay level, or fall to a floor, as each grows tenfold and tenfold again.
func BenchmarkGrowth(b *testing.B) {
	const stages = "stages: [sentencize, {stage: detect, model: none}, correct, {stage: recheck, model: none}]"
	p, err := pipeline.Parse("growth.yaml", []byte(stages), stage.Kinds(model.NewLibrary(model.Options{})))
	if err != nil {
		b.Fatal(err)
	}
	runner, err := p.Open(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	for _, shape := range shapes {
		for _, n := range []int{50, 500, 5000} {
			b.Run(fmt.Sprintf("%s/%dx", shape.name, n/50), func(b *testing.B) {
				data, err := plainjson.Marshal(shape.event(n))
				if err != nil {
					b.Fatal(err)
				}
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				b.SetBytes(int64(len(data)))
				for b.Loop() {
					runAnew(b, runner, data)
				}
				runtime.ReadMemStats(&after)
				b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/float64(b.N*len(data)), "B/byte")
			})
		}
	}
}

// runAnew gives the contexts a new title, so that the detector does not remember them.
func runAnew(b *testing.B, runner *pipeline.Runner, data []byte) {
	event, err := record.DecodeEvent(data)
	if err != nil {
		b.Fatal(err)
	}
	title := record.NewID()
	for i := range event.Contexts {
		event.Contexts[i].Title = title
	}
	rec := record.New(event, time.Now())
	if err := runner.Run(b.Context(), []*record.Record{rec}); err != nil || rec.Result.Verdict == record.Error || rec.Result.CorrectionError != "" {
		b.Fatal(err, rec.Result.Reason, rec.Result.CorrectionError)
	}
	if _, err := plainjson.Marshal(rec); err != nil {
		b.Fatal(err)
	}
}
