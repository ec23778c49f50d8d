package monitor

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
	"plumbline/services/internal/backlog"
)

const patience = 10 * time.Minute

var (
	detect  = Queue{Topic: "plumbline.fast.detect", Group: bus.GroupWorker, Stage: "detect", Patience: patience}
	results = Queue{Topic: "plumbline.results", Group: bus.GroupSink}
)

// scene is what a process that consumes detect meets at one moment.
type scene struct {
	detect, results backlog.Reading
	acks, storeAway bool
}

// play shows the monitor a scene every sampleEvery for the given time. Unless a scene changes that, five messages stand still.
func play(m *Monitor, length time.Duration, change func(elapsed time.Duration, s *scene)) {
	key := queueKey{detect.Topic, detect.Group}
	m.progress.join(key)
	for elapsed := time.Duration(0); elapsed <= length; elapsed += sampleEvery {
		now := time.Unix(1e9, 0).Add(elapsed)
		s := scene{detect: backlog.Reading{Time: now, Lag: 5, Age: elapsed}, results: backlog.Reading{Time: now}, acks: elapsed == 0}
		if change(elapsed, &s); s.acks {
			m.progress.ack(key)
		}
		m.progress.observe([]sample{{detect, s.detect}, {results, s.results}}, s.storeAway)
	}
}

func started(t *testing.T, settings Settings) *Monitor {
	t.Helper()
	server, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	if settings.Bus, err = server.Open(t.Context(), jetstream.Options{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = settings.Bus.Close() })
	m := New()
	m.settings.Store(&settings)
	return m
}

func get(t *testing.T, m *Monitor, path string) (int, string) {
	t.Helper()
	recorder := httptest.NewRecorder()
	m.ServeHTTP(recorder, httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil))
	return recorder.Code, recorder.Body.String()
}

func TestOnlyWhatARestartCanMendFailsHealth(t *testing.T) {
	settings := started(t, Settings{}).settings.Load()
	for name, c := range map[string]struct {
		length         time.Duration
		change         func(time.Duration, *scene)
		health, readyz int
	}{
		"stuck":                        {time.Hour, func(time.Duration, *scene) {}, 503, 503},
		"a slow stage":                 {patience - time.Minute, func(time.Duration, *scene) {}, 200, 503},
		"idle":                         {time.Hour, func(_ time.Duration, s *scene) { s.detect.Lag, s.detect.Age = 0, 0 }, 200, 200},
		"working past one old message": {time.Hour, func(_ time.Duration, s *scene) { s.acks = true }, 200, 200},
		"another replica keeps up":     {time.Hour, func(_ time.Duration, s *scene) { s.detect.Age = time.Second }, 200, 200},
		"another works off a burst":    {time.Hour, func(e time.Duration, s *scene) { s.detect.Lag = 1e6 - int64(e.Seconds()) }, 200, 200},
		"held back by a later queue":   {time.Hour, func(e time.Duration, s *scene) { s.results.Lag, s.results.Age = 9, e }, 200, 503},
		"the store is away":            {time.Hour, func(_ time.Duration, s *scene) { s.storeAway = true }, 200, 503},
		"the store has just come back": {time.Hour, func(e time.Duration, s *scene) { s.storeAway = e < 59*time.Minute }, 200, 503},
		"the bus does not say":         {time.Hour, func(_ time.Duration, s *scene) { s.detect.Err = errors.New("timeout") }, 200, 200},
		"already restarted for it":     {time.Hour, func(_ time.Duration, s *scene) { s.acks = false }, 200, 503},
	} {
		m := New()
		m.settings.Store(settings)
		play(m, c.length, c.change)
		health, body := get(t, m, "/healthz")
		readyz, _ := get(t, m, "/readyz")
		if health != c.health || readyz != c.readyz || strings.Contains(body, "the detect stage") != (c.readyz == 503) {
			t.Errorf("%s: /healthz %d and /readyz %d, want %d and %d: %s", name, health, readyz, c.health, c.readyz, body)
		}
	}
}

func TestAStalledWorkerDoesNotTurnProducersAway(t *testing.T) {
	m := started(t, Settings{TakesEvents: true})
	play(m, 2*time.Minute, func(time.Duration, *scene) {})
	if status, body := get(t, m, "/readyz"); status != 200 || !strings.Contains(body, "the detect stage has finished nothing for 2m0s, with 5 waiting") {
		t.Errorf("got %d %s", status, body)
	}
	if _, body := get(t, m, "/metrics"); !strings.Contains(body, `plumbline_consumer_stalled_seconds{group="worker",topic="plumbline.fast.detect"} 120`) {
		t.Errorf("got %s", body)
	}
}

func TestAStageThatRunsOnFailsHealthInTheEnd(t *testing.T) {
	var overdue time.Duration
	m := started(t, Settings{Queues: []Queue{detect}, Overdue: func() time.Duration { return overdue }})
	for length, want := range map[time.Duration]int{time.Minute: 200, time.Hour: 503} {
		overdue = length
		if status, body := get(t, m, "/healthz"); status != want || !strings.Contains(body, "ignores its timeout") {
			t.Errorf("after %s: %d %s", length, status, body)
		}
	}
}

func TestWatchedBusCountsFinishedBatches(t *testing.T) {
	m := started(t, Settings{})
	b, key := m.Watch(m.settings.Load().Bus), queueKey{results.Topic, results.Group}
	subscription, err := b.Subscribe(t.Context(), key.topic, key.group)
	if err != nil {
		t.Fatal(err)
	}
	defer subscription.Close()
	published := b.Publish(t.Context(), bus.Message{Topic: key.topic, Data: []byte("{}")})
	batch, fetched := subscription.Fetch(t.Context(), 1)
	if err := errors.Join(published, fetched, subscription.Ack(t.Context(), batch)); err != nil || m.progress.consumed[key].acks != 1 {
		t.Errorf("%d batches counted: %v", m.progress.consumed[key].acks, err)
	}
}
