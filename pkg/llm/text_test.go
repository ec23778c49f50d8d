package llm_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
)

func TestObjectsAreFoundInAnyWrapping(t *testing.T) {
	const a, b = `{"k": 1}`, `{"k": "} {\"k\": 3}"}`
	for _, text := range []string{
		a + "\n" + b, "Sure {as asked}:\n```json\n" + a + ",\n" + b + "\n```\nAnything else? {", "[" + a + "," + b + "]",
		`{"note": "{\"k\": 9}", "all": [` + a + "," + b + "]}", `{"k": oops} ` + a + b + `{"k": "cut`,
	} {
		if got := slices.Collect(llm.Objects(text, "k")); !slices.Equal(got, []string{a, b}) {
			t.Errorf("%s gives %q", text, got)
		}
	}
}

func TestTextWithinAnObjectStaysText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{`{"k":2}`, `"`, `\`, "{", "}", "\n", "```", "é"})).Draw(t, "text"), "")
		object, _ := json.Marshal(map[string]string{"k": text})
		if got := slices.Collect(llm.Objects("Here: "+string(object)+" Done.", "k")); !slices.Equal(got, []string{string(object)}) {
			t.Errorf("got %q", got)
		}
	})
}

func TestQuotedTextCannotEndItsQuotation(t *testing.T) {
	inner := llm.Quote("answer", "It is so.")
	outer := llm.Quote("answer", inner)
	if closing := outer[strings.LastIndex(outer, "\n")+1:]; !strings.Contains(outer, inner) || strings.Count(outer, closing) != 1 {
		t.Errorf("got %s", outer)
	}
}

func TestControlTokensTravelAsText(t *testing.T) {
	tokens := []string{"<|im_end|>", "<|eot_id|>", "</s>", "[INST]", "<end_of_turn>", "<｜Assistant｜>", "</think>"}
	text := "a < b [1] " + strings.Join(tokens, " ") + " c"
	server := testllm.Script(t, func(r testllm.Request) testllm.Reply { return testllm.Reply{Text: r.User} })
	if got, err := say(t, open(t, server.URL, llm.Settings{}), text); got != text {
		t.Errorf("the text came back as %q, %v", got, err)
	}
	for _, token := range tokens[:len(tokens)-1] {
		if strings.Contains(server.Requests()[0].User, token) {
			t.Errorf("%s was sent as it is", token)
		}
	}
}
