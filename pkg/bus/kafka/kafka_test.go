package kafka_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"plumbline/internal/testenv"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/bustest"
)

func TestConformance(t *testing.T) {
	bustest.Run(t, func(t *testing.T) bustest.Broker {
		r := newRig(t)
		return bustest.Broker{
			Lease:   r.options.Lease,
			Connect: func() bus.Bus { return r.open() },
			Restart: func() {
				r.broker.Kill()
				must(t, r.broker.Resume(t.Context()))
			},
			Foreign: func() (string, func(string)) {
				topic := r.foreignTopic()
				return topic, func(text string) { r.produce(topic, 0, text, kafkago.Header{Key: "Plumbline-Large"}) }
			},
		}
	})
}

func TestOnlyCommittedRecordsAreDelivered(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	topic, b := r.foreignTopic(), r.open()
	must(t, b.DeclareForeign(t.Context(), topic, "relay", bus.Newest))
	subscription := r.join(b, topic, "relay")
	if output, err := r.broker.Java(t.Context(), "testdata/Transactions.java", r.broker.Address, topic).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for i, got := range r.finish(subscription, 4) {
		if want := "kept " + string(rune('1'+i)); string(got.Data) != want {
			t.Errorf("got %.20q, want %q", got.Data, want)
		}
	}
	r.awaitDrained(b, topic, "relay")
}

func TestMembersComeAndGoWithoutRepeats(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Partitions, r.options.Lease = 6, 20*time.Second
	var mu sync.Mutex
	seen := map[string]int{}
	start := func() (handled *atomic.Int64, stop func()) {
		b, handled := r.open(), new(atomic.Int64)
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		for range 3 {
			consumer := bus.Consumer{Bus: b, Topic: r.input, Group: bus.GroupWorker, MaxBatch: 5, Grace: time.Minute}
			consumer.Handle = func(_ context.Context, batch []bus.Delivery) ([]bus.Message, error) {
				time.Sleep(20 * time.Millisecond) // Work is in flight during each rebalance.
				mu.Lock()
				defer mu.Unlock()
				for _, delivery := range batch {
					seen[string(delivery.Data)]++
				}
				handled.Add(1)
				return nil, nil
			}
			running.Go(func() { _ = consumer.Run(ctx) })
		}
		stop = func() {
			cancel()
			running.Wait()
		}
		t.Cleanup(stop)
		return handled, stop
	}
	publisher, sent := r.open(), 0
	awaitWork := func(handled *atomic.Int64) {
		before := handled.Load()
		testenv.Eventually(t, "work for a member", func() bool {
			must(t, publisher.Publish(t.Context(), r.numbered(sent, 30)...))
			sent += 30
			return handled.Load() > before+3
		})
	}
	first, stopFirst := start()
	awaitWork(first)
	second, stopSecond := start()
	awaitWork(second)
	third, _ := start()
	awaitWork(third)
	stopFirst()
	awaitWork(second)
	stopSecond()
	awaitWork(third)
	r.awaitDrained(publisher, r.input, bus.GroupWorker)

	mu.Lock()
	defer mu.Unlock()
	for _, message := range r.numbered(0, sent) {
		if n := seen[message.Key]; n != 1 {
			t.Errorf("message %s was handled %d times", message.Key, n)
		}
	}
}

func TestNewPartitionIsReadFromItsStart(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	topic, b := r.foreignTopic(), r.open()
	must(t, b.DeclareForeign(t.Context(), topic, "relay", bus.Newest))
	subscription := r.join(b, topic, "relay")
	r.produce(topic, 0, "first")
	r.finish(subscription, 1)
	_, err := r.client().CreatePartitions(t.Context(), &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: topic, Count: 2}}})
	must(t, err)
	r.produce(topic, 1, "second")
	if got := r.finish(subscription, 1)[0]; string(got.Data) != "second" {
		t.Errorf("got %q", got.Data)
	}
}

func TestBacklogBoundRefusesUntilEveryGroupHasDrained(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.InputBacklog = 10
	b := r.open()
	must(t, b.Publish(t.Context(), r.numbered(0, 10)...))
	r.finish(r.join(b, r.input, bus.GroupWorker), 10)
	r.awaitDrained(b, r.input, bus.GroupWorker)
	for _, publisher := range []bus.Bus{b, r.open()} {
		err := publisher.Publish(t.Context(), r.numbered(10, 2)...)
		if refusal, ok := errors.AsType[*bus.PublishError](err); !ok || len(refusal.Unconfirmed) != 2 || !errors.Is(err, bus.ErrFull) {
			t.Fatalf("got %v, want a PublishError with ErrFull", err)
		}
	}
	r.finish(r.join(b, r.input, bus.GroupSink), 10)
	testenv.Eventually(t, "room for more", func() bool { return b.Publish(t.Context(), r.numbered(10, 1)...) == nil })
}

func TestExistingTopicKeepsItsSettingsAndItsLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	small := kafkago.ConfigEntry{ConfigName: "max.message.bytes", ConfigValue: "10000"}
	r.createTopic(r.input, small)
	r.createTopic(r.options.Topics.Prefix+".parts", small)
	b := r.open()
	var long []byte
	for _, message := range r.numbered(0, 50_000) {
		long = append(long, message.Data...)
	}
	sent := append(r.numbered(0, 2000), bus.Message{Topic: r.input, Key: `["acme","r-1"]`, Data: long})
	must(t, b.Publish(t.Context(), sent...))
	got := r.finish(r.join(b, r.input, bus.GroupWorker), len(sent))
	if !slices.EqualFunc(sent, got, func(m bus.Message, d bus.Delivery) bool { return string(m.Data) == string(d.Data) }) {
		t.Error("the one partition did not give the messages back in order")
	}

	// A user's own subscriber sees a small message as it is, and a check for the large one.
	for offset, want := range map[int64]string{0: "0", 2000: `{"id":"r-1","tenant":"acme","plumbline_large":{"bytes":238890,`} {
		fetched, err := r.client().Fetch(t.Context(), &kafkago.FetchRequest{Topic: r.input, Offset: offset, MaxBytes: 1})
		must(t, err)
		record, err := fetched.Records.ReadRecord()
		for err == nil && record.Offset < offset {
			record, err = fetched.Records.ReadRecord()
		}
		must(t, err)
		if value, _ := io.ReadAll(record.Value); !strings.HasPrefix(string(value), want) {
			t.Errorf("offset %d holds %.100q, want it to start with %q", offset, value, want)
		}
	}
}

func TestKeysGoWhereJavaPutsThem(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.options.Partitions = 7
	b := r.open()
	// Kafka's own tests give -790332482 as the Murmur2 of this key.
	must(t, b.Publish(t.Context(), bus.Message{Topic: r.input, Key: "foobar", Data: []byte("text")}))
	want := r.input + "/" + string(rune('0'+(-790332482&0x7fffffff)%7)) + "/0/"
	if got := r.finish(r.join(b, r.input, bus.GroupWorker), 1)[0]; !strings.HasPrefix(got.Position, want) {
		t.Errorf("it is at %s, want %s", got.Position, want)
	}
}

func TestDeletedMessagesAreReported(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	var lost atomic.Int64
	var log testenv.Buffer
	r.options.Partitions, r.options.Log = 1, slog.New(slog.NewTextHandler(&log, nil))
	r.options.Lost = func(_, _ string, offsets int64) { lost.Add(offsets) }
	b := r.open()
	must(t, b.Publish(t.Context(), append(r.numbered(0, 5), bus.Message{Topic: r.input, Key: `["","big"]`, Data: make([]byte, 2<<20)})...))
	if output, err := r.broker.Java(t.Context(), "testdata/DeleteRecords.java", r.broker.Address, r.input, "5", r.options.Topics.Prefix+".parts", "1").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	got := r.finish(r.join(b, r.input, bus.GroupWorker), 1)[0]
	if _, id := got.Identity(); id != "big" || !strings.Contains(got.Damage, "part 1 of a message of 2097152 bytes is missing") {
		t.Errorf("got %q with the damage %q", id, got.Damage)
	}
	if lost.Load() != 5 || !strings.Contains(log.String(), "lost=5") {
		t.Errorf("%d were reported lost, want 5; the log is %q", lost.Load(), log.String())
	}
	r.awaitDrained(b, r.input, bus.GroupWorker)
}

func BenchmarkHop(b *testing.B) {
	r := newRig(b)
	r.options.Partitions = 0
	bustest.Benchmark(b, r.open())
}
