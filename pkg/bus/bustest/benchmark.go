package bustest

import (
	"bytes"
	"context"
	"strconv"
	"sync"
	"testing"

	"plumbline/pkg/bus"
)

// Benchmark measures one hop, from publishing a message of 2 kB to its delivery, with two members.
// "alone" sends one at a time and so gives the latency, and "batched" gives the cost of each in a flood.
func Benchmark(b *testing.B, link bus.Bus) {
	topic, data := link.Topics().Results(), bytes.Repeat([]byte("word "), 400)
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	arrived := make(chan int, 1<<16)
	for range 2 {
		consumer := bus.Consumer{Bus: link, Topic: topic, Group: bus.GroupSink, Handle: func(_ context.Context, batch []bus.Delivery) ([]bus.Message, error) {
			arrived <- len(batch)
			return nil, nil
		}}
		running.Go(func() { _ = consumer.Run(ctx) })
	}
	// send keeps at most four batches under way, or one lone message.
	send := func(b *testing.B, n, size int) {
		for sent, waiting := 0, 0; sent < n || waiting > 0; {
			if sent == n || waiting > 3*(size-1) {
				waiting -= <-arrived
				continue
			}
			messages := make([]bus.Message, min(size, n-sent))
			for i := range messages {
				messages[i] = bus.Message{Topic: topic, Key: strconv.Itoa(sent + i), Data: data}
			}
			if err := link.Publish(ctx, messages...); err != nil {
				b.Fatal(err)
			}
			sent, waiting = sent+len(messages), waiting+len(messages)
		}
	}
	send(b, 1000, 10)
	b.Run("alone", func(b *testing.B) { send(b, b.N, 1) })
	b.Run("batched", func(b *testing.B) { send(b, b.N, 256) })
}
