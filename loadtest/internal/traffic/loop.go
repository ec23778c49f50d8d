package traffic

import (
	"context"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"plumbline/internal/pause"
)

// Schedule says when each of a run's events is due.
type Schedule struct {
	Start time.Time
	// Rate is in events a second, and must be above 0.
	Rate  float64
	Count int
}

// Due is when the nth event should be sent. Latency counts from then, so that a stall is charged
// to every event that it held up.
func (s Schedule) Due(n int) time.Time {
	return s.Start.Add(time.Duration(float64(n) / s.Rate * float64(time.Second)))
}

const (
	// mostAtOnce bounds the sends in flight, and so the connections that a stalled system ties up.
	mostAtOnce = 256
	// mostInBatch bounds a send that catches up on late events.
	mostInBatch = 100
)

// Run calls send with the events [from, to) as they fall due, without waiting for earlier sends to return.
// Events that are due together share a call. It returns when all sends have, or at the first error.
func (s Schedule) Run(ctx context.Context, send func(ctx context.Context, from, to int) error) error {
	sends, running := errgroup.WithContext(ctx)
	sends.SetLimit(mostAtOnce)
	for next := 0; next < s.Count && pause.For(running, time.Until(s.Due(next))) == nil; {
		from, to := next, next+1
		for now := time.Now(); to < min(s.Count, from+mostInBatch) && !s.Due(to).After(now); {
			to++
		}
		sends.Go(func() error { return send(running, from, to) })
		next = to
	}
	if err := sends.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Percentile returns the least of the durations that the given percentage of them do not exceed.
// There must be at least one.
func Percentile(durations []time.Duration, percent float64) time.Duration {
	rank := int(math.Ceil(percent * float64(len(durations)) / 100))
	return slices.Sorted(slices.Values(durations))[max(rank, 1)-1]
}
