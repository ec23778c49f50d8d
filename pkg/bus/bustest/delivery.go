package bustest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"plumbline/pkg/bus"
	"plumbline/pkg/record"
)

func everyGroupGetsEveryMessage(t *testing.T, broker Broker) {
	b, sent := connect(t, broker), numbered(700)
	submit(t, b, sent...)
	awaitLag(t, b, bus.GroupWorker, 700)

	workers := joinWorkers(t, b)
	first := take(t, workers, len(sent))
	awaitLag(t, b, bus.GroupWorker, 700)
	must(t, workers.Ack(t.Context(), first))
	awaitLag(t, b, bus.GroupWorker, 0)
	awaitLag(t, b, bus.GroupIntake, 700)

	second := take(t, join(t, b, b.Topics().Responses(), bus.GroupIntake), len(sent))
	sameTexts(t, texts(first), sent)
	for i, a := range first {
		if z := second[i]; a.ID() != z.ID() || !a.Time.Equal(z.Time) || z.Topic != b.Topics().Responses() {
			t.Fatalf("the groups disagree: %+v and %+v", a, z)
		}
	}
}

func membersShareTheWork(t *testing.T, broker Broker) {
	b, sent := connect(t, broker), numbered(300)
	messages := make([]bus.Message, len(sent))
	for i, text := range sent {
		messages[i] = bus.Message{Topic: b.Topics().Responses(), Key: text, Data: []byte(text)}
	}
	for range 3 {
		consume(t, bus.Consumer{Bus: connect(t, broker), MaxBatch: 7, Handle: forward(b)})
	}
	must(t, b.Publish(t.Context(), messages...))
	awaitLag(t, b, bus.GroupWorker, 0)
	sameTexts(t, forwarded(t, b), sent)
}

func equalMessagesStayApart(t *testing.T, broker Broker) {
	b := connect(t, broker)
	submit(t, b, "same", "same")
	if got := take(t, joinWorkers(t, b), 2); got[0].ID() == got[1].ID() {
		t.Errorf("both have the ID %s", got[0].ID())
	}
}

func keysAreDelivered(t *testing.T, broker Broker) {
	b := connect(t, broker)
	message, err := b.Topics().Event(record.Event{Tenant: " a/\"é\": ", ID: "b\r\nc "})
	must(t, err)
	must(t, b.Publish(t.Context(), message))
	if got := take(t, joinWorkers(t, b), 1)[0]; got.Key != message.Key {
		t.Errorf("got the key %q, want %q", got.Key, message.Key)
	}
}

func fetchKeepsItsLimit(t *testing.T, broker Broker) {
	b := connect(t, broker)
	submit(t, b, numbered(10)...)
	workers := joinWorkers(t, b)
	for seen := 0; seen < 10; {
		batch, err := workers.Fetch(t.Context(), 4)
		must(t, err)
		if len(batch) == 0 || len(batch) > 4 {
			t.Fatalf("got a batch of %d, want 1 to 4", len(batch))
		}
		seen += len(batch)
	}
}

func fetchEndsWithItsContext(t *testing.T, broker Broker) {
	workers := joinWorkers(t, connect(t, broker))
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	if _, err := workers.Fetch(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func unfinishedWorkReturns(t *testing.T, broker Broker) {
	dying := connect(t, broker)
	submit(t, dying, "done", "in flight")
	workers := joinWorkers(t, dying)
	before := take(t, workers, 2)
	must(t, workers.Ack(t.Context(), before[:1]))
	must(t, dying.Close())

	after := take(t, joinWorkers(t, connect(t, broker)), 1)[0]
	if string(after.Data) != "in flight" || after.ID() != before[1].ID() {
		t.Errorf("got %+v, want %+v again", after, before[1])
	}
	if before[1].Attempt != 1 || after.Attempt != 2 {
		t.Errorf("the attempts are %d and %d, want 1 and 2", before[1].Attempt, after.Attempt)
	}
}

func slowWorkKeepsItsLease(t *testing.T, broker Broker) {
	b := connect(t, broker)
	submit(t, b, "slow")
	take(t, joinWorkers(t, b), 1)
	ctx, cancel := context.WithTimeout(t.Context(), 2*broker.Lease)
	defer cancel()
	if got, err := joinWorkers(t, connect(t, broker)).Fetch(ctx, 1); err == nil {
		t.Errorf("another member got %q", texts(got))
	}
}

func restartKeepsTheBacklog(t *testing.T, broker Broker) {
	b, sent := connect(t, broker), numbered(20)
	submit(t, b, sent...)
	workers := joinWorkers(t, b)
	before := take(t, workers, 10)
	must(t, workers.Ack(t.Context(), before[:5]))
	must(t, b.Close())
	broker.Restart()

	b = connect(t, broker)
	awaitLag(t, b, bus.GroupWorker, 15)
	after := take(t, joinWorkers(t, b), 15)
	sameTexts(t, texts(after), sent[5:])
	if !slices.ContainsFunc(after, func(d bus.Delivery) bool { return d.ID() == before[5].ID() }) {
		t.Error("a message's ID changed with the restart")
	}
}

func largeMessages(t *testing.T, broker Broker) {
	b := connect(t, broker)
	if b.MaxMessage() < 2*record.MaxEventBytes {
		t.Fatalf("%d bytes leave no room for the largest event and its result", b.MaxMessage())
	}
	sent := []string{"before", strings.Repeat("x", b.MaxMessage())}
	submit(t, b, sent...)
	sameTexts(t, texts(take(t, joinWorkers(t, b), 2)), sent)

	err := b.Publish(t.Context(), bus.Message{Topic: b.Topics().Responses(), Data: make([]byte, b.MaxMessage()+1)})
	if refusal, ok := errors.AsType[*bus.PublishError](err); !ok || len(refusal.Unconfirmed) != 1 || !errors.Is(err, bus.ErrTooLarge) {
		t.Errorf("got %v, want a PublishError with ErrTooLarge", err)
	}
}

func stageTopicsAreListed(t *testing.T, broker Broker) {
	b := connect(t, broker)
	want := []string{b.Topics().Stage("new", "detect"), b.Topics().Stage("old one.yaml", "detect")}
	for _, topic := range append(want, want...) {
		must(t, b.Declare(t.Context(), topic, bus.GroupWorker))
	}
	got, err := b.StageTopics(t.Context())
	must(t, err)
	sameTexts(t, got, want)
}

func positionsOutliveTheBroker(t *testing.T, wiped, fresh Broker) {
	firstID := func(broker Broker) string {
		b := connect(t, broker)
		submit(t, b, "same")
		return take(t, joinWorkers(t, b), 1)[0].ID()
	}
	if id := firstID(wiped); id == firstID(fresh) {
		t.Errorf("the first message of both brokers has the ID %s", id)
	}
}
