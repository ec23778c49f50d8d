package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
)

func TestReportsTheCorrelationWithTheLabels(t *testing.T) {
	judge := testllm.Script(t, func(r testllm.Request) testllm.Reply {
		return testllm.Reply{Text: map[bool]string{true: "No", false: "Yes"}[strings.Contains(r.User, "green")]}
	})
	var rows string
	for _, colour := range []string{"blue", "green", "blue", "green", "green", "blue"} {
		rows += fmt.Sprintf(`{"response": "The sky is %s.", "cross_samples": {"a": "The sky is blue."}, "sentences": [{"start": 0, "end": 16, "type": %q}]}`+"\n",
			colour, map[string]string{"blue": "accurate", "green": "major_inaccurate"}[colour])
	}
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"rows.jsonl": rows, "p.yaml": fmt.Sprintf("stages: [sentencize, {stage: crosscheck, model: m, base_url: %q}]", judge.URL)} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	if err := run(t.Context(), &out, options{"p.yaml", "cross_samples", 1}, "rows.jsonl"); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), "the 4 held out 1.000") {
		t.Errorf("got %s", &out)
	}
}
