package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"plumbline/loadtest/internal/traffic"
	"plumbline/pkg/bus"
)

// observerGroup reads the results topic as a user's subscriber would.
const observerGroup = "loadtest"

// timeline holds how long after it was due each event reached each point.
type timeline struct {
	traffic.Schedule
	accepted, announced, stored []time.Duration

	numbers map[string]int
	mu      sync.Mutex
	// arrivals lists the events in the order of the results topic.
	arrivals []int
}

// pace sends the load in an open loop, and measures its latency.
func (r *rig) pace(ctx context.Context, pipeline string, warmUp, load []line, column column) error {
	if _, err := r.start(ctx, pipeline); err != nil {
		return err
	}
	t := &timeline{numbers: map[string]int{}}
	t.accepted, t.announced, t.stored = make([]time.Duration, len(load)), make([]time.Duration, len(load)), make([]time.Duration, len(load))
	for n, l := range load {
		t.numbers[l.id] = n
	}
	if err := r.link.Declare(ctx, r.topics.Results(), observerGroup); err != nil {
		return err
	}
	// The observer joins before the warm-up, because joining a Kafka group takes seconds.
	stop := consume(ctx, r.link, r.topics.Results(), observerGroup, t.observe)
	_, err := r.push(ctx, warmUp, len(warmUp))
	if err == nil {
		err = awaitEmpty(ctx, r.link, r.topics.Results(), observerGroup)
	}
	if err == nil {
		err = r.follow(ctx, t, load)
	}
	if err := errors.Join(err, stop()); err != nil {
		return err
	}
	for _, point := range []struct {
		name  string
		times []time.Duration
	}{{"accepted", t.accepted}, {"on the results topic", t.announced}, {"stored", t.stored}} {
		ms := func(percent float64) float64 { return 1000 * traffic.Percentile(point.times, percent).Seconds() }
		column.set(latencies, fmt.Sprintf("%s at %g a second, p50 / p95 / p99", point.name, r.rate), "%.1f / %.1f / %.1f ms", ms(50), ms(95), ms(99))
	}
	_, err = r.awaitStored(ctx, len(warmUp)+len(load))
	return err
}

// follow sends the load, and returns when all of it is stored.
func (r *rig) follow(ctx context.Context, t *timeline, load []line) error {
	t.mu.Lock()
	t.Schedule = traffic.Schedule{Start: time.Now(), Rate: r.rate, Count: len(load)}
	t.mu.Unlock()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		return t.Run(ctx, func(ctx context.Context, from, to int) error {
			err := traffic.Post(ctx, r.gateway.HTTP, body(load[from:to]))
			for n := from; n < to; n++ {
				t.accepted[n] = time.Since(t.Due(n))
			}
			return err
		})
	})
	group.Go(func() error {
		// The sink takes results in their order on the topic, so its lag tells which are stored, without a query.
		done := 0
		return poll(ctx, 20*time.Millisecond, func() (bool, error) {
			t.mu.Lock()
			arrivals := t.arrivals
			t.mu.Unlock()
			lag, err := r.link.Lag(ctx, r.topics.Results(), bus.GroupSink)
			for ; err == nil && done < len(arrivals)-int(lag); done++ {
				t.stored[arrivals[done]] = time.Since(t.Due(arrivals[done]))
			}
			return done == len(load), err
		})
	})
	return group.Wait()
}

func (t *timeline) observe(batch []bus.Delivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, delivery := range batch {
		_, id := delivery.Identity()
		if n, awaited := t.numbers[id]; awaited {
			delete(t.numbers, id)
			t.announced[n], t.arrivals = time.Since(t.Due(n)), append(t.arrivals, n)
		}
	}
}
