package sink_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"plumbline/internal/testenv"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
	"plumbline/pkg/record"
)

func (r *rig) publishResults(from, to int) {
	var results []bus.Message
	for i := from; i < to; i++ {
		results = append(results, r.result(fmt.Sprintf("%04d", i)))
	}
	r.must(r.bus.Publish(r.Context(), results...))
}

func (r *rig) waiting(shadow string) int64 {
	lag, err := r.bus.Lag(r.Context(), r.bus.Topics().Copies(shadow), bus.GroupShadow)
	r.must(err)
	return lag
}

func (r *rig) awaitRows(query, want string) {
	r.Helper()
	testenv.Eventually(r, query+" to give "+want, func() bool {
		var rows strings.Builder
		r.must(r.store.Query(r.Context(), &rows, query, "TSV"))
		return strings.TrimSpace(rows.String()) == want
	})
}

func TestEachShadowGetsItsSampleAndShedsItsOldest(t *testing.T) {
	r := newRig(t)
	for _, shadow := range []bus.Shadow{
		{Name: "bounded", Rate: 1, Backlog: 100, Seen: time.Now()},
		{Name: "sampled", Rate: 0.25, Backlog: 1000, Seen: time.Now()},
		{Name: "absent", Rate: 1, Backlog: 1000, Seen: time.Now().Add(-bus.ShadowAbsence)},
	} {
		r.must(r.bus.PutShadow(t.Context(), shadow))
	}
	r.start().publishResults(0, 400)
	r.settle([4]uint64{400, 400, 0, 0})
	r.awaitRows("SELECT role, pipeline, tenant, reason, count(), max(id), min(time) > now() - 3600 FROM skipped GROUP BY ALL",
		"shadow\tbounded\tacme\tshed\t300\t0299\t1")
	if sampled, absent := r.waiting("sampled"), r.waiting("absent"); sampled < 70 || sampled > 130 || absent != 0 {
		t.Errorf("of 400, the sampled shadow got %d and the absent one %d", sampled, absent)
	}
	r.settle([4]uint64{400, 400, 0, 0})
}

func TestCopiesThatTheLiveBacklogWouldPushOutAreShedUnsent(t *testing.T) {
	r := newRig(t)
	counting := &countingBus{Bus: r.bus}
	r.bus = counting
	r.must(r.bus.PutShadow(t.Context(), bus.Shadow{Name: "full", Rate: 1, Backlog: 50, Seen: time.Now()}))
	var waiting []bus.Message // No worker runs, so these stay ahead.
	for i := 100; i < 400; i++ {
		waiting = append(waiting, r.event(fmt.Sprintf("%04d", i)))
	}
	r.must(r.bus.Publish(t.Context(), waiting...))
	r.start().publishResults(0, 100)
	testenv.Eventually(t, "two looks at the live backlog", func() bool { return counting.looks.Load() >= 2 })
	r.publishResults(100, 400)
	r.settle([4]uint64{400, 400, 0, 0})
	r.awaitRows("SELECT count() FROM skipped WHERE role = 'shadow' AND pipeline = 'full' AND reason = 'shed'", "350")
	if sent, kept := counting.copies.Load(), r.waiting("full"); sent > 150 || kept > 100 {
		t.Errorf("of 400 copies, %d were sent and %d wait", sent, kept)
	}
}

// countingBus counts the copies for the shadow "full", and the questions about the worker's lag.
type countingBus struct {
	bus.Bus
	copies, looks atomic.Int32
}

func (b *countingBus) Publish(ctx context.Context, messages ...bus.Message) error {
	if len(messages) > 0 && messages[0].Topic == b.Topics().Copies("full") {
		b.copies.Add(int32(len(messages)))
	}
	return b.Bus.Publish(ctx, messages...)
}

func (b *countingBus) Lag(ctx context.Context, topic, group string) (int64, error) {
	if group == bus.GroupWorker {
		b.looks.Add(1)
	}
	return b.Bus.Lag(ctx, topic, group)
}

func TestAFullOrRemovedShadowLosesNoCount(t *testing.T) {
	r := newRigOn(t, jetstream.Options{TopicBytes: 100_000})
	shadow := bus.Shadow{Name: "full", Rate: 1, Backlog: 10_000, Seen: time.Now()}
	r.must(r.bus.PutShadow(t.Context(), shadow))
	r.start()
	for i := 0; i < 600; i += 100 {
		r.publishResults(i, i+100)
		r.settle([4]uint64{uint64(i + 100), uint64(i + 100), 0, 0})
	}
	shadow.Removed = time.Now().Add(-time.Hour)
	r.must(r.bus.PutShadow(t.Context(), shadow))
	testenv.Eventually(t, "the shadow's removal", func() bool {
		shadows, err := r.bus.Shadows(t.Context())
		return err == nil && len(shadows) == 0
	})
	r.awaitRows("SELECT count() FROM skipped WHERE role = 'shadow'", "600")
}

// deafBus never answers for a shadow's topic.
type deafBus struct {
	bus.Bus
	tries atomic.Int32
}

func (b *deafBus) Publish(ctx context.Context, messages ...bus.Message) error {
	if len(messages) == 0 || messages[0].Topic != b.Topics().Copies("deaf") {
		return b.Bus.Publish(ctx, messages...)
	}
	b.tries.Add(1)
	<-ctx.Done()
	return &bus.PublishError{Unconfirmed: messages, Err: ctx.Err()}
}

func TestATopicThatDoesNotAnswerIsWaitedForOnce(t *testing.T) {
	r := newRig(t)
	deaf := &deafBus{Bus: r.bus}
	r.bus = deaf
	r.must(r.bus.PutShadow(t.Context(), bus.Shadow{Name: "deaf", Rate: 1, Backlog: 10, Seen: time.Now()}))
	r.start()
	for i := range 2 {
		r.publishResults(i, i+1)
		r.settle([4]uint64{uint64(i + 1), uint64(i + 1), 0, 0})
	}
	r.awaitRows("SELECT count() FROM skipped WHERE role = 'shadow'", "2")
	if tries := deaf.tries.Load(); tries != 1 {
		t.Errorf("it was tried %d times", tries)
	}
}

func TestWhatAShadowGivesIsNeverLiveNorCopied(t *testing.T) {
	r := newRig(t)
	topics := r.bus.Topics()
	r.must(r.bus.PutShadow(t.Context(), bus.Shadow{Name: "new", Rate: 1, Backlog: 10, Seen: time.Now()}))
	rec := record.New(record.Event{ID: "a", Response: "Yes."}, time.Now())
	rec.Result.Verdict, rec.Result.Role, rec.Result.Pipeline = record.Supported, record.RoleShadow, "new"
	result := r.message(topics.Result(rec))
	r.must(r.bus.Publish(t.Context(), result, bus.Message{Topic: topics.Results(), Data: result.Data},
		r.message(topics.DeadLetter(record.DeadLetter{ID: "b", Role: record.RoleShadow, Pipeline: "new", Reason: "it killed its worker"})),
		bus.Message{Topic: topics.Shadowed(), Data: []byte("junk")}))
	r.start().settle([4]uint64{})
	r.awaitRows("SELECT role, pipeline FROM all_results", "shadow\tnew")
	r.awaitRows("SELECT role, count() FROM dead_letters GROUP BY ALL", "shadow\t2")
	if result.Topic != topics.Shadowed() || r.waiting("new") != 0 {
		t.Errorf("the result went to %s, and %d copies wait", result.Topic, r.waiting("new"))
	}
}
