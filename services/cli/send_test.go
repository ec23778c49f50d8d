package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"plumbline/internal/pause"
	"plumbline/internal/testenv"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
	"plumbline/pkg/pipeline"
	"plumbline/services/gateway"
)

// sendTarget is a real bus behind a real gateway. Taking events needs no store.
type sendTarget struct {
	t       *testing.T
	bus     bus.Bus
	gateway http.Handler
	urls    map[string]string
}

func newSendTarget(t *testing.T, options jetstream.Options) sendTarget {
	t.Helper()
	server, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: t.TempDir(), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	b, err := server.Open(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	s := sendTarget{t: t, bus: b, gateway: gateway.New(gateway.Settings{Bus: b, Live: &pipeline.Pipeline{}})}
	s.urls = map[string]string{"gateway": s.serve(s.gateway.ServeHTTP), "bus": server.URL()}
	return s
}

func (s sendTarget) serve(handler http.HandlerFunc) string {
	front := httptest.NewServer(handler)
	s.t.Cleanup(front.Close)
	return front.URL
}

// drain finishes n messages for every group, and returns the response of each distinct ID.
func (s sendTarget) drain(n int) map[string]string {
	responses := map[string]string{}
	for _, group := range []string{bus.GroupWorker, bus.GroupSink} {
		subscription, err := s.bus.Subscribe(s.t.Context(), s.bus.Topics().Responses(), group)
		if err != nil {
			s.t.Fatal(err)
		}
		for range n {
			batch, err := subscription.Fetch(s.t.Context(), 1)
			if err != nil {
				s.t.Fatal(err)
			}
			rec, err := batch[0].Event()
			if err != nil || subscription.Ack(s.t.Context(), batch) != nil {
				s.t.Fatalf("could not finish %s: %v", batch[0].Data, err)
			}
			responses[rec.Event.ID] = rec.Event.Response
		}
		_ = subscription.Close()
	}
	return responses
}

func (s sendTarget) waiting() int {
	lag, err := s.bus.Lag(s.t.Context(), s.bus.Topics().Responses(), bus.GroupWorker)
	if err != nil {
		s.t.Fatal(err)
	}
	return int(lag)
}

func startSend(t *testing.T, stdin io.Reader, flags ...string) (stderr *testenv.Buffer, status chan int) {
	t.Helper()
	stderr, status = new(testenv.Buffer), make(chan int, 1)
	go func() { status <- Run(t.Context(), append([]string{"send", "-"}, flags...), stdin, io.Discard, stderr) }()
	return stderr, status
}

func TestSendNamesBadRowsAndSendsTheRest(t *testing.T) {
	target := newSendTarget(t, jetstream.Options{})
	for name, url := range target.urls {
		stderr, status := startSend(t, strings.NewReader(`{"response": "a"}`+"\n\n"+`{"response": 7}`+"\n"+`{"response": "a"}`), "--to", url)
		if <-status != 1 || !strings.Contains(stderr.String(), "line 3") || !strings.Contains(stderr.String(), "Sent 2 events") {
			t.Errorf("%s: %s", name, stderr)
		}
		if got := target.drain(target.waiting()); len(got) != 2 {
			t.Errorf("%s: got %v, want two events", name, got)
		}
	}
}

func TestSendGivesTheFilesLineForARowThatTheGatewayRefuses(t *testing.T) {
	target := newSendTarget(t, jetstream.Options{})
	rows := "\n\n" + `{"response": "a"}` + "\n" + `{"response": "b", "tenant": "theirs"}`
	stderr, status := startSend(t, strings.NewReader(rows), "--to", target.urls["gateway"]+"/v1/events?tenant=ours")
	if <-status != 1 || !strings.Contains(stderr.String(), "line 4: tenant") || target.waiting() != 1 {
		t.Errorf("%d sent: %s", target.waiting(), stderr)
	}
}

func TestSendWaitsForAFullBus(t *testing.T) {
	const n = 6
	for _, name := range []string{"gateway", "bus"} {
		target := newSendTarget(t, jetstream.Options{InputBytes: 4000})
		var rows strings.Builder
		for i := range n {
			fmt.Fprintf(&rows, `{"response": "%d%s"}`+"\n", i, strings.Repeat("x", 800))
		}
		stderr, status := startSend(t, strings.NewReader(rows.String()), "--to", target.urls[name])
		testenv.Eventually(t, "a refusal", func() bool { return strings.Contains(stderr.String(), "full") })
		ids := map[string]bool{}
		testenv.Eventually(t, "the end", func() bool {
			ended := len(status) > 0
			for id := range target.drain(target.waiting()) {
				ids[id] = true
			}
			return ended
		})
		if <-status != 0 || len(ids) != n {
			t.Errorf("%s: got %d distinct ids, want %d: %s", name, len(ids), n, stderr)
		}
	}
}

func TestSendRepeatsTheSameIDsWhenAReplyIsLost(t *testing.T) {
	target := newSendTarget(t, jetstream.Options{})
	var requests atomic.Int32
	url := target.serve(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			target.gateway.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		}
		target.gateway.ServeHTTP(w, r)
	})
	stderr, status := startSend(t, strings.NewReader(`{"response": "a"}`), "--to", url)
	if <-status != 0 || target.waiting() != 2 || len(target.drain(2)) != 1 {
		t.Errorf("want one id, sent twice: %s", stderr)
	}
}

func TestSendDoesNotHoldBackSlowInput(t *testing.T) {
	target := newSendTarget(t, jetstream.Options{})
	stdin, producer := io.Pipe()
	stderr, status := startSend(t, stdin, "--to", target.urls["gateway"], "--rate", "100")
	for sent := 1; sent <= 2; sent++ {
		fmt.Fprintln(producer, `{"response": "a"}`)
		testenv.Eventually(t, "the row", func() bool { return target.waiting() == sent })
	}
	_ = producer.Close()
	if <-status != 0 {
		t.Error(stderr)
	}
}

func TestSendFailsClearly(t *testing.T) {
	target := newSendTarget(t, jetstream.Options{})
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	for _, c := range []struct{ rows, to, want string }{
		{"", target.urls["gateway"], "holds no events"},
		{`{"response": ""}`, strings.Replace(gone.URL, "//", "//user:secret@", 1), `start "plumbline up"`},
		{`{"response": ""}`, target.serve(func(http.ResponseWriter, *http.Request) {}), "without accepting"},
		{`{"response": ""}`, strings.Replace(gone.URL, "http://", "kafka://user:secret@", 1) + "?sasl=plain", "cannot reach kafka://127.0.0.1"},
		{`{"response": ""}`, "kafka://user:secret@127.0.0.1:1", "sasl=plain"},
		{`{"response": ""}`, "ftp://127.0.0.1", "--to must be"},
	} {
		stderr, status := startSend(t, strings.NewReader(c.rows), "--to", c.to)
		if <-status != 1 || !strings.Contains(stderr.String(), c.want) || strings.Contains(stderr.String(), "secret") {
			t.Errorf("want %q, got: %s", c.want, stderr)
		}
	}
}

func TestRetryAfter(t *testing.T) {
	read := func(value string) time.Duration { return pause.RetryAfter(http.Header{"Retry-After": {value}}) }
	date := read(time.Now().Add(time.Hour).UTC().Format(http.TimeFormat))
	if read("7") != 7*time.Second || read("") != 0 || read("0") <= 0 || read("1e300") != 24*time.Hour || date < 50*time.Minute || date > time.Hour {
		t.Errorf("got %v, %v, %v and %v", read("7"), read(""), read("0"), date)
	}
}
