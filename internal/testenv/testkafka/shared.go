package testkafka

import (
	"context"
	"os"
	"sync"
	"testing"

	"plumbline/internal/testenv"
)

var shared struct {
	once   sync.Once
	dir    string
	broker *Broker
	err    error
}

// Shared returns the one secure broker of a package's tests, and starts it on the first call.
// Without Variable the test is testenv.Unavailable. Tests keep apart by their topic prefixes, and
// one that stops the broker must not be parallel and must start it again. TestMain must call Main.
func Shared(tb testing.TB) *Broker {
	tb.Helper()
	jars := os.Getenv(Variable)
	if jars == "" {
		testenv.Unavailable(tb, "needs Kafka: export %s=$(.ci/install-kafka)", Variable)
	}
	shared.once.Do(func() {
		if shared.dir, shared.err = os.MkdirTemp("", "kafka"); shared.err == nil { //nolint:usetesting // It outlasts the test.
			shared.broker, shared.err = Start(context.WithoutCancel(tb.Context()), Options{Jars: jars, Dir: shared.dir, Secure: true})
		}
	})
	if shared.err != nil {
		tb.Fatal(shared.err)
	}
	return shared.broker
}

// Main runs a package's tests, and then removes the shared broker if any of them used it.
func Main(m *testing.M) {
	m.Run()
	if shared.broker != nil {
		shared.broker.Kill()
	}
	_ = os.RemoveAll(shared.dir) // At worst a temporary folder stays.
}
