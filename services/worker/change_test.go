package worker_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
	"plumbline/pkg/record"
	"plumbline/services/worker"
)

const (
	// sameShape and otherShape are later revisions of threeHops.
	sameShape  = "name: three\nstages: [{stage: cut}, {stage: judge}, {stage: mend, when: 'response != \"\"'}]"
	otherShape = "name: three\nstages: [{stage: cut, name: split}, {stage: judge}, {stage: mend, when: 'response != \"\"'}]"
)

func only(hops ...string) worker.Settings { return worker.Settings{Hops: hops} }

func TestAWorkerOfSomeStagesLeavesTheRestWaiting(t *testing.T) {
	t.Parallel()
	r := newRig(t, t.TempDir(), jetstream.Options{})
	r.work(threeHops, only("cut", "mend"))
	r.send(numbered(20)...)
	r.awaitLag(r.Topics().Responses(), 0)
	r.awaitLag(r.Topics().Stage("three", "judge"), 20)

	r.work(threeHops, only("judge"))
	for id, rec := range r.results(20) {
		if stageNames(rec) != "cut judge mend" || rec.Result.Revision != revisionOf(threeHops) {
			t.Errorf("%s: got %+v", id, rec.Result)
		}
	}
}

// leaveAtJudge has threeHops take an event as far as its second topic.
func (r *rig) leaveAtJudge(id string) {
	stop := r.work(threeHops, only("cut"))
	r.send(id)
	r.awaitLag(r.Topics().Stage("three", "judge"), 1)
	r.awaitLag(r.Topics().Responses(), 0)
	stop()
}

func TestWorkOfAnEarlierPipelineIsFinishedOrStartedAgain(t *testing.T) {
	t.Parallel()
	const renamed = "name: other\nstages: [{stage: cut}, {stage: mend}]"
	for name, c := range map[string]struct {
		source           string
		workers          [][]string
		stages, revision string
		restarts         float64
	}{
		"every hop, another name":     {renamed, [][]string{nil}, "cut mend", revisionOf(renamed), 0},
		"every hop, another revision": {sameShape, [][]string{nil}, "cut judge mend", revisionOf(sameShape), 0},
		"single hops, another name":   {renamed, [][]string{{"cut"}, {"mend"}}, "cut mend", revisionOf(renamed), 1},
		"single hops, the same shape": {sameShape, [][]string{{"judge"}, {"mend"}}, "cut judge mend", revisionOf(threeHops) + "+" + revisionOf(sameShape), 0},
		"single hops, another shape":  {otherShape, [][]string{{"split"}, {"judge"}, {"mend"}}, "split judge mend", revisionOf(otherShape), 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, t.TempDir(), jetstream.Options{})
			r.leaveAtJudge("a")
			for _, hops := range c.workers {
				r.work(c.source, worker.Settings{Hops: hops, Abandoned: time.Millisecond})
			}
			rec := r.results(1)["a"]
			if stageNames(rec) != c.stages || rec.Result.Revision != c.revision || rec.Result.Metrics["restarts"] != c.restarts {
				t.Errorf("got %+v", rec.Result)
			}
			r.awaitLag(r.Topics().Stage("three", "judge"), 0)
		})
	}
}

func TestWorkersThatNeverAgreeEndTheEventAsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t, t.TempDir(), jetstream.Options{})
	r.work(threeHops, only("cut"))
	r.work(otherShape, only("judge", "mend"))
	r.send("a")
	result := r.results(1)["a"].Result
	if result.Verdict != record.Error || !strings.Contains(result.Reason, fmt.Sprint("started ", worker.SendBackLimit+1, " times")) {
		t.Errorf("got %s: %s", result.Verdict, result.Reason)
	}
}

func TestReplicasOfTwoRevisionsFinishEverythingAsOneOrTheOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, t.TempDir(), jetstream.Options{})
	r.work(threeHops, worker.Settings{})
	r.work(otherShape, worker.Settings{})
	r.send(numbered(100)...)
	stages := map[string]string{revisionOf(threeHops): "cut judge mend", revisionOf(otherShape): "split judge mend"}
	for id, rec := range r.results(100) {
		if stageNames(rec) != stages[rec.Result.Revision] {
			t.Errorf("%s: got %+v", id, rec.Result)
		}
	}
}

func TestOnlyAbandonedTopicsOfLivePipelinesAreTakenOver(t *testing.T) {
	t.Parallel()
	r := newRig(t, t.TempDir(), jetstream.Options{})
	r.leaveAtJudge("left")
	// These sort before the abandoned topic, so the worker has seen them when it takes that.
	spared := map[string]string{r.Topics().Stage("candidate", "judge"): "shadow", r.Topics().Stage("qa", "responses"): bus.GroupWorker}
	for topic, group := range spared {
		must(t, r.Declare(t.Context(), topic, group))
		r.publish(topic, "{}")
	}
	const other = "name: other\nstages: [{stage: judge}]"
	stop := r.work(other, worker.Settings{Abandoned: time.Hour})
	r.send("fresh")
	if got := r.results(1); len(got) != 1 || got["fresh"] == nil {
		t.Errorf("got %v before the topic had stood still for long", got)
	}
	stop()

	r.work(other, worker.Settings{Alone: true})
	r.results(1)
	r.awaitLag(r.Topics().Stage("three", "judge"), 0)
	for topic, group := range spared {
		if r.lag(topic, group) != 1 || r.lag(r.Topics().Dead(), bus.GroupSink) != 0 {
			t.Errorf("%s was taken over", topic)
		}
	}
}
