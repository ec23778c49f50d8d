package e2e

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"plumbline/internal/testenv"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
)

// stopMidway sends the events and stops the process as the first result appears. It returns how
// many results were stored by then.
func (s system) stopMidway(data, lines string, signal os.Signal) (stored int) {
	t := s.t
	t.Helper()
	conn, err := nats.Connect(s.NATS, nats.NoReconnect())
	must(t, err)
	defer conn.Close()
	// The stream confirms the last line only after it has stored them all.
	all := strings.Split(strings.TrimSpace(lines), "\n")
	for _, line := range all[:len(all)-1] {
		must(t, conn.Publish("plumbline.responses", []byte(line)))
	}
	results, err := conn.SubscribeSync("plumbline.results")
	must(t, err)
	_, err = conn.Request("plumbline.responses", []byte(all[len(all)-1]), time.Minute)
	must(t, err)
	_, err = results.NextMsg(time.Minute)
	must(t, err)
	if state := s.Stop(signal); signal != os.Kill && !state.Success() {
		t.Fatalf("up ended with %s", state)
	}
	_, err = fmt.Sscan(sql(t, data, "SELECT count() FROM results"), &stored)
	must(t, err)
	return stored
}

var busy = regexp.MustCompile(`(?m)^plumbline_stage_lag\S+ [^0]`)

func TestKillsLoseNothingAndResendingAddsNothing(t *testing.T) {
	t.Parallel()
	const each, kills = 400, 3
	data := t.TempDir()
	for i := range kills {
		stored := up(t, data, "--pipeline", "fast").stopMidway(data, events(t, i*each, (i+1)*each), os.Kill)
		if stored >= (i+1)*each {
			t.Fatal("the kill came after the work")
		}
	}
	s := up(t, data, "--pipeline", "fast")
	s.holdsExactly(kills * each)

	send(t, s.HTTP, events(t, 0, each))
	send(t, s.NATS, events(t, each, 2*each))
	testenv.Eventually(t, "the repeats to pass", func() bool { return !busy.MatchString(s.get("/metrics")) })
	s.interrupt(os.Interrupt)
	if got := sql(t, data, "SELECT count(), uniqExact(id) FROM results"); got != fmt.Sprintf("%d\t%[1]d", kills*each) {
		t.Errorf("rows and ids: %s", got)
	}
}

func TestBacklogOutlivesAStopAndAChangeOfPipeline(t *testing.T) {
	t.Parallel()
	const n = 2000
	data := t.TempDir()
	stored := up(t, data, "--pipeline", "fast").stopMidway(data, events(t, 0, n), syscall.SIGTERM)
	if stored == 0 {
		t.Error("the work in flight was not stored")
	}
	byPipeline := map[string]int{}
	for _, result := range up(t, data, "--pipeline", "passthrough").holdsExactly(n) {
		byPipeline[result.Pipeline]++
	}
	if byPipeline["fast"] < stored || byPipeline["passthrough"] == 0 {
		t.Errorf("got %v, with %d stored before the change", byPipeline, stored)
	}
}

func TestSecondSignalEndsAtOnce(t *testing.T) {
	t.Parallel()
	s := up(t, t.TempDir(), "--pipeline", "passthrough")
	// A request whose body never comes keeps the drain going.
	conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", strings.TrimPrefix(s.HTTP, "http://"))
	must(t, err)
	defer conn.Close()
	fmt.Fprint(conn, "POST /v1/events HTTP/1.1\r\nHost: 127.0.0.1\r\nExpect: 100-continue\r\nContent-Length: 100\r\n\r\n")
	_, err = conn.Read(make([]byte, 1))
	must(t, err)

	// Two signals at the same instant count as one, so they keep coming until the process is gone.
	testenv.Eventually(t, "the end", func() bool { return s.Process.Signal(syscall.SIGTERM) != nil })
	if state := s.Stop(syscall.SIGTERM); state.Exited() {
		t.Errorf("up went on draining, and ended with %s", state)
	}
}

func TestEventInFlightDuringManyDeathsGetsItsResult(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir(), "127.0.0.1:0")
	b, err := server.Open(t.Context(), jetstream.Options{})
	must(t, err)
	defer b.Close()
	send(t, server.URL(), events(t, 0, 1))
	for range 10 {
		member, err := b.Subscribe(t.Context(), b.Topics().Responses(), bus.GroupWorker)
		must(t, err)
		_, err = member.Fetch(t.Context(), 1)
		must(t, err)
		must(t, member.Close())
	}
	s := up(t, t.TempDir(), "--pipeline", "fast", "--bus", server.URL())
	s.holdsExactly(1)
	if strings.Contains(s.Output(), "WARN") {
		t.Error("the trial process did not work")
	}
}

func TestWorkGoesOnAfterTheBrokerRestarts(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := startNATS(t, dir, "127.0.0.1:0")
	url := server.URL()
	s := up(t, t.TempDir(), "--pipeline", "fast", "--bus", url)
	send(t, s.HTTP, events(t, 0, 200))
	server.Close()
	server = startNATS(t, dir, strings.TrimPrefix(url, "nats://"))
	send(t, s.HTTP, events(t, 200, 220))
	s.holdsExactly(220)

	server.Close()
	s.interrupt(os.Interrupt)
}
