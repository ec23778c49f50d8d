package kafka_test

import (
	"os"
	"testing"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testkafka"
	"plumbline/pkg/bus"
)

func TestWorkGoesOnWhenALeaderDies(t *testing.T) {
	r := newRig(t)
	r.open() // The groups' own topic is made while there is one broker.
	second, err := testkafka.Start(t.Context(), testkafka.Options{Jars: os.Getenv(testkafka.Variable), Dir: t.TempDir(), Join: r.broker})
	must(t, err)
	defer second.Kill()

	r = newRig(t)
	r.options.Partitions, r.options.Replicas = 4, 2
	b := r.open()
	subscription := r.join(b, r.input, bus.GroupWorker)
	must(t, b.Publish(t.Context(), r.numbered(0, 100)...))
	got := r.finish(subscription, 100)
	must(t, b.Publish(t.Context(), r.numbered(100, 100)...))
	second.Kill()
	for rest := r.numbered(200, 100); len(rest) > 0; rest = rest[1:] {
		testenv.Eventually(t, "a new leader", func() bool { return b.Publish(t.Context(), rest[0]) == nil })
	}

	missing := map[string]bool{}
	for _, message := range r.numbered(0, 300) {
		missing[message.Key] = true
	}
	for ; ; got = r.finish(subscription, 1) {
		for _, delivery := range got {
			delete(missing, delivery.Key)
		}
		if len(missing) == 0 {
			return
		}
	}
}
