package monitor

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"plumbline/pkg/bus"
	"plumbline/services/internal/backlog"
)

// stallAfter is how long a queue may stand still before that is reported.
const stallAfter = time.Minute

// progress tells which of the queues that this process consumes stand still, and which of those are stuck.
//
// A queue stands still while work waits, this process finishes none, and the oldest message stays the
// same, which rules out that another replica is working it off. It is stuck once that has lasted for its
// Patience with no cause outside: the bus and the store answer, and no later queue is backed up. A
// process that has never finished a message of the queue is not stuck, so no cause leads to a second restart.
type progress struct {
	mu       sync.Mutex
	consumed map[queueKey]*consumed
	standing []stall
}

type queueKey struct{ topic, group string }

type consumed struct {
	// acks counts the batches that this process has finished, and seen is its value at the last sample.
	acks, seen int64
	standstill backlog.Standstill
	// excused is when the queue last had a cause to stand still.
	excused time.Time
}

// stall is a queue that stands still.
type stall struct {
	sample
	since time.Duration
	stuck bool
}

func (s stall) String() string {
	state := "has finished nothing"
	if s.stuck {
		state = "is stuck: it has finished nothing"
	}
	return fmt.Sprintf("%s %s for %s, with %d waiting on %s", s.consumer(), state, s.since.Round(time.Second), s.Lag, s.Topic)
}

func (p *progress) join(key queueKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.consumed == nil {
		p.consumed = map[queueKey]*consumed{}
	}
	if p.consumed[key] == nil {
		p.consumed[key] = new(consumed)
	}
}

func (p *progress) ack(key queueKey) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.consumed[key].acks++
}

func (p *progress) observe(samples []sample, storeAway bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.standing, samples = nil, slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return s.Aside })
	for i, s := range samples {
		c := p.consumed[queueKey{s.Topic, s.Group}]
		if c == nil {
			continue
		}
		if c.acks != c.seen {
			c.seen, c.standstill = c.acks, backlog.Standstill{}
		}
		if storeAway || slices.ContainsFunc(samples[i+1:], func(later sample) bool { return later.Age >= stallAfter }) {
			c.excused = s.Time
		}
		if since := c.standstill.Observe(s.Reading); since >= stallAfter {
			p.standing = append(p.standing, stall{s, since, c.acks > 0 && min(since, s.Time.Sub(c.excused)) > s.Patience})
		}
	}
}

func (p *progress) stalls() []stall {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.standing
}

// Watch returns the bus that the process's consumers must use, so that their progress is seen.
func (m *Monitor) Watch(b bus.Bus) bus.Bus { return watchedBus{b, &m.progress} }

type watchedBus struct {
	bus.Bus
	progress *progress
}

func (b watchedBus) Subscribe(ctx context.Context, topic, group string) (bus.Subscription, error) {
	b.progress.join(queueKey{topic, group})
	subscription, err := b.Bus.Subscribe(ctx, topic, group)
	if err != nil {
		return nil, err
	}
	return watchedSubscription{subscription, b.progress, queueKey{topic, group}}, nil
}

type watchedSubscription struct {
	bus.Subscription
	progress *progress
	key      queueKey
}

func (s watchedSubscription) Ack(ctx context.Context, deliveries []bus.Delivery) error {
	err := s.Subscription.Ack(ctx, deliveries)
	if err == nil {
		s.progress.ack(s.key)
	}
	return err
}
