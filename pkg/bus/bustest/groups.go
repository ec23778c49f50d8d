package bustest

import (
	"testing"
	"time"

	"plumbline/pkg/bus"
)

func ageFollowsTheOldest(t *testing.T, broker Broker) {
	b := connect(t, broker)
	workers := joinWorkers(t, b)
	// check brackets the age by the clock, so that no step has to be quick.
	check := func(published time.Time) {
		t.Helper()
		least := time.Since(published)
		age, err := b.Age(t.Context(), b.Topics().Responses(), bus.GroupWorker)
		must(t, err)
		if most := time.Since(published); age < least-time.Millisecond || age > most+time.Millisecond {
			t.Errorf("the age is %s, want %s to %s", age, least, most)
		}
	}
	submit(t, b, "older")
	older := take(t, workers, 1)
	time.Sleep(200 * time.Millisecond) // It sets the two ages apart.
	submit(t, b, "newer")
	newer := take(t, workers, 1)
	check(older[0].Time)
	must(t, workers.Ack(t.Context(), older))
	awaitLag(t, b, bus.GroupWorker, 1)
	check(newer[0].Time)
	must(t, workers.Ack(t.Context(), newer))
	awaitLag(t, b, bus.GroupWorker, 0)
	if age, err := b.Age(t.Context(), b.Topics().Responses(), bus.GroupWorker); age != 0 || err != nil {
		t.Errorf("with nothing waiting, the age is %s (%v)", age, err)
	}
}

func undeclaredGroupIsAnError(t *testing.T, broker Broker) {
	b := connect(t, broker)
	if lag, err := b.Lag(t.Context(), b.Topics().Responses(), "stranger"); err == nil {
		t.Errorf("it has the lag %d", lag)
	}
	if _, err := b.Subscribe(t.Context(), b.Topics().Responses(), "stranger"); err == nil {
		t.Error("it can be joined")
	}
}

func foreignTopicIsRead(t *testing.T, broker Broker) {
	b := connect(t, broker)
	topic, publish := broker.Foreign()
	publish("old")
	must(t, b.DeclareForeign(t.Context(), topic, "newest", bus.Newest))
	must(t, b.DeclareForeign(t.Context(), topic, "oldest", bus.Oldest))
	publish("new")
	must(t, b.DeclareForeign(t.Context(), topic, "newest", bus.Newest)) // A restart must not move the group on.

	for group, want := range map[string][]string{"newest": {"new"}, "oldest": {"old", "new"}} {
		got := take(t, join(t, b, topic, group), len(want))
		sameTexts(t, texts(got), want)
		if got[0].Damage != "" {
			t.Errorf("a user's header was heeded: %s", got[0].Damage)
		}
		if lag, err := b.Lag(t.Context(), topic, group); err != nil || lag != int64(len(want)) {
			t.Errorf("the lag of %s is %d (%v), want %d", group, lag, err, len(want))
		}
		if age, err := b.Age(t.Context(), topic, group); err != nil || age <= 0 {
			t.Errorf("the age of %s is %s (%v)", group, age, err)
		}
	}
}

func foreignTopicIsNeverMade(t *testing.T, broker Broker) {
	b := connect(t, broker)
	if b.Declare(t.Context(), "absent", "reader") == nil {
		t.Error("Declare took a topic outside the prefix")
	}
	if b.Publish(t.Context(), bus.Message{Topic: "absent", Data: []byte("text")}) == nil {
		t.Error("Publish took a topic outside the prefix")
	}
	for _, topic := range []string{"absent", b.Topics().Results()} {
		if b.DeclareForeign(t.Context(), topic, "reader", bus.Oldest) == nil {
			t.Errorf("DeclareForeign took %s", topic)
		}
	}
}
