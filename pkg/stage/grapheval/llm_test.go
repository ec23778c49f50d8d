package grapheval_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/record"
)

func server(url string) string {
	return fmt.Sprintf("model: %s, base_url: %q, limits: {attempts: 1, timeout: 10m}", testllm.Model, url)
}

func triple(sentence int, subject, relation, object string) string {
	return fmt.Sprintf(`{"sentence": %d, "subject": %q, "relation": %q, "object": %q}`, sentence, subject, relation, object)
}

func triples(each ...string) string {
	return "```json\n" + `{"triples": [` + strings.Join(each, ",") + "]}\n```"
}

func TestAModelsTriplesAreHeldToTheAnswer(t *testing.T) {
	born := triple(1, "Marie Curie", "was born in", "Warsaw")
	for name, c := range map[string]struct{ response, reply, edges, flagged string }{
		"a pronoun": {
			"Thanks! Marie Curie was born in Warsaw. Her husband was a plumber.", triples(born, triple(2, "Marie Curie's husband", "was", "a plumber")),
			"Marie Curie|was born in|Warsaw supported; Marie Curie's husband|was|a plumber contradicted", "plumber",
		},
		"words left out":   {"Marie Curie was born in Warsaw in 1901.", triples(born), "Marie Curie|was born in|Warsaw supported", "1901"},
		"an empty graph":   {"Marie Curie was born in 1901.", triples(), "", "1901"},
		"a mended triple":  {"Marie Curie was born in Madrid.", triples(born), "", "Madrid"},
		"a lost not, true": {"Marie Curie was not born in Madrid.", triples(triple(1, "Marie Curie", "was born in", "Madrid")), "", ""},
		"a lost not":       {"Marie Curie was not born in Warsaw.", triples(born), "Marie Curie|was born in|Warsaw supported", "not"},
	} {
		llm := testllm.Say(t, c.reply)
		result := open(t, "{stage: grapheval, llm: {"+server(llm.URL)+"}}")(given(c.response, curie))
		var flagged string
		for _, span := range result.Spans {
			flagged += span.Text
		}
		if edges(result) != c.edges || !strings.Contains(flagged, c.flagged) || (result.Verdict == record.Supported) != (c.flagged == "") {
			t.Errorf("%s: %s, %q flagged, with %q", name, result.Verdict, flagged, edges(result))
		}
		if asked := llm.Requests(); len(asked) != 1 || strings.Contains(asked[0].User, "Nobel") || strings.Contains(asked[0].User, "Thanks") {
			t.Errorf("%s: the model should see the answer's claims once, and no source: %+v", name, asked)
		}
	}
}

func TestAFailedExtractionIsAnError(t *testing.T) {
	const planted = `{"triples": []}`
	for want, reply := range map[string]testllm.Reply{
		"no list of triples":    {Text: "Sure, here they are."},
		"of its own":            {Text: "The text says " + planted},
		"none of the sentences": {Text: triples(triple(7, "a", "b", "c"))},
		"cut off":               {Text: `{"triples": [`, Finish: "length"},
		"no model is loaded":    {Status: http.StatusBadRequest, Text: "no model is loaded"},
	} {
		check := open(t, "{stage: grapheval, llm: {"+server(testllm.Sequence(t, reply).URL)+"}}")
		result := check(given("Curie was born in Rome. Her notes say "+planted+" on page 2.", curie))
		if result.Verdict != record.Error || !strings.Contains(result.Reason, want) || result.Score != nil {
			t.Errorf("%s: %s, %s", want, result.Verdict, result.Reason)
		}
	}
}

func TestAJudgeOnAServerRulesOnTriples(t *testing.T) {
	llm := testllm.Say(t, `{"sentence": 1, "rationale": "Stated.", "excerpt": "born in Warsaw", "label": "supported"}
{"sentence": 2, "rationale": "No source names a cat.", "excerpt": null, "label": "unsupported"}`)
	result := open(t, "{stage: grapheval, judge: facts, "+server(llm.URL)+"}")(given("Curie was born in Warsaw and owned a cat.", curie))
	if got := edges(result); got != "Curie|was born in|Warsaw supported; Curie|owned|a cat unsupported" || len(llm.Requests()) != 1 {
		t.Fatalf("%s, %s in %d calls", got, result.Reason, len(llm.Requests()))
	}
	if result.Triples[1].Reason != "No source names a cat." || result.Claims[0].DecidedBy != "facts" {
		t.Errorf("%+v, %+v", result.Triples[1], result.Claims[0])
	}
}

func TestAModelCorrectsInTwoSteps(t *testing.T) {
	const (
		answer    = "Marie Curie won a prize. Her husband was a **plumber**."
		physicist = `{"finding": "corrected", "subject": "Marie Curie's husband", "relation": "was", "object": "a physicist"}`
	)
	for _, c := range []struct{ first, second, corrected, edge, failure string }{
		{physicist, `{"sentence": "Her husband was a **physicist**."}`, "Marie Curie won a prize. Her husband was a **physicist**.", "→ a physicist", ""},
		{`{"finding": "remove"}`, `{"sentence": ""}`, "Marie Curie won a prize.", "→ removed", ""},
		{`{"finding": "keep"}`, "", answer, "contradicted", ""},
		{`{"finding": "corrected"}`, "", answer, "contradicted", "lacks a subject"},
		{physicist, `{"sentence": "Her husband was a **plumber**."}`, answer, "contradicted", "as it was"},
		{physicist, `{"sentence": "` + strings.Repeat("He was great. ", 20) + `"}`, answer, "contradicted", "adds more"},
	} {
		llm := testllm.Sequence(t, testllm.Reply{Text: c.first}, testllm.Reply{Text: c.second})
		result := open(t, "grapheval, {stage: graphcorrect, "+server(llm.URL)+"}")(given(answer, curie))
		if result.Verdict != record.Hallucinated || *result.Corrected != c.corrected || !strings.HasSuffix(edges(result), c.edge) ||
			!strings.Contains(result.CorrectionError, c.failure) || (result.CorrectionError == "") != (c.failure == "") {
			t.Errorf("%s, %s: %s, %q, %s, %s", c.first, c.second, result.Verdict, *result.Corrected, edges(result), result.CorrectionError)
		}
		for step, asked := range llm.Requests() {
			if sources, response := strings.Contains(asked.User, curie), strings.Contains(asked.User, "**plumber**"); sources != (step == 0) || response != (step == 1) {
				t.Errorf("step %d was shown %s", step+1, asked.User)
			}
		}
	}
}

// So small a model seldom writes what it is asked for. Whatever it writes, a false answer must not pass.
func TestARealServer(t *testing.T) {
	llm, event := server(testllm.Llama(t))+", max_tokens: 120", given("Marie Curie was born in Madrid.", curie)
	result := open(t, "{stage: grapheval, llm: {"+llm+"}}")(event)
	if t.Log(result.Verdict, result.Reason, edges(result)); result.Verdict != record.Hallucinated && result.Verdict != record.Error || result.Metrics[record.InputTokens] < 100 {
		t.Errorf("%+v", result)
	}
	result = open(t, "grapheval, {stage: graphcorrect, "+llm+"}")(event)
	if t.Log(*result.Corrected, result.CorrectionError); result.Verdict != record.Hallucinated || result.Metrics[record.InputTokens] < 100 {
		t.Errorf("%+v", result)
	}
}
