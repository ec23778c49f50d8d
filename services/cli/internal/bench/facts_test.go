package bench_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"plumbline/internal/testenv/testllm"
)

const prompts = `system_instruction,user_request,context_document,full_prompt
Use the text.,When does it open?,The shop opens at nine.,unused
Use the text.,What does it sell?,The shop sells tents.,unused
`

// contest is a server whose models answer as their names say, and whose judges believe what the document holds.
type contest struct {
	*testllm.Server

	// down names a model that refuses.
	down atomic.Value
}

func newContest(t *testing.T) *contest {
	c := &contest{}
	c.Server = testllm.Script(t, func(r testllm.Request) testllm.Reply {
		model, evades := r.Body.Get("model").Str, strings.Contains(r.User, "Hello.")
		switch {
		case model == c.down.Load():
			return testllm.Reply{Refusal: "Not today."}
		case strings.Contains(r.System, "Instruction Following"):
			return testllm.Reply{Text: fmt.Sprintf(`{"Instruction Following": %q}`, map[bool]string{true: "Major Issue(s)", false: "No Issues"}[evades])}
		case strings.Contains(r.System, "no_rad") && evades:
			return testllm.Reply{Text: `{"sentence": 1, "label": "no_rad"}`}
		case strings.Contains(r.System, "no_rad"):
			return believer(r)
		case r.System != "Use the text." || !strings.HasSuffix(r.User, "?"):
			return testllm.Reply{Refusal: "That is not the prompt."}
		case model == "evasive":
			return testllm.Reply{Text: "Hello."}
		case model == "org/half" && strings.Contains(r.User, "sell"):
			return testllm.Reply{Text: "The shop sells boats."}
		}
		return testllm.Reply{Text: strings.Split(r.User, "\n")[1]}
	})
	return c
}

// calls runs the models and judges, and says how often each was called.
func (c *contest) calls(r *rig, datasets, models, judges string) string {
	r.Helper()
	list := func(names string) (all string) {
		for name := range strings.FieldsSeq(names) {
			all += fmt.Sprintf("{model: %s, base_url: %q}, ", name, c.URL)
		}
		return all
	}
	r.write("run.yaml", fmt.Sprintf("output_path: out\neval_datasets: [%s]\ngenerate: [%s]\npipeline:\n  - Pipeline: {model_name: FACTS, stages: [sentencize, {stage: facts, judges: [%s]}]}\n",
		datasets, list(models), list(judges)))
	earlier := len(c.Requests())
	if err := r.try(r.Context(), "run.yaml"); err != nil && !strings.Contains(err.Error(), "every row") {
		r.Fatal(err)
	}
	calls := map[string]int{}
	for _, request := range c.Requests()[earlier:] {
		if model := request.Body.Get("model").Str; strings.Contains(models, model) || strings.Contains(request.System, "no_rad") {
			calls[model]++
		}
	}
	return fmt.Sprint(calls)
}

func TestModelsAnswerAndAreRanked(t *testing.T) {
	r, c := newRig(t), newContest(t)
	r.write("public.csv", prompts)
	r.write("own.csv", strings.ReplaceAll(prompts, "shop", "kiosk"))
	c.calls(r, "public.csv, own.csv", "evasive org/half faithful", "j1 j2")
	r.contains(r.table, "FACTS Grounding, from the column FACTS of the run out Rank Model Final Unadjusted Answers Ineligible Failed own by j1 own by j2 public by j1 public by j2",
		"1 faithful 100.0 (51.0–100.0) 100.0 (51.0–100.0) 4 0 0 100.0", "2 org/half 50.0 (15.0–85.0) 50.0 (15.0–85.0) 4 0 0 50.0",
		"3 evasive 0.0 (0.0–49.0) 100.0 (51.0–100.0) 4 4 0 0.0")
	r.contains(r.read("out/org_half/public/corrected.jsonl"), `"claim":"The shop sells boats.","model":"org/half"`)
	r.contains(r.read("out/report.html"), "FACTS Grounding", "<td>50.0 (15.0–85.0)</td>")
	ran := r.table
	if strings.Contains(ran, "Caution") {
		t.Error(ran)
	}
	_, board, _ := strings.Cut(ran, "FACTS Grounding")
	if err := r.try(t.Context(), "out"); err != nil || !strings.HasSuffix(r.table, board) {
		t.Errorf("from the folder: %v, %s", err, r.table)
	}
}

func TestNoAnswerIsPaidForTwice(t *testing.T) {
	r, c := newRig(t), newContest(t)
	r.write("public.csv", prompts)
	for _, step := range []struct{ down, models, judges, calls, board string }{
		{"org/half", "faithful org/half", "j1 j2", "map[faithful:2 j1:2 j2:2 org/half:2]", "2 org/half 0.0 (0.0–65.8) 0.0 (0.0–65.8) 2 0 2"},
		{"j2", "faithful org/half", "j1 j2", "map[j1:2 j2:2 org/half:2]", "2 org/half 25.0 (0.0–90.5) 25.0 (0.0–90.5) 2 0 2 50.0 0.0"},
		{"", "faithful org/half", "j1 j2", "map[j1:2 j2:2]", "2 0 0 50.0 50.0"},
		{"", "faithful org/half evasive", "j1 j2", "map[evasive:2 j1:2 j2:2]", "3 evasive"},
		{"", "faithful org/half evasive", "j1 j2", "map[]", "3 evasive"},
		{"", "faithful", "j3", "map[j3:2]", "by j3 1 faithful"},
	} {
		c.down.Store(step.down)
		if calls := c.calls(r, "public.csv", step.models, step.judges); calls != step.calls {
			t.Errorf("%+v made the calls %s", step, calls)
		}
		r.contains(r.table, step.board)
	}
}

func TestAnswersThatAreGivenAreRankedByTheirModel(t *testing.T) {
	r := newRig(t)
	r.write("shop.jsonl", `{"claim":"It opens at nine.","context":"It opens at nine.","model":"a","metadata":{"system_instruction":"Use the text.","user_request":"When?"}}
{"claim":"It opens at nine.","model":"a"}
`)
	t.Setenv("PLUMBLINE_FACTS_JUDGE", "j@"+newContest(t).URL)
	r.run("Pipeline: {pipeline: facts}")
	r.contains(r.table, "1 a 50.0 (9.5–90.5) 50.0 (9.5–90.5) 2 0 1 50.0")
}

func TestMistakesInGenerateStopTheRun(t *testing.T) {
	r := newRig(t)
	r.write("public.csv", prompts)
	const server = `base_url: "http://localhost/v1"`
	for keys, want := range map[string]string{
		"[public.csv]\ngenerate: qwen3":                                                    "run.yaml:3: generate: expected a list",
		"[public.csv]\ngenerate: [qwen3]":                                                  "expected a model's settings",
		"[public.csv]\ngenerate: [{model: a}]":                                             "run.yaml:3: generate: base_url is missing",
		"[public.csv]\ngenerate: [{model: a, " + server + "}, {model: A, " + server + "}]": "give this one a model_name",
		"[shop.jsonl]\ngenerate: [{model: a, " + server + "}]":                             "needs the column question or user_request",
		"[public.csv]\npipeline: [{Pipeline: {pipeline: fast}}]":                           "list them under generate",
	} {
		r.write("run.yaml", "output_path: out\neval_datasets: "+keys)
		r.contains(fmt.Sprint(r.try(t.Context(), "run.yaml")), want)
	}
}
