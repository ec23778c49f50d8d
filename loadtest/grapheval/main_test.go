package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestBothRunsAreReported(t *testing.T) {
	const rows = `{"contexts": ["The tower opened in 1889."], "response": "The tower opened in 1920.", "hallucinated": true, "source_id": "a"}
{"contexts": ["The tower opened in 1889."], "response": "The tower opened in 1889.", "hallucinated": false, "source_id": "a"}
{"contexts": ["The tower opened in 1889."], "response": "Hello!", "hallucinated": true, "source_id": "a"}`
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(path, []byte(rows), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := run(t.Context(), &out, options{to: 1, results: os.DevNull}, []string{path}); err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(`(?s)1 to 1 of 1: 3 answers.*triples: .* 0.7 triples an answer; 1 answers.*accuracy +75.0.*sentences: .*accuracy +75.0.*triples: \+0.0`)
	if !want.MatchString(out.String()) {
		t.Error(out.String())
	}
}
