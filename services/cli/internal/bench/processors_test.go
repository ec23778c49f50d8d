package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testllm"
)

// judges answers as each of HCMBench's LLM processors, by the model's name. Only "45" is false.
func judges(request testllm.Request) testllm.Reply {
	isFalse := strings.Contains(request.User+request.Prompt, "45")
	var reply testllm.Reply
	switch name := request.Body.Get("model").Str; {
	case name == "extractor":
		reply.Text = map[bool]string{true: "- Returns are accepted.\n- The limit is 45 days.", false: "- All is well."}[isFalse]
	case name == "rewriter":
		reply.Text = `{"label": "no", "decontext": "The shop sells tents."}`
	case name == "editor":
		reply.Text = `{"edits": [{"find": "45", "replace": "30", "reason": "The source says 30."}]}`
	case strings.Contains(name, "fava"):
		reply.Text = "Returns are accepted within <entity><mark>30</mark><delete>45</delete></entity> days."
	case strings.Contains(name, "MiniCheck"):
		reply = testllm.Reply{Text: "Yes", Top: map[string]float64{"Yes": map[bool]float64{true: 0.25, false: 0.75}[isFalse]}}
	}
	for i := 1; strings.Contains(request.User, fmt.Sprintf("\nS%d: ", i)); i++ {
		if request.Body.Get("model").Str == "anthropic/claude-3.5-sonnet" {
			reply.Text += fmt.Sprintf("S%d | a fact | **Verification:** Seen. Rating: 5\n", i)
		} else {
			reply.Text += fmt.Sprintf(`{"sentence": %d, "rationale": "r", "excerpt": "e", "label": %q}`+"\n", i, map[bool]string{true: "contradictory", false: "supported"}[isFalse])
		}
	}
	return reply
}

func TestARunFileOfHCMBench(t *testing.T) {
	r, server := newRig(t), testllm.Script(t, judges)
	t.Setenv("PLUMBLINE_MINICHECK_URL", server.URL)
	t.Setenv("MY_KEY", "secret-key")
	r.write("run.yaml", strings.ReplaceAll(`output_path: out/
eval_datasets:
  - shop.jsonl
  # - FAVA
pipeline:
  - IdenticalCorrectionModel:
      model_name: Identity
  - ClaimExtractor:
      model: extractor
      <<: &server
        base_url: URL/
        api_key_env: MY_KEY
        RPS: 500
        num_proc: 20
      output_column: extracted
      max_tokens: 77
      extra_body: {seed: 3, stop: ["\n\n#"]}
  - Sentencizer:
      decontext: yes
      model: rewriter
      <<: *server
  - Rouge:
      model_name: Rouge#2
      variant: rouge2
      context_column: claim
  - Minicheck:
      model_name: Minicheck#claim
      claim_column: extracted
  - AXCEL:
      model_name: AXCEL#a
      base_url: URL
      extra_body:
      colour: blue
  - FACTSGJudge:
      model_name: FACTSGJudge#f
      <<: *server
`, "URL", server.URL))
	if err := r.try(t.Context(), "run.yaml"); err != nil {
		t.Fatal(err)
	}
	r.expect("corrected", "@keys|0", `["context","claim","label","corrected","correct_model","extra_output","extracted","processed","Rouge#2","Minicheck#claim","AXCEL#a","FACTSGJudge#f","plumbline"]`)
	r.expect("corrected", "processed|2", `["The shop opens at nine.","The shop sells tents."]`)
	r.expect("corrected", `Minicheck\#claim|0`, `{"score":0.25,"extra_outut":[0.75,0.25]}`)
	r.expect("corrected", `AXCEL\#a|0`, `{"score":1,"extra_outut":"S1 | a fact | **Verification:** Seen. Rating: 5\n"}`)
	r.expect("voted", "[min_score,max_score,vote_score]", "[[0,1,0],[0.75,1,1],[0.75,1,1]]")
	r.expect("score_summary", `[Rouge\#2,min_score,vote_score,rows,failed_rows]`, "[[1,0.5,0.6666666666666666,3,0]]")
	r.expect("score_summary", "input_tokens", fmt.Sprintf("[%d]", len(server.Requests())*testllm.InputTokens))
	r.contains(r.said, `run.yaml:29: AXCEL: the parameter "colour" is unknown`)
	r.contains(r.table, "Detection, balanced accuracy The vote 100.0", "AXCEL#a 50.0", "LLM tokens")
	first := server.Requests()[0]
	r.contains(first.Header.Get("Authorization")+first.Body.Get("[max_tokens,seed,stop]").Raw, `secret-key[77,3,["\n\n#"]]`)
}

func TestCorrectorsWorkOnlyWhereAsked(t *testing.T) {
	server := testllm.Script(t, judges)
	const filter = `filter_exp: "lambda x: x['Before']['score'] < 0.5"`
	for _, corrector := range []string{
		"FAVA: {vllm_kwargs: {}, " + filter + "}",
		"LLMCorrector: {model: editor, base_url: '" + server.URL + "', " + filter + "}",
		"LLMCorrector: {model: editor, base_url: '" + server.URL + "', scope: flagged, unit: sentence, detector: {model: none}}",
		"EvidenceCorrector: {model: none}",
		"EvidenceCorrector: {model: none, scope: all}",
	} {
		t.Run(corrector[:4], func(t *testing.T) {
			r, before := newRig(t), len(server.Requests())
			t.Setenv("PLUMBLINE_FAVA_URL", server.URL)
			r.run("Detector: {model: none, model_name: Before, claim_column: claim}", corrector, detector)
			r.expect("corrected", "corrected", `["Returns are accepted within 30 days.","Shipping is free.","The shop opens at nine. It sells tents."]`)
			r.expect("voted", "vote_score", "[1,1,1]")
			r.contains(r.table, "Detection, balanced accuracy Before 100.0 Failed rows 0")
			if calls := len(server.Requests()) - before; calls > 1 || strings.Contains(r.said, "warning") {
				t.Errorf("%d calls; it said: %s", calls, r.said)
			}
		})
	}
}

func TestWithoutAGPUTheCPURunsTheModel(t *testing.T) {
	tiny := filepath.Join(testenv.Root(t), "pkg", "model", "testdata", "tiny")
	r := newRig(t)
	r.run("Sentencizer: {input_column: claim}", fmt.Sprintf("HHEM: {model_path: %q, format: pair, device: 'cuda:63', batch_size: 8, claim_column: processed}", tiny))
	r.contains(r.said, "device cuda:63 cannot be used, so the CPU runs the model")
	r.expect("corrected", "HHEM.extra_outut.#", "[1,1,2]")

	r.run(identity, fmt.Sprintf("HHEM: {model_path: %q, format: pair, device: mps}", tiny))
	r.contains(r.said, "device mps cannot be used")
}

func TestBadRunFilesFailBeforeAnyWork(t *testing.T) {
	r := newRig(t)
	service, sent := r.service(mend)
	for processor, want := range map[string]string{
		"HHEMM:":                                  `out.yaml:5: unknown processor "HHEMM"`,
		"Rouge: {claim_column: extracted}":        `out.yaml:5: Rouge needs the column "extracted"`,
		"Rouge: {variant: rouge9}":                `out.yaml:5: Rouge: variant is "rouge9"`,
		"Rouge: {model_name: claim}":              `cannot write the column "claim"`,
		"Rouge: {num_proc: many}":                 `num_proc is "many"`,
		"Rouge:\n  - Rouge:":                      `out.yaml:6: an earlier processor writes the column "Rouge" too`,
		"Rouge:\n  - HHEM: {claim_column: Rouge}": "HHEM needs a text",
		"Rouge:\n    model_name: Rouge#L":         "indented further",
		"FAVA:":                                   "base_url is missing",
		"Minicheck:":                              "out.yaml:5: Minicheck: base_url is missing: set it, or PLUMBLINE_MINICHECK_URL",
		"AXCEL:":                                  "AXCEL: the variable OPENAI_API_KEY is not set",
		"EvidenceCorrector: {filter_exp: 'lambda x: x.pop()'}":   `filter_exp: ".pop" cannot stand here`,
		`EvidenceCorrector: {filter_exp: 'lambda x: x["HHEM"]'}`: `needs the column "HHEM"`,
	} {
		err := r.try(t.Context(), r.runFile("good", service), r.runFile("out", identity, processor))
		r.contains(fmt.Sprint(err), want)
	}
	r.contains(fmt.Sprint(r.try(t.Context(), "good.yaml", "good.yaml")), "already in use")
	r.write("old.yaml", "output_path: out\neval_datasets: [shop.jsonl]\neval_metrics: [HHEM]\n")
	r.contains(fmt.Sprint(r.try(t.Context(), "old.yaml"))+r.said, "pipeline is missing", `"eval_metrics" is unknown`)
	if _, err := os.Stat("good"); err == nil || sent.String() != "" {
		t.Errorf("work was done: %s", sent)
	}
}
