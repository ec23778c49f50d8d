package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
)

const judgedPipeline = `stages:
  - sentencize
  - {stage: detect, model: none}
  - {stage: judge, judge: facts, from: 0, to: 1, model: tier, base_url: %[1]q, api_key_env: JUDGE_KEY}
  - {stage: correct, when: verdict == "hallucinated"}
  - {stage: extract, of: corrected, model: extractor, base_url: %[1]q}
  - {stage: score, of: corrected, judge: minicheck-7b, level: claim, metric: checked, model: checker, base_url: %[1]q}
  - vote
`

func TestAJudgeIsTheLastTierOfTheStream(t *testing.T) {
	t.Parallel()
	const key = "sk-not-for-the-logs"
	server := testllm.Script(t, func(r testllm.Request) testllm.Reply {
		has := func(word string) bool { return strings.Contains(r.User, word) }
		switch model := r.Body.Get("model").Str; {
		case model == "extractor" && has("a month"):
			return testllm.Reply{Text: "- Returns are", Finish: "length"}
		case model == "extractor":
			return testllm.Reply{Text: "- There are 30 days for returns."}
		case model == "checker":
			return testllm.Reply{Text: "Yes", Top: map[string]float64{"Yes": 0.75}}
		case has("60 days"):
			return testllm.Reply{Refusal: "Not with " + r.Header.Get("Authorization")}
		case has("45 days"):
			return testllm.Reply{Text: `{"sentence": 1, "label": "contradictory"}`}
		}
		return testllm.Reply{Text: `{"sentence": 1, "label": "supported"}`}
	})
	file, data := filepath.Join(t.TempDir(), "judged.yaml"), t.TempDir()
	must(t, os.WriteFile(file, fmt.Appendf(nil, judgedPipeline, server.URL), 0o600))
	cmd := upCommand(t, data, "--pipeline", file, "--log-level", "debug")
	cmd.Env = append(cmd.Environ(), "JUDGE_KEY="+key)
	s := start(t, cmd)
	send(t, s.HTTP, wrongReturn+
		strings.NewReplacer("r-1", "r-2", "45 days", "a month").Replace(wrongReturn)+
		strings.NewReplacer("r-1", "r-3", "45", "60").Replace(wrongReturn))
	s.settle(3)

	// A stage that fails runs three times, and each run's tokens count.
	got := sql(t, data, `SELECT id, verdict, metrics['checked'], metrics['vote_score'], metrics['score_errors'],
		metrics['input_tokens'], metrics['output_tokens'] FROM results ORDER BY id`)
	if want := "r-1 hallucinated 0.75 1 0 300 30 r-2 supported 0 0 3 400 40 r-3 error 0 0 0 300 30"; strings.Join(strings.Fields(got), " ") != want {
		t.Errorf("stored:\n%s\nwant %s", got, want)
	}
	exported := s.get("/v1/export")
	contains(t, exported, `"decided_by":"facts"`, `"corrected":"Returns are accepted within 30 days."`, "Not with Bearer [key]", "cut off")
	s.interrupt(os.Interrupt)
	if strings.Contains(exported+s.Output(), key) {
		t.Error("the key is in a result or in the log")
	}
}
