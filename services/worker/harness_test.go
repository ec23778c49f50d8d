package worker_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"plumbline/internal/testenv"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/services/worker"
)

const threeHops = `
name: three
stages:
  - {stage: cut}
  - {stage: judge}
  - {stage: mend}
`

// obedient is a stage that does what a response of the form "stage:order" tells it.
type obedient struct {
	name  string
	gives pipeline.Part
	seen  sync.Map
}

func (o *obedient) Describe() (pipeline.Description, error) {
	return pipeline.Description{Gives: []pipeline.Part{o.gives}, Version: "1"}, nil
}

func (o *obedient) Open(context.Context) (pipeline.Stage, error) { return o, nil }

func (o *obedient) Process(ctx context.Context, records []*record.Record) error {
	for _, rec := range records {
		switch strings.TrimPrefix(rec.Event.Response, o.name+":") {
		case "fail":
			return errors.New("as ordered")
		case "fail once":
			if _, again := o.seen.LoadOrStore(rec.Event.ID, true); !again {
				return errors.New("as ordered")
			}
		case "hang":
			<-ctx.Done()
		case "ignore the deadline":
			time.Sleep(time.Hour)
		case "swell":
			rec.Result.Claims = []record.Claim{{Text: strings.Repeat("x", smallMessage)}}
		case "kill":
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		case "crash":
			go panic("as ordered")
			select {}
		}
		if o.gives == pipeline.Verdict {
			rec.Result.Verdict = record.Supported
		}
	}
	return nil
}

func openPipeline(source string, hops ...string) *pipeline.Runner {
	var kinds []pipeline.Kind
	for name, gives := range map[string]pipeline.Part{"cut": pipeline.Claims, "judge": pipeline.Verdict, "mend": pipeline.Correction} {
		kinds = append(kinds, pipeline.Kind{Name: name, Defaults: func() pipeline.Settings { return &obedient{name: name, gives: gives} }})
	}
	parsed, err := pipeline.Parse("test.yaml", []byte(source), kinds)
	if err != nil {
		panic(err)
	}
	runner, err := parsed.Open(context.Background(), hops...)
	if err != nil {
		panic(err)
	}
	return runner
}

func revisionOf(source string) string { return openPipeline(source).Revision }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const smallMessage = 10_000

// smallBus claims a limit that tests can reach quickly.
type smallBus struct{ bus.Bus }

func (smallBus) MaxMessage() int { return smallMessage }

// rig is a bus, embedded unless a test connects to another.
type rig struct {
	bus.Bus
	t    *testing.T
	stop func()
}

func newRig(t *testing.T, dir string, options jetstream.Options) *rig {
	t.Helper()
	server, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: dir})
	must(t, err)
	b, err := server.Open(t.Context(), options)
	must(t, err)
	r := &rig{Bus: b, t: t, stop: sync.OnceFunc(func() {
		_ = b.Close()
		server.Close()
	})}
	t.Cleanup(r.stop)
	return r
}

// work runs a worker until the test ends or stop is called.
func (r *rig) work(source string, settings worker.Settings) (stop func()) {
	settings.Bus, settings.Pipeline, settings.Members = cmp.Or(settings.Bus, r.Bus), openPipeline(source, settings.Hops...), 2
	settings.Grace, settings.Log = 50*time.Millisecond, slog.New(slog.DiscardHandler)
	w, err := worker.New(r.t.Context(), settings)
	must(r.t, err)
	ctx, cancel := context.WithCancel(r.t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		if err := w.Run(ctx); err != nil {
			r.t.Error(err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	r.t.Cleanup(stop)
	return stop
}

// send publishes an event for each response, with the response as its ID.
func (r *rig) send(responses ...string) {
	for _, response := range responses {
		r.publish(r.Topics().Responses(), fmt.Sprintf(`{"id": %q, "response": %[1]q}`, response))
	}
}

func (r *rig) publish(topic, data string) {
	must(r.t, r.Publish(r.t.Context(), bus.Message{Topic: topic, Data: []byte(data)}))
}

func (r *rig) lag(topic, group string) int64 {
	lag, err := r.Lag(r.t.Context(), topic, group)
	must(r.t, err)
	return lag
}

func (r *rig) awaitLag(topic string, want int64) {
	testenv.Eventually(r.t, fmt.Sprintf("a lag of %d on %s", want, topic), func() bool { return r.lag(topic, bus.GroupWorker) == want })
}

// read takes messages from a topic of the sink until visit has named n distinct IDs.
func (r *rig) read(topic string, n int, visit func(bus.Delivery) string) {
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Minute)
	defer cancel()
	subscription, err := r.Subscribe(ctx, topic, bus.GroupSink)
	must(r.t, err)
	defer subscription.Close()
	for seen := map[string]bool{}; len(seen) < n; {
		batch, err := subscription.Fetch(ctx, 256)
		if err != nil {
			r.t.Fatalf("after %d of %d on %s: %v", len(seen), n, topic, err)
		}
		for _, delivery := range batch {
			seen[visit(delivery)] = true
		}
		must(r.t, subscription.Ack(ctx, batch))
	}
}

func (r *rig) results(n int) map[string]*record.Record {
	byID := map[string]*record.Record{}
	r.read(r.Topics().Results(), n, func(delivery bus.Delivery) string {
		rec, err := delivery.Result()
		must(r.t, err)
		byID[rec.Result.ID] = rec
		return rec.Result.ID
	})
	return byID
}

func (r *rig) letters(n int) (letters []record.DeadLetter) {
	r.read(r.Topics().Dead(), n, func(delivery bus.Delivery) string {
		letter, err := delivery.DeadLetter()
		must(r.t, err)
		letters = append(letters, letter)
		return letter.ID
	})
	return letters
}

func numbered(n int) []string {
	responses := make([]string, n)
	for i := range responses {
		responses[i] = fmt.Sprint("answer ", i)
	}
	return responses
}

func stageNames(rec *record.Record) string {
	var names []string
	for _, run := range rec.Result.Stages {
		names = append(names, run.Name)
	}
	return strings.Join(names, " ")
}
