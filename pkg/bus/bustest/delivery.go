package bustest

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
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
	awaitLag(t, b, bus.GroupSink, 700)

	second := take(t, join(t, b, b.Topics().Responses(), bus.GroupSink), len(sent))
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
	submit(t, dying, "done", "deadly", "untouched")
	workers := joinWorkers(t, dying)
	first := take(t, workers, 2)
	must(t, workers.Ack(t.Context(), first[:1]))
	if first[1].Attempt != 1 {
		t.Errorf("the first attempt is %d", first[1].Attempt)
	}
	must(t, dying.Close())

	// Brokers differ on whether a new message waits for one that is coming back.
	for attempt := 2; attempt <= 3; attempt++ {
		dying = connect(t, broker)
		workers = joinWorkers(t, dying)
		again := take(t, workers, 1)
		if string(again[0].Data) == "untouched" && again[0].Attempt == 1 {
			must(t, workers.Ack(t.Context(), again))
			again = take(t, workers, 1)
		}
		if again[0].ID() != first[1].ID() || again[0].Attempt != attempt {
			t.Fatalf("got %q at attempt %d, want %q at attempt %d", again[0].Data, again[0].Attempt, first[1].Data, attempt)
		}
		must(t, dying.Close())
	}
}

func closedWorkReturns(t *testing.T, broker Broker) {
	b := connect(t, broker)
	submit(t, b, "handed back")
	closing, staying := joinWorkers(t, b), joinWorkers(t, b)
	take(t, closing, 1)
	must(t, closing.Close())
	if got := take(t, staying, 1)[0]; string(got.Data) != "handed back" || got.Attempt != 2 {
		t.Errorf("got %q at attempt %d, want it handed back at attempt 2", got.Data, got.Attempt)
	}
}

func laterWorkDoesNotFinishEarlier(t *testing.T, broker Broker) {
	dying := connect(t, broker)
	submit(t, dying, "slow", "quick")
	slow, quick := joinWorkers(t, dying), joinWorkers(t, dying)
	take(t, slow, 1)
	must(t, quick.Ack(t.Context(), take(t, quick, 1)))
	must(t, dying.Close())
	sameTexts(t, texts(take(t, joinWorkers(t, connect(t, broker)), 1)), []string{"slow"})
}

func slowWorkKeepsItsLease(t *testing.T, broker Broker) {
	b := connect(t, broker)
	submit(t, b, "slow")
	take(t, joinWorkers(t, b), 1)
	ctx, cancel := context.WithTimeout(t.Context(), broker.Lease*3/2)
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
	awaitLag(t, b, bus.GroupWorker, 15)
	must(t, b.Close())
	survivor := connect(t, broker)
	var relayed atomic.Int64
	consumeGroup(t, bus.GroupSink, bus.Consumer{Bus: survivor, Handle: func(ctx context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		relayed.Add(int64(len(batch)))
		return forward(survivor)(ctx, batch)
	}})
	awaitLag(t, survivor, bus.GroupSink, 0)
	broker.Restart()

	b = connect(t, broker)
	awaitLag(t, b, bus.GroupWorker, 15)
	after := take(t, joinWorkers(t, b), 15)
	sameTexts(t, texts(after), sent[5:])
	if !slices.ContainsFunc(after, func(d bus.Delivery) bool { return d.ID() == before[5].ID() }) {
		t.Error("a message's ID changed with the restart")
	}
	submit(t, b, "after the restart")
	awaitLag(t, b, bus.GroupSink, 0)
	if relayed.Load() <= int64(len(sent)) {
		t.Error("the consumer that ran through the restart got nothing after it")
	}
}

func largeMessages(t *testing.T, broker Broker) {
	b := connect(t, broker)
	if b.MaxMessage() < 4*record.MaxEventBytes {
		t.Fatalf("%d bytes leave no room for the largest event and its findings", b.MaxMessage())
	}
	noise := make([]byte, record.MaxEventBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // It cannot fail.
	sent := []string{"before", string(noise), "between", strings.Repeat("x", 5<<20), strings.Repeat("y", 5<<20)}
	for _, size := range []int{1<<20 - 400, 1<<20 - 200, 1<<20 - 20, 1 << 20} { // about the brokers' limits
		sent = append(sent, string(noise[:size]))
	}
	submit(t, b, sent...)

	closing, sink := joinWorkers(t, b), join(t, b, b.Topics().Responses(), bus.GroupSink)
	take(t, closing, 2)
	must(t, closing.Close())
	for _, subscription := range []bus.Subscription{sink, joinWorkers(t, b)} {
		var got []string
		for len(got) < len(sent) {
			batch, err := subscription.Fetch(t.Context(), 100)
			must(t, err)
			if ahead := len(strings.Join(texts(batch[:len(batch)-1]), "")); ahead > 4<<20 {
				t.Errorf("a batch grew past %d bytes", ahead)
			}
			must(t, subscription.Ack(t.Context(), batch))
			got = append(got, texts(batch)...)
		}
		sameTexts(t, got, sent)
	}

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
