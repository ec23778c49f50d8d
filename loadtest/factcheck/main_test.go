package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
)

func TestClaimsAreCountedByTheirLabels(t *testing.T) {
	t.Setenv("PLUMBLINE_CACHE", t.TempDir())
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	const row = `{"source_id": "a", "contexts": ["The Petrel carries 42 cars."], "response": "The Petrel carries 42 cars. Owls hoot.", "hallucinated": true, "spans": [{"start": 28, "end": 32}]}`
	if err := os.WriteFile(path, []byte(row), 0o600); err != nil {
		t.Fatal(err)
	}
	judge := testllm.Say(t, `{"sentence": 1, "label": "supported", "excerpt": "42 cars"}`)
	var out strings.Builder
	if err := run(t.Context(), &out, options{settings: "judge: facts, model: m, base_url: " + judge.URL, half: 1}, path); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"2 claims", "supported of sound claims 100.0 (100.0–100.0), 1 of 1 of wrong claims 0 of 1"} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("no %q in:\n%s", want, out.String())
		}
	}
}
