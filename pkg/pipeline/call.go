package pipeline

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"plumbline/pkg/record"
)

// patience is how long a stage has to return once its context has ended.
const patience = time.Second

// call runs a stage once. A stage that returns after its time is up may have left work undone, so that
// counts as a failure whatever it returns. One that does not return is left behind, and keeps its records.
func (r *Runner) call(ctx context.Context, s *step, batch []*task) (returned bool, err error) {
	allowed, late := r.allowance(s, batch)
	if allowed <= 0 {
		return true, late
	}
	ctx, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	records := make([]*record.Record, len(batch))
	for i, t := range batch {
		records[i] = t.work
	}
	var outcome error
	stage, done := r.stages[s], make(chan struct{})
	go func() {
		defer close(done)
		outcome = guarded(ctx, stage, records)
	}()
	if returned = await(ctx, done); !returned {
		r.stragglers.follow(s, done)
	} else if ctx.Err() == nil {
		return true, outcome
	}
	return returned, late
}

// await reports whether done is closed in time.
func await(ctx context.Context, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-ctx.Done():
	}
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

func guarded(ctx context.Context, stage Stage, records []*record.Record) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.DebugContext(ctx, "a stage panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return stage.Process(ctx, records)
}

// Overdue is how long the oldest call that ignored its time limit has gone on since it was left behind.
// It is 0 if there is none. Only the end of the process stops such a call.
func (r *Runner) Overdue() time.Duration { return r.stragglers.overdue(nil) }

// stragglers are the calls that were left behind and still run.
type stragglers struct {
	mu    sync.Mutex
	calls map[<-chan struct{}]straggler
}

type straggler struct {
	step  *step
	since time.Time
}

func (l *stragglers) follow(s *step, done <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.calls == nil {
		l.calls = map[<-chan struct{}]straggler{}
	}
	l.calls[done] = straggler{s, time.Now()}
	go func() {
		<-done
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.calls, done)
	}()
}

// overdue is above 0 if a call of the step still runs. A nil step stands for any.
func (l *stragglers) overdue(s *step) (longest time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, call := range l.calls {
		if s == nil || call.step == s {
			longest = max(longest, time.Since(call.since), 1)
		}
	}
	return longest
}
