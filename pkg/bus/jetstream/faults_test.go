package jetstream_test

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/sys/unix"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testnats"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
)

// collect runs a consumer of the responses topic, and returns a wait for the keys 0 to n-1.
func collect(t *testing.T, b bus.Bus) (await func(n int)) {
	var seen sync.Map
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	consumer := bus.Consumer{Bus: b, Topic: b.Topics().Responses(), Group: bus.GroupWorker, Grace: time.Millisecond, Log: slog.New(slog.DiscardHandler)}
	consumer.Handle = func(_ context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		for _, delivery := range batch {
			if delivery.Damage == "" {
				seen.Store(delivery.Key, nil)
			}
		}
		return nil, nil
	}
	running.Go(func() {
		if err := consumer.Run(t.Context()); err != nil {
			t.Error(err)
		}
	})
	return func(n int) {
		for i := range n {
			testenv.Eventually(t, fmt.Sprint("message ", i), func() bool {
				_, found := seen.Load(fmt.Sprint(i))
				return found
			})
		}
	}
}

func noisy(b bus.Bus, key, size int) bus.Message {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return bus.Message{Topic: b.Topics().Responses(), Key: fmt.Sprint(key), Data: data}
}

func TestClusterSurvivesTheLossOfALeader(t *testing.T) {
	t.Parallel()
	nodes := testnats.Cluster(t)
	b, err := jetstream.Open(t.Context(), nodes[0].URL()+","+nodes[1].URL()+","+nodes[2].URL(), jetstream.Options{})
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	must(t, b.Publish(t.Context(), noisy(b, 0, 10), noisy(b, 1, 2<<20)))
	for _, node := range nodes {
		if node.JetStreamIsStreamLeader(server.DEFAULT_GLOBAL_ACCOUNT, "plumbline~responses") {
			node.Stop()
			break
		}
	}
	await := collect(t, b)
	testenv.Eventually(t, "a new leader", func() bool { return b.Publish(t.Context(), noisy(b, 2, 10), noisy(b, 3, 2<<20)) == nil })
	await(4)
	must(t, b.Declare(t.Context(), b.Topics().Stage("new", "detect"), bus.GroupWorker))
}

func TestTriesWhileTheServerIsAwayAreNotStoredLater(t *testing.T) {
	t.Parallel()
	s, away := testnats.Start(t, &server.Options{JetStream: true}), make(chan struct{}, 1)
	b, err := jetstream.Open(t.Context(), s.URL(), jetstream.Options{Connect: []nats.Option{
		nats.DisconnectErrHandler(func(*nats.Conn, error) { away <- struct{}{} }),
	}})
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	s.Stop()
	<-away
	for range 3 {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		if err := b.Publish(ctx, noisy(b, 0, 10)); err == nil {
			t.Error("a message was confirmed with no server")
		}
		cancel()
	}
	s.Resume()
	testenv.Eventually(t, "the connection", func() bool { return b.Publish(t.Context(), noisy(b, 0, 10)) == nil })
	if lag, err := b.Lag(t.Context(), b.Topics().Responses(), bus.GroupWorker); lag != 1 {
		t.Errorf("%d copies are stored: %v", lag, err)
	}
}

// fillDisk publishes until a write fails, and then makes room. A limit on the size of this process's
// files makes the server's writes fail as on a full disk.
func fillDisk(t *testing.T, b bus.Bus) (confirmed int) {
	var before unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &before))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 3 << 20, Max: before.Max}))
	for ; confirmed < 100; confirmed++ {
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		err := b.Publish(ctx, noisy(b, confirmed, 200_000))
		if cancel(); err != nil {
			break
		}
	}
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &before))
	if confirmed == 0 || confirmed == 100 {
		t.Fatalf("%d messages were confirmed, where 15 fit", confirmed)
	}
	return confirmed
}

func TestFullDiskLosesNothingConfirmed(t *testing.T) {
	s := testnats.Start(t, &server.Options{JetStream: true})
	b, err := jetstream.Open(t.Context(), s.URL(), jetstream.Options{})
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	confirmed := fillDisk(t, b)
	s.Stop()
	s.Resume()
	testenv.Eventually(t, "room for more", func() bool { return b.Publish(t.Context(), noisy(b, confirmed, 10)) == nil })
	collect(t, b)(confirmed + 1)
}

func TestEmbeddedServerGoesOnByItselfAfterAFullDisk(t *testing.T) {
	s, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: t.TempDir(), Listen: "127.0.0.1:0", Log: slog.New(slog.DiscardHandler)})
	must(t, err)
	t.Cleanup(s.Close)
	inside, err := s.Open(t.Context(), jetstream.Options{})
	must(t, err)
	t.Cleanup(func() { _ = inside.Close() })
	outside, err := jetstream.Open(t.Context(), s.URL(), jetstream.Options{})
	must(t, err)
	t.Cleanup(func() { _ = outside.Close() })

	confirmed := fillDisk(t, inside)
	for i, b := range []bus.Bus{inside, outside} {
		testenv.Eventually(t, "room for more", func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			return b.Publish(ctx, noisy(b, confirmed+i, 10)) == nil
		})
	}
	collect(t, inside)(confirmed + 2)
}
