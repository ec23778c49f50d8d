package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// refuses checks that a command fails with one line that holds each part.
func refuses(t *testing.T, cmd *exec.Cmd, parts ...string) {
	t.Helper()
	output, status := run(t, cmd)
	if status != 1 || strings.Count(output, "\n") != 1 {
		t.Errorf("exit status %d, want 1 and one line:\n%s", status, output)
	}
	contains(t, output, parts...)
}

func TestPortInUse(t *testing.T) {
	t.Parallel()
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	for _, flag := range []string{"--listen", "--nats-listen"} {
		refuses(t, upCommand(t, t.TempDir(), flag, taken.Addr().String()), taken.Addr().String()+" is in use", "with "+flag)
	}
}

func TestLockedFolder(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	first := up(t, data, "--pipeline", "passthrough")
	refuses(t, upCommand(t, data), data+" is in use", "--data")
	first.get("/readyz")
}

func TestMissingLibrary(t *testing.T) {
	t.Parallel()
	cmd := upCommand(t, t.TempDir(), "--pipeline", "fast")
	cmd.Env = append(cmd.Env, "PLUMBLINE_CHDB="+filepath.Join(t.TempDir(), "libchdb.so"))
	refuses(t, cmd, "PLUMBLINE_CHDB", "libchdb.so")
}

func TestWrongKeyInTheConfiguration(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "plumbline.yaml")
	must(t, os.WriteFile(path, []byte("pipeline: fast\nretension: 30d\n"), 0o600))
	refuses(t, upCommand(t, t.TempDir(), "--config", path), path+":2", "retension")
}

func TestUnreachableHub(t *testing.T) {
	t.Parallel()
	hub := httptest.NewServer(http.NotFoundHandler())
	hub.Close()
	cutOff := func(args ...string) *exec.Cmd {
		cmd := upCommand(t, t.TempDir(), args...)
		cmd.Env = append(cmd.Env, "HF_ENDPOINT="+hub.URL, "HF_HOME="+t.TempDir(), "HF_HUB_CACHE=")
		return cmd
	}
	s := start(t, cutOff())
	contains(t, s.Output(), "WARNING", "Pipeline  fast")
	send(t, s.HTTP, events(t, 0, 1))
	if result := s.holdsExactly(1)["e-0"]; result.Pipeline != "fast" {
		t.Errorf("got %+v", result)
	}

	output, status := run(t, cutOff("--pipeline", "detect"))
	if status != 1 {
		t.Errorf("a pipeline that was named gave the exit status %d", status)
	}
	contains(t, output, "hub cannot be reached")
}
