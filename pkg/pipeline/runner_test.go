package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

const chain = `
stages:
  - split
  - {stage: judge, timeout: 30s}
  - {stage: mend, when: verdict == "hallucinated"}
  - {stage: again, when: corrected != response}
`

// describe puts what a test compares on one line.
func describe(result record.Result) string {
	text := string(result.Verdict)
	if result.Score != nil {
		text += fmt.Sprint(" ", *result.Score)
	}
	if result.Corrected != nil {
		text += fmt.Sprintf(" %q/%d", *result.Corrected, len(result.Edits))
	}
	reasons := result.Reason + result.CorrectionError
	if result.Recheck != nil {
		text += " recheck=" + string(result.Recheck.Verdict)
		reasons += result.Recheck.Reason
	}
	var names []string
	for _, run := range result.Stages {
		names = append(names, run.Name)
	}
	return strings.TrimSpace(fmt.Sprint(text, " ", names, " ", reasons))
}

func run(t *testing.T, runner *pipeline.Runner, records ...*record.Record) {
	t.Helper()
	if err := runner.Run(t.Context(), records); err != nil {
		t.Fatal(err)
	}
}

func TestAFailureTouchesOneRecordAndOnePart(t *testing.T) {
	const uncorrected = `hallucinated 0.9 "false!"/0 [split judge mend] the mend stage failed: `
	const unjudged = `error "false!"/0 [split judge] the judge stage failed: `
	for fault, want := range map[string]string{
		"":            `hallucinated 0.9 "true!"/1 recheck=supported [split judge mend again]`,
		"split=error": `error "false!"/0 [split] the split stage failed: broken`,
		"judge=error": unjudged + "broken",
		"judge=panic": unjudged + "panic: broken",
		"judge=hang":  unjudged + "it did not finish within its timeout of 30s",
		"judge=idle":  unjudged + "it gave no verdict",
		"judge=nan":   unjudged + "it gave a score that is not a number",
		"mend=error":  uncorrected + "broken",
		"mend=stray":  uncorrected + "its edits do not give its corrected text",
		"mend=idle":   `hallucinated 0.9 "false!"/0 [split judge mend]`,
		"again=panic": `hallucinated 0.9 "true!"/1 recheck=error [split judge mend again] the again stage failed: panic: broken`,
	} {
		synctest.Test(t, func(t *testing.T) {
			before, faulty, after := newRecord("false?", ""), newRecord("false!", fault), newRecord("fine", "")
			run(t, open(t, chain), before, faulty, after)
			for rec, want := range map[*record.Record]string{
				before: `hallucinated 0.9 "true?"/1 recheck=supported [split judge mend again]`,
				faulty: want,
				after:  `supported 0.1 "fine"/0 [split judge]`,
			} {
				if got := describe(rec.Result); got != want {
					t.Errorf("%s:\n got %s\nwant %s", fault, got, want)
				}
			}
			if metrics := before.Result.Metrics; metrics["split"] != 1 || metrics["judge"] != 1 || len(before.Result.Claims) != 1 {
				t.Errorf("%s: the failed batch left a trace in %+v", fault, before.Result)
			}
		})
	}
}

func TestALaterFailureWithdrawsAPass(t *testing.T) {
	rec := newRecord("fine", "")
	run(t, open(t, "stages: [split, judge, {stage: judge, when: 'contexts[5].text == \"\"'}]"), rec)
	if got := describe(rec.Result); !strings.HasPrefix(got, "error [split judge judge-2] the judge-2 stage failed: when: ") || rec.Result.Claims[0].Label != "" {
		t.Errorf("got %s with %+v", got, rec.Result.Claims)
	}
}

func TestSkippedStagesNeverReadAsAPass(t *testing.T) {
	for source, want := range map[string]string{
		`stages: [split, {stage: judge, when: app == "bank"}, mend, again]`:                               `unverifiable "false"/0 [split] The judge stage was skipped by its condition: app == "bank".`,
		`stages: [{stage: split, when: false}, judge]`:                                                    `unverifiable [] The judge stage did not run, because no earlier stage gave it the claims.`,
		`stages: [split, judge, {stage: mend, when: false}, {stage: judge, when: corrected != response}]`: `hallucinated 0.9 "false"/0 [split judge]`,
		`stages: [split]`: `unverifiable [split] The pipeline has no stage that gives a verdict.`,
		`stages: [split, judge, {stage: mend, when: false}, again]`: `hallucinated 0.9 "false"/0 [split judge]`,
	} {
		rec := newRecord("false", "")
		if run(t, open(t, source), rec); describe(rec.Result) != want {
			t.Errorf("%s:\n got %s\nwant %s", source, describe(rec.Result), want)
		}
	}
}

func TestConditionsSeeJSONFields(t *testing.T) {
	for when, want := range map[string]bool{
		`score != nil && score > 0.8`:                 true,
		`tags.prompt == ""`:                           true,
		`(score ?? 0) > 0.95`:                         false,
		`verdict in ["hallucinated", "error"]`:        true,
		`any(claims, .label == "contradicted")`:       true,
		`contexts[0].title == "faq" && app != ""`:     true,
		`tags.prompt == "v12"`:                        false,
		`"prompt" not in tags && len(history) == 0`:   true,
		`time > date("2020-01-01") && role == "live"`: true,
		`response matches "^f" and session_id == ""`:  true,
	} {
		rec := newRecord("false", "")
		run(t, open(t, fmt.Sprintf("stages: [split, judge, {stage: mend, when: %q}]", when)), rec)
		if got := len(rec.Result.Edits) > 0; got != want || rec.Result.CorrectionError != "" {
			t.Errorf("%s: got %s", when, describe(rec.Result))
		}
	}
}

func TestCancellationIsNoVerdict(t *testing.T) {
	runner, rec := open(t, chain), newRecord("fine", "judge=cancel")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := runner.Run(context.WithValue(ctx, cancelKey{}, cancel), []*record.Record{rec})
	if got := describe(rec.Result); !errors.Is(err, context.Canceled) || got != "[split]" {
		t.Fatalf("got %s, %v", got, err)
	}
	rec.Event.Tags = nil
	if run(t, runner, rec); describe(rec.Result) != `supported 0.1 "fine"/0 [split judge]` {
		t.Errorf("run again: %s", describe(rec.Result))
	}
}

func TestTryHopGoesOnFromTheFailedStage(t *testing.T) {
	runner := open(t, "stages: [split, {stage: judge, fuse: true}, {stage: mend, fuse: true}]")
	records := []*record.Record{newRecord("false", "judge=error"), newRecord("false", "")}
	failures, err := runner.TryHop(t.Context(), 0, records)
	if err != nil || failures[0] == nil || failures[1] != nil || describe(records[0].Result) != "[split]" {
		t.Fatalf("got %v, %v, %s", failures, err, describe(records[0].Result))
	}
	records[0].Event.Tags = nil
	failures, err = runner.TryHop(t.Context(), 0, records[:1])
	if got, want := describe(records[0].Result), describe(records[1].Result); err != nil || failures[0] != nil || got != want {
		t.Errorf("got %s, %v, %v; want %s", got, failures, err, want)
	}
}

func TestTimings(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		rec := newRecord("fine", "judge=hang")
		time.Sleep(1500 * time.Microsecond)
		run(t, open(t, chain), rec)
		if got := fmt.Sprint(rec.Result.Stages); got != "[{split usual0 1.5 0} {judge usual0 0 30000}]" {
			t.Error(got)
		}
	})
}

func TestHopsOverABusEqualOneRun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		source := "stages:\n"
		for i, name := range []string{"split", "judge", "mend", "again"} {
			source += fmt.Sprintf("- {stage: %s, when: %t, fuse: %t}\n", name,
				rapid.IntRange(0, 4).Draw(rt, "when") != 4, i > 0 && rapid.Bool().Draw(rt, "fuse"))
		}
		runner := open(t, source)
		response := rapid.SampledFrom([]string{"false", "quite fine"}).Draw(rt, "response")
		fault := rapid.SampledFrom([]string{"", "split=error", "judge=panic", "mend=error", "again=error"}).Draw(rt, "fault")
		whole, hopped := newRecord(response, fault), newRecord(response, fault)
		run(t, runner, whole)
		for hop := 0; hop < len(runner.Hops); hop = runner.Next(hop, hopped) {
			message, err := json.Marshal(hopped)
			hopped = new(record.Record)
			if err := errors.Join(err, json.Unmarshal(message, hopped), runner.RunHop(t.Context(), hop, []*record.Record{hopped})); err != nil {
				rt.Fatal(err)
			}
		}
		got, want := hopped.Result, whole.Result
		if describe(got) != describe(want) || got.Verdict == "" || got.Corrected == nil || got.Revision != runner.Revision {
			rt.Fatalf("got %s, want %s", describe(got), describe(want))
		}
	})
}
