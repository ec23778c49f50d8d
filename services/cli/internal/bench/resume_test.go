package bench_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testllm"
)

func TestAFailedRowIsCountedAndTriedAgain(t *testing.T) {
	r := newRig(t)
	r.write("shop.jsonl", shop+"{\"claim\": \"cut\n"+`{"claim":"No evidence."}`)
	var repaired atomic.Bool
	service, sent := r.service(func(answer string) string {
		return map[bool]string{true: mend(answer)}[repaired.Load() || answer != "Shipping is free."]
	})
	r.run(service, rouge, detector)
	r.expect("corrected", "[corrected,Rouge\\#L.score,Detector]|1", `[null,null,{"score":null,"extra_outut":null,"error":"not run, because Mine failed"}]`)
	r.expect("voted", "vote_score", "[1,0,1,0,0]")
	r.expect("score_summary", "[vote_score,rows,failed_rows]", "[[0.4,5,3]]")
	r.contains(r.said, "row 2 failed: Mine: ", "row 4 failed: line 4", `row 5 failed: Mine: the row has no "context"`)
	r.contains(r.table, "Pass the vote 40.0", "Failed rows 3")

	repaired.Store(true)
	before := sent.String()
	r.run(service, rouge, detector)
	r.expect("voted", "vote_score", "[1,1,1,0,0]")
	if again := strings.TrimPrefix(sent.String(), before); again != "Shipping is free.\n" {
		t.Errorf("the second run sent %q", again)
	}
}

func TestAJudgeThatFailsIsNoPassAndOnlyItRunsAgain(t *testing.T) {
	r := newRig(t)
	var repaired atomic.Bool
	server := testllm.Script(t, func(request testllm.Request) testllm.Reply {
		if repaired.Load() {
			return judges(request)
		}
		return testllm.Reply{Text: "Looks fine to me."}
	})
	service, sent := r.service(mend)
	file := r.runFile("out", service, "AXCEL: {base_url: '"+server.URL+"'}", detector, "Detector: {model_name: Detector#2, model: none}")
	r.contains(fmt.Sprint(r.try(t.Context(), file)), "every row of out/shop failed; the first: AXCEL: ")
	r.expect("voted", "[AXCEL.score,avg_score,vote_score]|1", "[null,null,0]")

	repaired.Store(true)
	if err := r.try(t.Context(), file); err != nil || strings.Count(sent.String(), "\n") != 3 {
		t.Errorf("got %v after sending:\n%s", err, sent)
	}
	r.expect("voted", "vote_score", "[1,1,1]")
}

func TestResumesAfterAKillWithATornLine(t *testing.T) {
	r := newRig(t)
	release := make(chan struct{})
	service, sent := r.service(func(answer string) string {
		if strings.HasPrefix(answer, "The shop") {
			<-release
		}
		return mend(answer)
	})
	const journal = "out/shop/unfinished-000001.jsonl"
	file, ended := r.runFile("out", service, rouge), make(chan error)
	ctx, cancel := context.WithCancel(t.Context())
	go func() { ended <- (&rig{TB: t}).try(ctx, file) }()
	testenv.Eventually(t, "two rows", func() bool {
		data, _ := os.ReadFile(journal)
		return strings.Count(string(data), "\n") == 2 && strings.Count(sent.String(), "\n") == 3
	})
	r.contains(fmt.Sprint(r.try(t.Context(), file)), "another run is writing")
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	close(release)
	r.write(journal, strings.TrimSuffix(r.read(journal), "}}\n"))
	r.write("out/shop/.voted.jsonl-123", "{")

	before := sent.String()
	r.run(service, rouge)
	if again := strings.TrimPrefix(sent.String(), before); strings.Contains(again, "Returns") || strings.Count(again, "\n") != 2 {
		t.Errorf("the second run sent %q", again)
	}
	if left, _ := filepath.Glob("out/shop/[ue.]*"); len(left) != 1 {
		t.Errorf("left %v beside the lock", left)
	}
	if err := r.try(t.Context(), r.runFile("whole", service, rouge)); err != nil || r.read("whole/shop/voted.jsonl") != r.read("out/shop/voted.jsonl") {
		t.Errorf("an unbroken run gives other rows: %v", err)
	}
}

func TestMoreProcessorsOrAnotherPaceReuseTheWork(t *testing.T) {
	r := newRig(t)
	service, sent := r.service(mend)
	r.run(service)
	r.run(strings.Replace(service, "{", "{num_proc: 2, RPS: 50, ", 1), rouge)
	r.expect("corrected", `[extra_output,Rouge\#L.score]|1`, `["Version: v1",1]`)
	if strings.Count(sent.String(), "\n") != 3 || strings.Contains(r.said, "warning") {
		t.Errorf("it sent:\n%sand said: %s", sent, r.said)
	}
}

func TestOtherOutputIsMovedAsideAndNeverUsed(t *testing.T) {
	for name, change := range map[string]func(r *rig) string{
		"another parameter": func(*rig) string { return strings.Replace(rouge, "{", "{variant: rouge2, ", 1) },
		"another input":     func(r *rig) string { r.write("shop.jsonl", strings.Replace(shop, "tents", "maps", 1)); return rouge },
		"another program":   func(r *rig) string { r.write("out/shop/corrected.jsonl", shop); return rouge },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			service, sent := r.service(mend)
			r.run(service, rouge)
			metric := change(r)
			old := r.read("out/shop/corrected.jsonl")
			r.run(service, metric)
			aside, _ := filepath.Glob("out/shop/earlier-*")
			if len(aside) != 1 || r.read(aside[0]+"/corrected.jsonl") != old || strings.Count(sent.String(), "\n") != 6 {
				t.Fatalf("set aside %v, and sent:\n%s", aside, sent)
			}
			r.contains(r.said, "score_summary.jsonl, voted.jsonl moved to "+aside[0])
		})
	}
}
