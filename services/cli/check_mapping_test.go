package cli

import (
	"strings"
	"testing"
)

func TestCheckTriesAMappingOnASample(t *testing.T) {
	const mapping, sample = "../../examples/mapping.yaml", "../../examples/messages.jsonl"
	const bare = `{"type":"answer","choices":[{"message":{"content":"Hello."}}]}` + "\n"
	for _, c := range []struct {
		args, stdin    string
		status, rows   int
		stdout, stderr string
	}{
		{"--pipeline fast " + sample, "", 0, 2, `"verdict":"hallucinated"`, "filtered out 1 row"},
		{"--events " + sample, "", 0, 2, `{"id":"9007199254740993","time":"2026-12-25T10:00:01.25Z"`, "filtered out 1 row"},
		{"--events -", bare, 0, 1, `{"response":"Hello."}`, "mapping.yaml:2: id: request_id is empty in every row"},
		{"--pipeline passthrough -", bare + `{"type":"answer"}`, 1, 1, "unverifiable", "line 2: response: missing"},
		{"--pipeline passthrough -", bare, 0, 1, "unverifiable", "contexts.each: fromJSON(retrieval).hits is empty in every row"},
		{"--events -", `{"type":"ping"}`, 1, 0, "", "holds no events"},
	} {
		status, stdout, stderr := runCheck(t, c.stdin, append([]string{"--mapping", mapping}, strings.Fields(c.args)...)...)
		if status != c.status || strings.Count(stdout, "\n") != c.rows || !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) ||
			c.stdin == "" && strings.Contains(stderr, "WARNING") {
			t.Errorf("%s: status %d\n%s%s", c.args, status, stdout, stderr)
		}
	}
}
