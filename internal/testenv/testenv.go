// Package testenv holds what the tests of several packages need.
package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// patience bounds a wait. It is generous because it only matters to a test that is about to fail.
const patience = 2 * time.Minute

// Root returns the folder that holds go.mod. Call it before changing the working directory.
func Root(tb testing.TB) string {
	tb.Helper()
	dir, err := os.Getwd()
	if err != nil {
		tb.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			tb.Fatal("no go.mod above the working directory")
		}
		dir = parent
	}
}

// Shared returns the path of a file in the folder "shared" beside the repository, such as "data/behaviour.jsonl".
// Without that file the test is Unavailable.
func Shared(tb testing.TB, relative string) string {
	tb.Helper()
	path := filepath.Join(Root(tb), "..", "shared", filepath.FromSlash(relative))
	if _, err := os.Stat(path); err != nil {
		Unavailable(tb, "needs ../shared/%s: %v", relative, err)
	}
	return path
}

// Unavailable ends a test that lacks something from outside the repository.
// The test is skipped, except with CI=true, where it fails.
func Unavailable(tb testing.TB, format string, args ...any) {
	tb.Helper()
	if os.Getenv("CI") == "true" {
		tb.Fatalf(format, args...)
	}
	tb.Skipf(format, args...)
}

// Eventually polls until condition holds, and fails the test if it never does. what completes "waiting for".
func Eventually(tb testing.TB, what string, condition func() bool) {
	tb.Helper()
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !condition(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up after %s waiting for %s", patience, what)
		}
		time.Sleep(pause)
	}
}

// Buffer collects output that a test reads while other goroutines still write it.
type Buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
