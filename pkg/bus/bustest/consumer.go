package bustest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"plumbline/pkg/bus"
)

// consume runs a worker on the responses topic. Calling stop ends its context; wait also awaits its return.
func consume(t *testing.T, consumer bus.Consumer) (stop, wait func()) {
	t.Helper()
	return consumeGroup(t, bus.GroupWorker, consumer)
}

func consumeGroup(t *testing.T, group string, consumer bus.Consumer) (stop, wait func()) {
	t.Helper()
	consumer.Topic, consumer.Group = consumer.Bus.Topics().Responses(), group
	consumer.Log = slog.New(slog.DiscardHandler)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := consumer.Run(ctx); err != nil {
			t.Error(err)
		}
	})
	wait = func() {
		stop()
		running.Wait()
	}
	t.Cleanup(wait)
	return stop, wait
}

// forward copies deliveries to the results topic.
func forward(b bus.Bus) bus.Handler {
	return func(_ context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		output := make([]bus.Message, len(batch))
		for i, delivery := range batch {
			output[i] = bus.Message{Topic: b.Topics().Results(), Data: delivery.Data}
		}
		return output, nil
	}
}

// forwarded returns all that the results topic holds.
func forwarded(t *testing.T, b bus.Bus) []string {
	t.Helper()
	n, err := b.Lag(t.Context(), b.Topics().Results(), bus.GroupSink)
	must(t, err)
	return texts(take(t, join(t, b, b.Topics().Results(), bus.GroupSink), int(n)))
}

func consumerRetriesThenPublishes(t *testing.T, broker Broker) {
	b, sent, calls := connect(t, broker), numbered(20), 0
	submit(t, b, sent...)
	consume(t, bus.Consumer{Bus: b, MaxBatch: 5, Handle: func(ctx context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		output, _ := forward(b)(ctx, batch)
		if calls++; calls%2 == 1 {
			return output, errors.New("not now")
		}
		return output, nil
	}})
	awaitLag(t, b, bus.GroupWorker, 0)
	sameTexts(t, forwarded(t, b), sent)
}

func consumerDrainsWhenStopped(t *testing.T, broker Broker) {
	b, started, stopped := connect(t, broker), make(chan struct{}), make(chan struct{})
	submit(t, b, "in flight", "backlog")
	stop, wait := consume(t, bus.Consumer{Bus: b, MaxBatch: 1, Grace: patience, Handle: func(ctx context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		close(started)
		<-stopped
		return forward(b)(ctx, batch)
	}})
	<-started
	stop()
	close(stopped)
	wait()
	awaitLag(t, b, bus.GroupWorker, 1)
	sameTexts(t, forwarded(t, b), []string{"in flight"})
}

func consumerLeavesWorkAfterGrace(t *testing.T, broker Broker) {
	b, started := connect(t, broker), make(chan struct{})
	submit(t, b, "endless")
	_, wait := consume(t, bus.Consumer{Bus: b, Grace: time.Millisecond, Handle: func(ctx context.Context, _ []bus.Delivery) ([]bus.Message, error) {
		close(started)
		<-ctx.Done()
		return nil, ctx.Err()
	}})
	<-started
	wait()
	sameTexts(t, texts(take(t, joinWorkers(t, b), 1)), []string{"endless"})
}

// The last message never ends, so those in its batch get through only if the batch is broken up.
func consumerBreaksUpASlowBatch(t *testing.T, broker Broker) {
	b, sent := connect(t, broker), numbered(20)
	submit(t, b, append(slices.Clone(sent), "endless")...)
	consume(t, bus.Consumer{Bus: b, Target: 20 * time.Millisecond, Grace: time.Millisecond, Handle: func(ctx context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		if slices.Contains(texts(batch), "endless") {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return forward(b)(ctx, batch)
	}})
	awaitLag(t, b, bus.GroupWorker, 1)
	sameTexts(t, forwarded(t, b), sent)
}

func consumerKeepsUnpublishedInputs(t *testing.T, broker Broker) {
	b, handled := connect(t, broker), make(chan struct{})
	submit(t, b, "kept")
	_, wait := consume(t, bus.Consumer{Bus: b, Grace: 100 * time.Millisecond, Handle: func(context.Context, []bus.Delivery) ([]bus.Message, error) {
		close(handled)
		return []bus.Message{{Topic: b.Topics().Results(), Data: make([]byte, b.MaxMessage()+1)}}, nil
	}})
	<-handled
	wait()
	sameTexts(t, texts(take(t, joinWorkers(t, b), 1)), []string{"kept"})
}
