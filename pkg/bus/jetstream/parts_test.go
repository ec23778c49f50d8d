package jetstream

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testnats"
	"plumbline/pkg/bus"
)

func TestPartsStayUntilEveryGroupHasFinished(t *testing.T) {
	t.Parallel()
	ctx, topic := t.Context(), bus.Topics{}.Responses()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	b, err := Open(ctx, testnats.Start(t, &server.Options{JetStream: true}).URL(), Options{InputBytes: 550})
	check(err)
	defer b.Close()
	// lead is how much older a message's part is than its check: the least grace that is safe for it.
	lead := func(sequence uint64) time.Duration {
		var stored [2]time.Time
		for i, subject := range []string{topic + partsSuffix, topic} {
			stream, err := b.js.Stream(ctx, streamName(subject))
			check(err)
			message, err := stream.GetMsg(ctx, sequence)
			check(err)
			stored[i] = message.Time
		}
		return stored[1].Sub(stored[0])
	}
	var grace time.Duration
	partsLeft := func() uint64 {
		check(b.sweep(ctx, topic, grace))
		stream, err := b.partsStream(ctx, topic)
		check(err)
		return stream.CachedInfo().State.Msgs
	}
	finishOne := func(group string) bus.Delivery {
		subscription, err := b.Subscribe(ctx, topic, group)
		check(err)
		defer subscription.Close()
		batch, err := subscription.Fetch(ctx, 1)
		check(err)
		check(subscription.Ack(ctx, batch))
		return batch[0]
	}
	large := bus.Message{Topic: topic, Data: make([]byte, 2<<20)}
	check(b.Publish(ctx, large))
	grace = lead(1)
	check(b.Publish(ctx, large))
	if err := b.Publish(ctx, large); !errors.Is(err, bus.ErrFull) || partsLeft() != 2 {
		t.Fatalf("got %v and %d parts, want a refusal that leaves the two of the stored messages", err, partsLeft())
	}
	if topics, err := b.StageTopics(ctx); err != nil || len(topics) > 0 {
		t.Errorf("the stage topics are %v (%v)", topics, err)
	}

	if finishOne(bus.GroupWorker); partsLeft() != 2 {
		t.Fatal("a part went while a group still needed it")
	}
	finishOne(bus.GroupSink)
	grace = lead(2)
	testenv.Eventually(t, "the first part to go", func() bool { return partsLeft() == 1 })
	if got := finishOne(bus.GroupWorker); len(got.Data) != len(large.Data) {
		t.Fatalf("the second message is damaged: %s", got.Damage)
	}
	check(b.js.DeleteStream(ctx, streamName(topic+partsSuffix)))
	if got := finishOne(bus.GroupSink); !strings.Contains(got.Damage, "missing") {
		t.Errorf("without its parts, a message has the damage %q", got.Damage)
	}
}
