package dashboard

import (
	"fmt"
	"strings"
	"testing"

	"plumbline/pkg/record"
)

func TestFactsGroundingOnTheLeaderboardAndTheAnswer(t *testing.T) {
	r := newRig(t)
	r.add(checked(record.Event{ID: "plain", Model: "unjudged"}, record.Supported))
	if _, body := r.get("/leaderboard"); strings.Contains(body, "FACTS") {
		t.Error("there is a board with no scores")
	}
	var records []*record.Record
	for model, passes := range map[string]int{"<b>steady</b>": 30, "loose": 20} {
		for i := range 40 {
			rec, first, second := checked(record.Event{ID: fmt.Sprint(model, i), Model: model}, record.Hallucinated), 0.0, 0.0
			if i < passes {
				first, second = 1, 1
			}
			rec.Result.Metrics = map[string]float64{
				record.GroundingFinal: (first + second) / 2, record.GroundingUnadjusted: 1, record.GroundingIneligible: 1 - first, record.GroundingFailed: 0,
				record.GroundingFinal + "/qwen3": first, record.GroundingFinal + "/gemma3": second, record.InputTokens: 9,
			}
			rec.Result.Claims = []record.Claim{{End: 33, Text: rec.Event.Response, Label: record.LabelContradicted}}
			rec.Result.Grounding = &record.Grounding{Eligibility: record.EligibilityUnknown, Judges: []record.GroundingJudge{
				{
					Model: "qwen3", Instructions: record.MajorIssues, Reason: "It <i>evades</i>.", Baseline: "Thirty days.", Sentences: record.Ungrounded,
					Objections: []record.Objection{{Kind: "contradicted", Reason: "It says 30.", Excerpt: "within 30 days"}},
				},
				{Model: "gemma3", Instructions: record.JudgeFailed, Sentences: record.JudgeFailed, Errors: []string{"gemma3: the prompt is too long"}},
			}}
			records = append(records, rec)
		}
	}
	shadow := *records[0]
	shadow.Result.Role, shadow.Result.Pipeline = record.RoleShadow, "facts"
	r.add(append(records, &shadow)...)
	_, body := r.get("/leaderboard?pipeline=facts")
	holds(t, body, "FACTS Grounding", "too few")

	b := r.browser()
	b.Open("/leaderboard")
	board := strings.Join(strings.Fields(b.Text("#facts-board")), " ")
	holds(t, board, "By gemma3 By qwen3", "1 <b>steady</b> 75% 61.5–88.5% 100% 75% 75% 40 10 0 2 loose 50% 34.5–65.5%")
	if strings.Contains(board, "unjudged") {
		t.Error(board)
	}
	b.Open("/results/loose0")
	holds(t, b.Text("#grounding"), "eligibility unknown", "major issues", "It <i>evades</i>.", "within 45 days", "It says 30.", "gemma3: the prompt is too long")
}
