package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"plumbline/internal/launch"
	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testkafka"
	"plumbline/internal/testenv/testnats"
)

const storePassword = "made-up-for-a-test" //nolint:gosec // It is made up.

func serveCommand(t *testing.T, service string, args ...string) *exec.Cmd {
	t.Helper()
	return launch.ServeCommand(t.Context(), binary(t), service, args...)
}

func serveStore(t *testing.T, address string) system {
	t.Helper()
	cmd := serveCommand(t, "store", "--data", t.TempDir(), "--listen", address)
	cmd.Env = append(cmd.Env, "PLUMBLINE_STORE_PASSWORD="+storePassword)
	return start(t, cmd)
}

func storeDSN(address, password string) string {
	return "http://plumbline:" + password + "@" + strings.TrimPrefix(address, "http://") + "/plumbline"
}

// reserve holds an address for a server that starts later. Until release is called, it hangs up on every caller.
func reserve(t *testing.T) (address string, release func()) {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	release = func() { _ = listener.Close() }
	t.Cleanup(release)
	return listener.Addr().String(), release
}

func (s system) answers(route string, want int) {
	s.t.Helper()
	if status, body, err := s.Get(s.t.Context(), route); err != nil || status != want {
		s.t.Errorf("%s: %d %s %v, want %d", route, status, body, err, want)
	}
}

func (s system) awaitMetric(pattern string) {
	s.t.Helper()
	series := regexp.MustCompile("(?m)^" + pattern + "$")
	testenv.Eventually(s.t, pattern, func() bool { return series.MatchString(s.get("/metrics")) })
}

func TestSeparateServicesOnNATS(t *testing.T) {
	t.Parallel()
	address, release := reserve(t)
	separateServices(t, []string{"--bus", "nats://" + address}, func() {
		release()
		startNATS(t, t.TempDir(), address)
	})
}

func kafkaURL(t *testing.T) string {
	t.Helper()
	return "kafka://" + testkafka.Shared(t).Address + "?partitions=2&lease=3s"
}

func TestSeparateServicesOnKafka(t *testing.T) {
	t.Parallel()
	separateServices(t, []string{"--bus", kafkaURL(t), "--topic-prefix", "separate"}, func() {})
}

func TestUpOnKafka(t *testing.T) {
	t.Parallel()
	s := up(t, t.TempDir(), "--pipeline", "fast", "--bus", kafkaURL(t), "--topic-prefix", "together")
	send(t, s.HTTP, events(t, 0, 20))
	s.holdsExactly(20)
	s.interrupt(syscall.SIGTERM)
}

// separateServices starts the services before the bus, takes events before there is a store or a worker
// for the second stage, and then kills a replica.
func separateServices(t *testing.T, bus []string, startBus func()) {
	const n = 150
	storeAt, releaseStore := reserve(t)
	service := func(name string, args ...string) system {
		args = append(append(args, bus...), "--pipeline", "fast", "--clickhouse", storeDSN(storeAt, storePassword))
		return begin(t, serveCommand(t, name, args...))
	}
	gateway, first, sinks := service("gateway"), service("worker", "--stage", "sentencize"), []system{service("sink"), service("sink")}
	startBus()
	must(t, gateway.AwaitReady())
	send(t, gateway.HTTP, events(t, 0, n))
	gateway.awaitMetric(fmt.Sprintf(`plumbline_stage_lag{stage="detect"} %d`, n))
	gateway.awaitMetric(`plumbline_stage_age_seconds{stage="detect"} [0-9.]*[1-9][0-9.]*`)
	gateway.answers("/readyz", http.StatusOK)
	gateway.answers("/v1/stats", http.StatusServiceUnavailable)
	sinks[0].answers("/healthz", http.StatusOK)
	sinks[0].answers("/readyz", http.StatusServiceUnavailable)

	releaseStore()
	store := serveStore(t, storeAt)
	doomed, second := service("worker", "--stage", "detect"), service("worker", "--stage", "detect")
	must(t, doomed.AwaitReady())
	send(t, gateway.HTTP, events(t, n/2, 2*n))
	doomed.Stop(os.Kill)
	testenv.Eventually(t, "the gateway to reach the store", func() bool { return strings.Contains(gateway.get("/readyz"), `"ok"`) })
	gateway.holdsExactly(2 * n)

	for _, s := range append(sinks, gateway, first, second, store) {
		must(t, s.AwaitReady())
		s.answers("/readyz", http.StatusOK)
		s.interrupt(syscall.SIGTERM)
	}
}

func TestWaitingServicesTakePortsOfTheirOwnAndStopCleanly(t *testing.T) {
	t.Parallel()
	away, _ := reserve(t)
	taken := map[string]bool{}
	for _, name := range []string{"worker", "worker", "sink"} {
		cmd := launch.Command(t.Context(), binary(t), "serve", name, "--pipeline", "fast", "--bus", "nats://"+away, "--clickhouse", storeDSN(away, "x"))
		s := begin(t, cmd)
		defer s.interrupt(syscall.SIGTERM)
		s.answers("/healthz", http.StatusOK)
		s.answers("/readyz", http.StatusServiceUnavailable)
		contains(t, s.get("/metrics"), "go_goroutines")
		taken[s.HTTP] = true
	}
	if len(taken) != 3 {
		t.Errorf("got %v", taken)
	}
}

func TestAWrongPasswordOrSettingEndsAServiceAtOnce(t *testing.T) {
	t.Parallel()
	guarded := testnats.Start(t, &server.Options{Username: "u", Password: "right"})
	bus, wrongDSN := startNATS(t, t.TempDir(), "127.0.0.1:0").URL(), storeDSN(serveStore(t, "127.0.0.1:0").HTTP, "mistyped")

	for _, c := range []struct{ args, want string }{
		{"worker --bus nats://u:mistyped@" + guarded.Address(), "authorization"},
		{"worker --bus nats://u:right@" + guarded.Address(), "jetstream"},
		{"sink --bus " + bus + " --clickhouse " + wrongDSN, "password"},
		{"gateway --bus " + bus + " --clickhouse " + wrongDSN, "password"},
		{"worker --bus " + bus + " --stage correct", `no stage "correct"; it has sentencize, detect`},
		{"worker --bus " + bus + " --input-topic nowhere", "nowhere"},
		{"worker", "--bus"},
		{"sink --bus " + bus, "--clickhouse"},
	} {
		args := strings.Fields(c.args + " --pipeline fast")
		output, status := run(t, serveCommand(t, args[0], args[1:]...))
		if status != 1 || !strings.Contains(strings.ToLower(output), c.want) || strings.Contains(output, "mistyped") {
			t.Errorf("serve %s: exit status %d, want 1 and %q:\n%s", c.args, status, c.want, output)
		}
	}
}

func TestAWorkerLoadsOnlyTheModelsOfItsStages(t *testing.T) {
	t.Parallel()
	cmd := serveCommand(t, "worker", "--bus", startNATS(t, t.TempDir(), "127.0.0.1:0").URL(), "--stage", "sentencize", "--stage", "correct")
	hub, _ := reserve(t)
	cmd.Env = append(cmd.Env, "HF_ENDPOINT=http://"+hub, "HF_HOME="+t.TempDir(), "HF_HUB_CACHE=")
	contains(t, start(t, cmd).Output(), "sentencize > (detect+patterns) > correct > (recheck)")
}
