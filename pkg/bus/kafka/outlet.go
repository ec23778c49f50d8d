package kafka

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/naming"
)

const (
	// A topic's backlog is measured in the background this often while it is published to.
	measureEvery = time.Second
	// A topic that seems full is measured before a refusal, unless that was done this recently.
	measureWhenFull = 100 * time.Millisecond
)

// outlet is what a publisher knows of a topic. Kafka takes messages until its disk is full, so the
// publisher itself stops at a bound on the lag.
type outlet struct {
	// limit is the longest batch, or 0 if it has to be asked for.
	limit atomic.Int64

	mu sync.Mutex
	// backlog is the largest lag at the last measurement, and all that was admitted since.
	backlog  int64
	measured time.Time
	// measuring is closed when the measurement in progress ends. It is nil if there is none.
	measuring chan struct{}
}

func (b *Bus) outlet(topic string) *outlet {
	found, _ := b.outlets.LoadOrStore(topic, &outlet{})
	return found.(*outlet)
}

// admit returns bus.ErrFull once the backlog has reached its bound. Other publishers are seen with
// a delay, so the bound can be passed by what they send in a second.
func (b *Bus) admit(ctx context.Context, topic string, messages int64) error {
	bound := b.options.TopicBacklog
	if topic == b.options.Topics.Responses() {
		bound = b.options.InputBacklog
	}
	o := b.outlet(topic)
	o.mu.Lock()
	doubtful := o.measured.IsZero() || o.backlog >= bound && time.Since(o.measured) > measureWhenFull
	if o.measuring == nil && (doubtful || time.Since(o.measured) > measureEvery) {
		o.measuring = make(chan struct{})
		go b.measure(topic, o, o.backlog)
	}
	measuring := o.measuring
	o.mu.Unlock()
	if doubtful {
		select {
		case <-measuring:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.backlog >= bound {
		return fmt.Errorf("%w: %d messages wait, and the bound is %d", bus.ErrFull, o.backlog, bound)
	}
	o.backlog += messages
	return nil
}

// measure replaces the part of the backlog that was counted before it began. If the broker does
// not answer, the count stands, and grows until the topic seems full.
func (b *Bus) measure(topic string, o *outlet, before int64) {
	var worst int64
	for _, group := range naming.Groups(b.options.Topics, topic) {
		lag, err := b.Lag(b.life, topic, group)
		if err != nil {
			lag = before
		}
		worst = max(worst, lag)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.backlog, o.measured = o.backlog-before+worst, time.Now()
	close(o.measuring)
	o.measuring = nil
}
