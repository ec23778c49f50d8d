package bus

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"plumbline/internal/pause"
)

// Handler does the work on a batch and returns what must be published before the batch is
// acknowledged. An error means "not now": the same deliveries are handed to it again after a
// pause, without end, so a message that can never succeed must be turned into a dead letter.
type Handler func(ctx context.Context, batch []Delivery) ([]Message, error)

// Consumer is one member of a group. It is the only code that acknowledges messages, and it does
// so only after the handler has succeeded and its output is stored.
type Consumer struct {
	Bus          Bus
	Topic, Group string
	Handle       Handler

	// MaxBatch is the most deliveries in a batch. The default is 256.
	MaxBatch int
	// Target, if set, sizes batches so that handling one takes about this long. A batch of several
	// that takes far longer is cancelled and handled again one delivery at a time.
	Target time.Duration
	// Interval, if set, is the least time from one batch to the next while the consumer keeps up,
	// so that messages gather. The first message after a quiet spell is handled at once.
	Interval time.Duration
	// Wait, if set, is called before each fetch, and returns when the consumer may take more or its context has ended.
	Wait func(context.Context)
	// Grace is how long work in flight may go on after Run's context has ended. The default is 5 s.
	Grace time.Duration
	// Log hears of failures that are being retried. The default is slog.Default.
	Log *slog.Logger
}

// Run consumes until ctx ends, finishes the work in flight and returns nil. Work that outlasts
// Grace stays on the bus. Run fails only if it cannot join the group.
func (c Consumer) Run(ctx context.Context) error {
	c.applyDefaults()
	subscription, err := c.Bus.Subscribe(ctx, c.Topic, c.Group)
	if err != nil {
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being stopped is not a failure.
		}
		return fmt.Errorf("join group %s of %s: %w", c.Group, c.Topic, err)
	}
	work, cancel := withGrace(ctx, c.Grace)
	defer cancel()

	m := member{Consumer: c, subscription: subscription, size: newBatchSize(c.MaxBatch, c.Target)}
	for ctx.Err() == nil {
		m.turn(ctx, work)
	}
	if err := subscription.Close(); err != nil {
		c.Log.Warn("could not hand back unfinished messages; they return when their lease ends", "error", err)
	}
	return nil
}

func (c *Consumer) applyDefaults() {
	if c.MaxBatch <= 0 {
		c.MaxBatch = 256
	}
	if c.Grace <= 0 {
		c.Grace = 5 * time.Second
	}
	if c.Log == nil {
		c.Log = slog.Default()
	}
	c.Log = c.Log.With("topic", c.Topic, "group", c.Group)
}

// ampleBytes is a batch that has nothing to gain from waiting, whatever its count.
const ampleBytes = 2 << 20

// member is a running Consumer.
type member struct {
	Consumer
	subscription Subscription
	size         batchSize
}

// turn fetches once and finishes what it fetched. When ctx ends, the batch in flight goes on while
// work lasts, and no other is begun.
func (m *member) turn(ctx, work context.Context) {
	if m.Wait != nil {
		m.Wait(ctx)
	}
	var held []Delivery
	if m.retry(ctx, "fetch", func() (err error) {
		held, err = m.subscription.Fetch(ctx, m.size.current)
		return err
	}) != nil {
		return
	}
	next, bytes := time.Now().Add(m.Interval), 0
	for _, delivery := range held {
		bytes += len(delivery.Data)
	}
	for len(held) > 0 {
		finished, err := m.finish(ctx, work, held)
		if err != nil || ctx.Err() != nil {
			return
		}
		held = held[finished:]
	}
	if m.Interval > 0 && bytes < ampleBytes && !m.behind(ctx) {
		_ = pause.For(ctx, time.Until(next))
	}
}

// behind reports whether a full batch is already waiting.
func (m *member) behind(ctx context.Context) bool {
	lag, err := m.Bus.Lag(ctx, m.Topic, m.Group)
	return err == nil && lag >= int64(m.MaxBatch)
}

// finish handles, publishes and acknowledges the first batch of held, and returns its length.
// It fails only when work ends, or when ctx has ended and a full topic leaves nothing to wait for.
func (m *member) finish(ctx, work context.Context, held []Delivery) (int, error) {
	var batch []Delivery
	var output []Message
	if err := m.retry(work, "handle", func() (err error) {
		batch, output, err = m.handle(work, held)
		return err
	}); err != nil {
		return 0, err
	}
	publishing, giveUp := context.WithCancel(work)
	defer giveUp()
	if err := m.retry(publishing, "publish", func() error {
		err := m.Bus.Publish(publishing, output...)
		if errors.Is(err, ErrFull) && ctx.Err() != nil {
			giveUp()
		}
		if partial, ok := errors.AsType[*PublishError](err); ok {
			output = partial.Unconfirmed
		}
		return err
	}); err != nil {
		return 0, err
	}
	return len(batch), m.retry(work, "acknowledge", func() error { return m.subscription.Ack(work, batch) })
}

// handle gives the handler as much of held as the batch size allows.
func (m *member) handle(ctx context.Context, held []Delivery) ([]Delivery, []Message, error) {
	batch := held[:min(len(held), m.size.current)]
	limited := ctx
	if m.Target > 0 && len(batch) > 1 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, overrun*m.Target)
		defer cancel()
	}
	start := time.Now()
	output, err := m.Handle(limited, batch)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		m.size.current = 1
		return m.handle(ctx, held)
	}
	if err == nil {
		m.size.observe(len(batch), time.Since(start))
	}
	return batch, output, err
}

// retry calls try until it succeeds or ctx ends.
func (m *member) retry(ctx context.Context, action string, try func() error) error {
	var logged time.Time
	for backoff := 50 * time.Millisecond; ctx.Err() == nil; backoff = min(2*backoff, time.Second) {
		err := try()
		if err == nil {
			return nil
		}
		// A full topic is how a slow stage holds back the one before it, so it is no fault.
		if ctx.Err() == nil && !errors.Is(err, ErrFull) && time.Since(logged) > 30*time.Second {
			m.Log.Warn("could not "+action+"; trying again", "error", err)
			logged = time.Now()
		}
		_ = pause.For(ctx, backoff)
	}
	return ctx.Err()
}

// withGrace returns a context that ends grace after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	work, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = pause.For(work, grace)
		cancel()
	})
	return work, func() {
		stop()
		cancel()
	}
}
