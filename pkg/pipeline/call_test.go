package pipeline_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

func TestAStageThatIgnoresItsTimeLimitIsLeftBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release := make(chan struct{})
		deaf := kind("deaf", nil, pipeline.Verdict, func(rec *record.Record) {
			if rec.Event.Response == "stuck" {
				<-release
			}
			rec.Result.Verdict = record.Supported
		})
		p, err := pipeline.Parse("p.yaml", []byte("stages: [{stage: deaf, timeout: 30s}]"), []pipeline.Kind{deaf})
		if err != nil {
			t.Fatal(err)
		}
		runner, err := p.Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		stuck, sound := newRecord("stuck", ""), newRecord("fine", "")
		run(t, runner, stuck, sound)
		// The batch was left behind 31 s before the record alone was.
		if got := runner.Overdue(); got != 31*time.Second {
			t.Errorf("overdue by %s", got)
		}
		close(release)
		synctest.Wait()
		if !strings.Contains(stuck.Result.Reason, "timeout of 30s") || sound.Result.Verdict != record.Supported || runner.Overdue() != 0 {
			t.Errorf("got %q and %q, overdue by %s", describe(stuck.Result), describe(sound.Result), runner.Overdue())
		}
	})
}
