package bench_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
)

func TestAPipelineScoresByItsNameItsFileOrItsStages(t *testing.T) {
	r := newRig(t)
	r.write("mine.yaml", "stages: [sentencize, {stage: detect, model: none}]")
	r.run("Pipeline: {pipeline: fast}", "Pipeline: {pipeline: mine.yaml}", "Pipeline: {stages: [sentencize, {stage: detect, model: none}]}",
		"PipelineCorrector: {pipeline: fast-then-correct}", "Pipeline: {pipeline: fast, model_name: After}")
	for _, column := range []string{"fast", "mine", "Pipeline"} {
		r.expect("corrected", column+".extra_outut.verdict", `["hallucinated","supported","supported"]`)
	}
	r.expect("corrected", "After.extra_outut.verdict", `["supported","supported","supported"]`)
	r.expect("corrected", "correct_model", `["fast-then-correct","fast-then-correct","fast-then-correct"]`)
	r.expect("score_summary", "mine/findings.verdicts", `[{"hallucinated":1,"supported":2}]`)
	r.contains(r.table, "Detection, balanced accuracy fast 100.0 mine 100.0", "Verdicts of fast, in rows supported 2 hallucinated 1")
	r.contains(r.read("out/report.html"), "Verdicts of mine, in rows")
	if strings.Contains(r.said, "warning") {
		t.Error(r.said)
	}
}

// believer finds a sentence supported if a source holds it word for word.
func believer(request testllm.Request) testllm.Reply {
	var rulings []string
	for line := range strings.Lines(request.User) {
		number, sentence, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if _, err := fmt.Sscanf(number, "S%d", new(int)); err == nil {
			label := map[bool]string{true: "supported", false: "unsupported"}[strings.Count(request.User, sentence) > 1]
			rulings = append(rulings, fmt.Sprintf(`{"sentence": %q, "label": %q}`, number, label))
		}
	}
	return testllm.Reply{Text: strings.Join(rulings, "\n")}
}

func TestCrossCheckGetsTheRowsSamples(t *testing.T) {
	r := newRig(t)
	r.write("shop.jsonl", `{"response":"The ferry sails at noon.","contexts":["No boat sails."],"others":{"a":"The ferry sails at noon.","b":["The ferry sails at noon."]},"tags":"own","label":1}
{"response":"The bridge opened in 1990.","others":["The bridge opened in 1975.",{"model":"lost","text":""}],"label":0}
{"response":"The tower is red."}
`)
	r.run(fmt.Sprintf("Pipeline: {model_name: Cross, samples_column: others, without_context: true, stages: [sentencize, {stage: crosscheck, judge: facts, model: m, base_url: %q}]}",
		testllm.Script(t, believer).URL))
	r.expect("corrected", "Cross.extra_outut.verdict", `["supported","hallucinated","unverifiable"]`)
	r.expect("corrected", "Cross.score", `[1,0,null]`)
	r.expect("score_summary", "Cross/findings.metrics.crosscheck", `[{"mean":0.5,"rows":2}]`)
	r.expect("score_summary", "partly_checked_rows", `[1]`)
	r.contains(r.table, "crosscheck 0.500 (2 rows)", "unverifiable 1", "1 of 3 rows were checked in part", "samples[1]")
}

func TestFactCheckNeedsNoContext(t *testing.T) {
	r := newRig(t)
	r.write("shop.jsonl", `{"claim":"The Varga lighthouse was built in 1871."}`+"\n"+`{"claim":"Mount Orin is 900 metres high."}`)
	if err := os.Mkdir("known", 0o700); err != nil {
		t.Fatal(err)
	}
	r.write("known/island.txt", "The Varga lighthouse was built in 1871.")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r.run(fmt.Sprintf("Pipeline: {stages: [sentencize, {stage: factcheck, knowledge_base: known, judge: facts, model: m, base_url: %q}]}", testllm.Script(t, believer).URL))
	r.expect("corrected", "Pipeline.extra_outut.fact_checks.0.finding", `["supported","unverified"]`)
	r.contains(r.table, "facts_supported 0.500 (2 rows)", "Failed rows 0")
}

func TestMistakesInAPipelineProcessorStopTheRun(t *testing.T) {
	r := newRig(t)
	for processor, want := range map[string]string{
		"Pipeline:":                                        "set either pipeline",
		"Pipeline: {pipeline: fsat}":                       `out.yaml:4: Pipeline: the pipeline "fsat" is neither`,
		"Pipeline: {stages: [detect]}":                     "detect needs the claims",
		"Pipeline: {pipeline: fast, samples_column: more}": `needs the column "more"`,
		"PipelineCorrector: {pipeline: fast}":              "has no correct stage",
	} {
		r.contains(fmt.Sprint(r.try(t.Context(), r.runFile("out", processor))), want)
	}
}
