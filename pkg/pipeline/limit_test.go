package pipeline_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
)

const late = "stage failed: the check did not finish within its max_processing_time of 2s"

func TestRunningOutOfTimeIsNeverAPass(t *testing.T) {
	const source = "max_processing_time: 2s\nstages: [split, judge, mend, again]"
	for _, c := range []struct{ response, fault, want string }{
		{"truly", "judge=hang", `error "truly"/0 [split judge] the judge ` + late},
		{"false", "mend=hang", `hallucinated 0.9 "false"/0 [split judge mend] the mend ` + late},
		{"truly", "mend=hang", `error "truly"/0 [split judge mend] the mend ` + late + "the mend " + late},
	} {
		synctest.Test(t, func(t *testing.T) {
			rec, start := newRecord(c.response, c.fault), time.Now()
			run(t, open(t, source), rec)
			if got := describe(rec.Result); got != c.want || time.Since(start) != 2*time.Second {
				t.Errorf("%s after %s:\ngot  %s\nwant %s", c.fault, time.Since(start), got, c.want)
			}
		})
	}
}

// slow is a stage that takes 1.5 s for each record.
type slow struct{}

func (*slow) Describe() (pipeline.Description, error) {
	return pipeline.Description{Gives: []pipeline.Part{pipeline.Verdict}}, nil
}

func (s *slow) Open(context.Context) (pipeline.Stage, error) { return s, nil }

func (*slow) Process(ctx context.Context, records []*record.Record) error {
	for _, rec := range records {
		select {
		case <-time.After(1500 * time.Millisecond):
			rec.Result.Verdict = record.Supported
		case <-ctx.Done():
		}
	}
	return nil
}

func TestTheLimitCountsARecordsOwnTimeInAllStages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, err := pipeline.Parse("p.yaml", []byte("stages: [slow, slow]"), []pipeline.Kind{{Name: "slow", Defaults: func() pipeline.Settings { return new(slow) }}})
		if err != nil {
			t.Fatal(err)
		}
		runner, err := p.Within(2 * time.Second).Within(time.Hour).Open(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		records := []*record.Record{newRecord("a", ""), newRecord("b", "")}
		time.Sleep(time.Minute) // A wait on the bus does not count, and nor does the rest of the batch.
		for hop, want := range []record.Verdict{record.Supported, record.Error} {
			failures, err := runner.TryHop(t.Context(), hop, records)
			for i, rec := range records {
				if err != nil || failures[i] != nil || rec.Result.Verdict != want || want == record.Error && !strings.HasSuffix(rec.Result.Reason, late) {
					t.Errorf("hop %d: %s, %v %v", hop, describe(rec.Result), failures, err)
				}
			}
		}
	})
}
