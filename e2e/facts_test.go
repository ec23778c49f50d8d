package e2e

import (
	"testing"

	"plumbline/internal/testenv/testllm"
)

func TestFactsGroundingInTheStreamAndInline(t *testing.T) {
	t.Parallel()
	const event = `{"model": "writer", "question": "When?", "contexts": ["It opens at nine."], "response": "It opens at ten."}`
	judge := func(label string) string {
		return testllm.Script(t, func(r testllm.Request) testllm.Reply {
			if r.System == "" {
				return testllm.Reply{Text: "At nine."}
			}
			return testllm.Reply{Text: `{"sentence": 1, "label": "` + label + `"} {"Instruction Following": "No Issues"}`}
		}).URL
	}
	data := t.TempDir()
	s := up(t, data, "--pipeline", "facts", "--facts-judge", "mild@"+judge("supported"), "--facts-judge", "stern@"+judge("contradictory"))
	send(t, s.HTTP, event)
	contains(t, s.inline(t, "", event), "200 OK", `"verdict":"hallucinated"`, `"final":0.5`)
	s.settle(2)
	if got := sql(t, data, "SELECT model, avg(metrics['grounding_final']), count() FROM results GROUP BY model"); got != "writer\t0.5\t2" {
		t.Errorf("stored %q", got)
	}
	contains(t, s.get("/leaderboard"), "FACTS Grounding", "stern", "50%")
}
