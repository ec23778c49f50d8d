package jetstream_test

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testnats"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/bustest"
	"plumbline/pkg/bus/jetstream"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startServer(t *testing.T, dir string) *jetstream.Server {
	t.Helper()
	s, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: dir, Listen: "127.0.0.1:0"})
	must(t, err)
	t.Cleanup(s.Close)
	return s
}

func open(t *testing.T, s *jetstream.Server, options jetstream.Options) *jetstream.Bus {
	t.Helper()
	b, err := s.Open(t.Context(), options)
	must(t, err)
	t.Cleanup(func() { _ = b.Close() })
	return b
}

// finish fetches and acknowledges n messages of the responses topic for each of its groups.
func finish(t *testing.T, b bus.Bus, n int) {
	t.Helper()
	topic := b.Topics().Responses()
	for _, group := range b.Topics().Groups()[topic] {
		subscription, err := b.Subscribe(t.Context(), topic, group)
		must(t, err)
		for left := n; left > 0; {
			batch, err := subscription.Fetch(t.Context(), left)
			must(t, err)
			must(t, subscription.Ack(t.Context(), batch))
			left -= len(batch)
		}
		must(t, subscription.Close())
	}
}

func filler(b bus.Bus, n, size int) []bus.Message {
	messages := make([]bus.Message, n)
	for i := range messages {
		messages[i] = bus.Message{Topic: b.Topics().Responses(), Data: make([]byte, size)}
	}
	return messages
}

func TestConformance(t *testing.T) {
	bustest.Run(t, func(t *testing.T) bustest.Broker {
		s := testnats.Start(t, &server.Options{JetStream: true})
		options := jetstream.Options{Lease: 2 * time.Second, Topics: bus.Topics{Prefix: "team.checks"}}
		return bustest.Broker{
			Lease: options.Lease,
			Connect: func() bus.Bus {
				b, err := jetstream.Open(t.Context(), s.URL(), options)
				must(t, err)
				return b
			},
			Restart: func() {
				s.Stop()
				s.Resume()
			},
			Foreign: func() (string, func(string)) {
				js := client(t, s.URL())
				_, err := js.CreateStream(t.Context(), natsjs.StreamConfig{Name: "CHAT", Subjects: []string{"chat.>"}})
				must(t, err)
				return "chat.*.answers", func(text string) {
					for _, subject := range []string{"chat.eu.questions", "chat.eu.answers"} {
						_, err := js.PublishMsg(t.Context(), &nats.Msg{Subject: subject, Data: []byte(text), Header: nats.Header{"Plumbline-Large": {"zstd"}}})
						must(t, err)
					}
				}
			},
		}
	})
}

// client is a user's own connection.
func client(t *testing.T, url string) natsjs.JetStream {
	t.Helper()
	conn, err := nats.Connect(url)
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := natsjs.New(conn)
	must(t, err)
	return js
}

func TestFullTopicRefusesUntilDrained(t *testing.T) {
	b := open(t, startServer(t, t.TempDir()), jetstream.Options{InputBytes: 100_000})
	err := b.Publish(t.Context(), filler(b, 20, 10_000)...)
	refusal, ok := errors.AsType[*bus.PublishError](err)
	if !ok || !errors.Is(err, bus.ErrFull) {
		t.Fatalf("got %v, want a PublishError with ErrFull", err)
	}
	stored, err := b.Lag(t.Context(), b.Topics().Responses(), bus.GroupWorker)
	must(t, err)
	if stored == 0 || int(stored)+len(refusal.Unconfirmed) != 20 {
		t.Fatalf("%d stored and %d refused, of 20", stored, len(refusal.Unconfirmed))
	}
	finish(t, b, int(stored))
	testenv.Eventually(t, "room for more", func() bool { return b.Publish(t.Context(), filler(b, 1, 10_000)...) == nil })
}

func TestFinishedMessagesFreeTheirDisk(t *testing.T) {
	dir := t.TempDir()
	used := func() (total int64) {
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
			if err == nil {
				total += info.Size()
			}
			return nil
		})
		return total
	}
	b := open(t, startServer(t, dir), jetstream.Options{})
	must(t, b.Publish(t.Context(), filler(b, 100, 100_000)...))
	if used() < 10_000_000 {
		t.Fatalf("only %d bytes are on disk after a confirmed publish", used())
	}
	finish(t, b, 100)
	testenv.Eventually(t, "an empty folder", func() bool { return used() < 1_000_000 })
}

func TestPlainPublishIsStored(t *testing.T) {
	s := startServer(t, t.TempDir())
	b := open(t, s, jetstream.Options{})
	conn, err := nats.Connect(s.URL())
	must(t, err)
	defer conn.Close()
	must(t, conn.Publish("plumbline.responses", []byte(`{"response": "Hello."}`)))
	testenv.Eventually(t, "a stored message", func() bool {
		lag, err := b.Lag(t.Context(), b.Topics().Responses(), bus.GroupWorker)
		return err == nil && lag == 1
	})
}

func TestPortInUseFailsTheStart(t *testing.T) {
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	_, err = jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: t.TempDir(), Listen: taken.Addr().String()})
	if err == nil || !strings.Contains(err.Error(), "address already in use") {
		t.Errorf("got %v, want the address in use", err)
	}
}

func TestSmallExternalServerStillFitsEveryTopic(t *testing.T) {
	b, err := jetstream.Open(t.Context(), testnats.Start(t, &server.Options{JetStream: true, JetStreamMaxStore: 1 << 30}).URL(), jetstream.Options{})
	must(t, err)
	defer b.Close()
	for _, stage := range []string{"detect", "correct", "recheck"} {
		must(t, b.Declare(t.Context(), b.Topics().Stage("p", stage), bus.GroupWorker))
	}
	must(t, b.Publish(t.Context(), filler(b, 1, 8<<20)...))
}

func TestServerWithoutJetStreamIsNamed(t *testing.T) {
	_, err := jetstream.Open(t.Context(), testnats.Start(t, &server.Options{}).URL(), jetstream.Options{})
	if err == nil || !strings.Contains(err.Error(), "--jetstream") {
		t.Errorf("got %v, want advice to turn JetStream on", err)
	}
}

func TestStoppedConsumerDoesNotWaitForAFullTopic(t *testing.T) {
	b := open(t, startServer(t, t.TempDir()), jetstream.Options{TopicBytes: 1000})
	must(t, b.Publish(t.Context(), filler(b, 1, 1)...))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	must(t, bus.Consumer{
		Bus: b, Topic: b.Topics().Responses(), Group: bus.GroupWorker, Grace: time.Hour,
		Handle: func(context.Context, []bus.Delivery) ([]bus.Message, error) {
			stop()
			return slices.Repeat([]bus.Message{{Topic: b.Topics().Results(), Data: make([]byte, 600)}}, 2), nil
		},
	}.Run(ctx))
	if lag, err := b.Lag(t.Context(), b.Topics().Responses(), bus.GroupWorker); err != nil || lag != 1 {
		t.Errorf("the lag is %d (%v), want the unfinished message", lag, err)
	}
}

func BenchmarkHop(b *testing.B) {
	link, err := jetstream.Open(b.Context(), testnats.Start(b, &server.Options{JetStream: true}).URL(), jetstream.Options{})
	if err != nil {
		b.Fatal(err)
	}
	defer link.Close()
	bustest.Benchmark(b, link)
}
