package pipeline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"plumbline/pkg/record"
)

// Runner takes records through the opened stages of a pipeline. It is safe for concurrent use.
//
// In one process, call Run. Across a bus, the consumer of each hop calls TryHop while it still has
// retries and RunHop when it has none, then sends the record on to the hop that Next names.
//
// Every method that takes a context returns an error only when that context ended or the hop is not
// open. The records then hold no trace of the interrupted stage, and can be run again.
type Runner struct {
	*Pipeline

	stages     map[*step]Stage
	stragglers stragglers
}

// Open loads the stages of the named hops, or of all hops if none is named. It may download.
func (p *Pipeline) Open(ctx context.Context, hops ...string) (*Runner, error) {
	names := make([]string, len(p.Hops))
	for i, hop := range p.Hops {
		names[i] = hop.Name
	}
	for _, name := range hops {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("the pipeline %s has no consumer %q; %s", p.Name, name, suggest(name, names))
		}
	}
	r := &Runner{Pipeline: p, stages: map[*step]Stage{}}
	for _, s := range p.steps {
		if len(hops) > 0 && !slices.Contains(hops, names[s.hop]) {
			continue
		}
		stage, err := s.settings.Open(ctx)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("cannot start the %s stage: %w", s.name, err), r.Close())
		}
		r.stages[s] = stage
	}
	return r, nil
}

// Close closes each stage that is an io.Closer, unless a call of it is overdue. No run may be in progress.
func (r *Runner) Close() error {
	var errs []error
	for s, stage := range r.stages {
		if closer, ok := stage.(io.Closer); ok && r.stragglers.overdue(s) == 0 {
			errs = append(errs, closer.Close())
		}
	}
	clear(r.stages)
	return errors.Join(errs...)
}

// Run takes the records through every hop. A stage's failure is written into the result.
func (r *Runner) Run(ctx context.Context, records []*record.Record) error {
	for hop := range r.Hops {
		if err := r.RunHop(ctx, hop, records); err != nil {
			return err
		}
	}
	return nil
}

// RunHop takes the records through Hops[hop]. A stage's failure is final, and is written into the
// result. After the last hop the results are complete.
func (r *Runner) RunHop(ctx context.Context, hop int, records []*record.Record) error {
	_, err := r.runHop(ctx, hop, records, true)
	return err
}

// TryHop is RunHop for a caller that will try again. Where failures[i] is not nil, records[i] is as it
// was before the stage that failed, but for the tokens and time spent, and a further run goes on from that stage.
// To run out of max_processing_time is final here too.
func (r *Runner) TryHop(ctx context.Context, hop int, records []*record.Record) (failures []error, err error) {
	return r.runHop(ctx, hop, records, false)
}

// Next returns the first hop after the given one that has work to do on the record. If there is none,
// it completes the result and returns len(p.Hops). Sending a record through every hop gives the same
// result, only later.
func (p *Pipeline) Next(hop int, rec *record.Record) int {
	p.stamp(rec)
	for _, s := range p.steps {
		if s.hop <= hop {
			continue
		}
		if due, err := p.due(s, rec); due || err != nil {
			return s.hop
		}
	}
	p.finish(rec)
	return len(p.Hops)
}

func (p *Pipeline) stamp(rec *record.Record) {
	rec.Result.Pipeline, rec.Result.Revision = p.Name, p.Revision
}

// task is one record's way through a hop.
type task struct {
	rec *record.Record
	// work is the copy that the current stage was given, and err is that stage's failure.
	work *record.Record
	err  error
}

func (r *Runner) runHop(ctx context.Context, hop int, records []*record.Record, final bool) ([]error, error) {
	if hop < 0 || hop >= len(r.Hops) {
		return nil, fmt.Errorf("the pipeline %s has no hop %d", r.Name, hop)
	}
	tasks := make([]task, len(records))
	for i, rec := range records {
		r.stamp(rec)
		tasks[i].rec = rec
	}
	for i, s := range r.steps {
		if s.hop != hop {
			continue
		}
		for _, t := range tasks {
			if i >= len(r.leading) && t.err == nil {
				r.noteDetection(t.rec)
			}
		}
		if err := r.runStep(ctx, s, tasks, final); err != nil {
			return nil, err
		}
	}
	failures := make([]error, len(records))
	for i, t := range tasks {
		if failures[i] = t.err; t.err == nil && hop == len(r.Hops)-1 {
			r.finish(t.rec)
		}
	}
	return failures, nil
}

func (r *Runner) runStep(ctx context.Context, s *step, tasks []task, final bool) error {
	if r.stages[s] == nil {
		return fmt.Errorf("the %s stage is not open", s.name)
	}
	start := time.Now()
	var batch, touched []*task
	for i := range tasks {
		t := &tasks[i]
		if t.err != nil {
			continue
		}
		var due bool
		if due, t.err = r.due(s, t.rec); due {
			batch = append(batch, t)
		}
		if due || t.err != nil {
			touched = append(touched, t)
		}
	}
	r.process(ctx, s, batch)
	if err := ctx.Err(); err != nil {
		return err
	}
	end := time.Now()
	for _, t := range touched {
		if t.err == nil {
			t.rec.Result = t.work.Result
		} else if t.err = fmt.Errorf("the %s stage failed: %w", s.name, t.err); final || outOfTime(t.err) {
			s.fail(t.rec, t.err)
			t.err = nil
		}
		if t.err == nil {
			s.logRun(t.rec, start, end)
		}
	}
	return nil
}

// process gives the stage copies, so that a failure leaves nothing half done. If the batch fails,
// each record is tried alone.
func (r *Runner) process(ctx context.Context, s *step, batch []*task) {
	if len(batch) == 0 || ctx.Err() != nil {
		return
	}
	for _, t := range batch {
		t.work = new(*t.rec)
		t.work.Result = t.rec.Result.Clone()
	}
	start := time.Now()
	returned, err := r.call(ctx, s, batch)
	share := time.Since(start) / time.Duration(len(batch))
	alone, _ := errors.AsType[recordFailures](err)
	for i, t := range batch {
		if !returned {
			t.work = t.rec // The stage may still be writing to its copy.
		}
		if ctx.Err() == nil {
			keepTokens(t.rec, t.work)
		}
		switch {
		case err == nil, len(alone) == len(batch) && alone[i] == nil:
			t.err = s.verify(t.work)
		case len(alone) == len(batch):
			t.err = alone[i]
		case len(batch) == 1:
			t.err = err
		default:
			r.process(ctx, s, batch[i:i+1])
			continue
		}
		if ctx.Err() == nil {
			r.charge(s, t.rec, share)
		}
	}
}

// logRun adds the stage's timing. The run is that of the whole batch, as that is how long the record
// was held. A wait below zero can only come from the clocks of two machines.
func (s *step) logRun(rec *record.Record, start, end time.Time) {
	run := record.StageRun{Name: s.name, Version: s.Version, RunMS: milliseconds(end.Sub(start))}
	if !rec.Ready.IsZero() {
		run.WaitMS = milliseconds(max(start.Sub(rec.Ready), 0))
	}
	rec.Result.Stages = append(rec.Result.Stages, run)
	rec.Ready = end
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
