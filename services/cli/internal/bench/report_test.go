package bench_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/testenv"
)

func TestTheExamplesCompareWithNoKeyOrDownload(t *testing.T) {
	deploy := filepath.Join(testenv.Root(t), "deploy")
	r := newRig(t)
	if err := errors.Join(os.Symlink(deploy, "deploy"), r.try(t.Context(), "deploy/bench/identity.yaml", "deploy/bench/evidence.yaml")); err != nil {
		t.Fatal(err)
	}
	r.contains(r.table, "support: 16 rows from 8 sources, 16 labelled Identity Evidence", "Gain over Identity – +", "Text kept 100.0 ", "Failed rows 0 0")
	r.contains(r.read("output/evidence/report.html"), "<svg", "<del>")

	ran := r.table
	if err := r.try(t.Context(), "output/identity", "output"); err != nil || r.table != ran {
		t.Errorf("the folders give %v and:\n%s", err, r.table)
	}
}

func TestUsersTextStaysText(t *testing.T) {
	r := newRig(t)
	const markup = `</p><script src=x></script>`
	r.write("shop.jsonl", fmt.Sprintf(`{"context":%q,"claim":"%[1]s 45"}`, markup))
	service, _ := r.service(func(answer string) string { return mend(answer) + markup })
	r.run(strings.Replace(service, "Mine", `"\e[31m`+markup+`"`, 1), "Detector: {model: none, model_name: 'Detector#"+markup+"'}")
	page := r.read("out/report.html")
	r.contains(page, "&lt;script")
	if strings.Contains(page, "<script") || strings.Contains(page, "://") || strings.Contains(r.table, "\x1b") {
		t.Errorf("the table is %q, and the page:\n%s", r.table, page)
	}
}

func TestRunsThatDoNotMatchAreNotSubtracted(t *testing.T) {
	r := newRig(t)
	if err := r.try(t.Context(), r.runFile("a", identity, detector), r.runFile("b", identity, "Detector: {model: none, threshold: 0.9}")); err != nil {
		t.Fatal(err)
	}
	r.contains(r.table, "Identical and Identical (b) had different judges")
	if strings.Contains(r.table, "Gain") {
		t.Error(r.table)
	}
}

func TestReportsOnHCMBenchsOwnOutput(t *testing.T) {
	r := newRig(t)
	if err := os.MkdirAll("theirs/RAGTruth", 0o755); err != nil {
		t.Fatal(err)
	}
	const line = `{"context": "c", "claim": "abcde fghi", "corrected": %q, "correct_model": "VHC", "HHEM#a": {"score": %v}, "AXCEL#b": {"score": 1.0}}` + "\n"
	r.write("theirs/RAGTruth/corrected.jsonl", fmt.Sprintf(line, "abcde wxyz", 0.5)+fmt.Sprintf(line, "abcde fghi", 0.9))
	if err := r.try(t.Context(), "theirs"); err != nil {
		t.Fatal(err)
	}
	r.contains(r.table, "RAGTruth: 2 rows from 1 source VHC Factuality Pass the vote 50.0 HHEM#a 70.0 AXCEL#b 100.0", "Text kept 80.0 Answers changed 50.0")
}

func TestOnlyScoresOfTheCorrectedTextCountAsItsFactuality(t *testing.T) {
	r := newRig(t)
	service, _ := r.service(mend)
	r.run("Detector: {model: none, claim_column: claim}", service, rouge, "Rouge: {model_name: Rouge#source}")
	r.contains(r.table, "Factuality before correction Detector ", "Words shared with another column Rouge#source, against context",
		"Detector read the answers before Mine corrected them, yet has a vote")
}

func TestTheGainOverHCMBenchsOutputNeedsTheSameRows(t *testing.T) {
	r := newRig(t)
	service, _ := r.service(mend)
	if err := errors.Join(r.try(t.Context(), r.runFile("theirs", identity, detector)), os.Remove("theirs/shop/run.json")); err != nil {
		t.Fatal(err)
	}
	for rows, want := range map[string]string{shop: "Gain over Identical – +33.3", strings.ReplaceAll(shop, "tents", "maps"): "did not read the same rows"} {
		r.write("shop.jsonl", rows)
		r.contains(fmt.Sprint(r.try(t.Context(), "theirs", r.runFile("out", service, detector)), r.table), want)
	}
}

func TestEveryCorrectorGetsAnExample(t *testing.T) {
	r := newRig(t)
	r.write("shop.jsonl", strings.Repeat(`{"context":"c","claim":"It is 30."}`+"\n", 60)+`{"context":"c","claim":"It is 45."}`)
	eager, _ := r.service(func(answer string) string { return answer + " More." })
	careful, _ := r.service(mend)
	if err := r.try(t.Context(), r.runFile("a", eager), r.runFile("b", careful)); err != nil {
		t.Fatal(err)
	}
	r.contains(r.read("b/report.html"), "<del>45</del>")
}
