package pipeline

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"plumbline/pkg/record"
)

// sideBySide is how many records of a batch Each works on at once. A server's or a model's own limit is usually lower.
const sideBySide = 64

// Each is a Stage for work that waits on a server or a model. It runs the records of a batch side by side,
// and each fails alone: the others are not run again.
func Each(work func(context.Context, *record.Record) error) Stage {
	return StageFunc(func(ctx context.Context, records []*record.Record) error {
		failures := make(recordFailures, len(records))
		one := StageFunc(func(ctx context.Context, records []*record.Record) error { return work(ctx, records[0]) })
		var group errgroup.Group
		group.SetLimit(sideBySide)
		for i := range records {
			group.Go(func() error {
				failures[i] = guarded(ctx, one, records[i:i+1])
				return failures[i]
			})
		}
		if group.Wait() == nil {
			return nil
		}
		return failures
	})
}

// recordFailures has an error, or nil, for each record of a batch.
type recordFailures []error

func (f recordFailures) Error() string { return f.Unwrap().Error() }
func (f recordFailures) Unwrap() error { return errors.Join(f...) }

// keepTokens carries what a failed attempt spent over to the record that it was a copy of.
func keepTokens(rec, attempt *record.Record) {
	for _, name := range []string{record.InputTokens, record.OutputTokens} {
		if spent := attempt.Result.Metrics[name]; spent > rec.Result.Metrics[name] {
			rec.Result.AddMetric(name, spent-rec.Result.Metrics[name])
		}
	}
}
