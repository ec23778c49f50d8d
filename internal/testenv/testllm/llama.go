package testllm

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"plumbline/internal/testenv"
)

// Model is the name of the model that Llama serves: SmolLM2-135M-Instruct.
const Model = "smollm2"

var listening = regexp.MustCompile(`listening on (http://127\.0\.0\.1:[1-9]\d*)\s`)

// Llama starts a real llama.cpp server, with a context of 2,048 tokens, that stops with the test. It returns its base_url.
// PLUMBLINE_TEST_LLAMA must name the folder that .ci/install-llama prints.
// So small a model proves the protocol, and gives real malformed replies.
func Llama(tb testing.TB) string {
	tb.Helper()
	home := os.Getenv("PLUMBLINE_TEST_LLAMA")
	if home == "" {
		testenv.Unavailable(tb, "needs llama.cpp: export PLUMBLINE_TEST_LLAMA=$(.ci/install-llama)")
	}
	var log testenv.Buffer
	//nolint:gosec // The program is the one that the user installed for this test.
	server := exec.CommandContext(tb.Context(), filepath.Join(home, "env", "bin", "llama-server"),
		"--model", filepath.Join(home, "smollm2.gguf"), "--alias", Model, "--host", "127.0.0.1", "--port", "0",
		"--ctx-size", "2048", "--parallel", "1", "--threads", "1", "--no-warmup")
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		tb.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = server.Wait() // It is killed when the test ends.
	}()
	tb.Cleanup(func() { <-ended })
	var address string
	testenv.Eventually(tb, "llama-server to load its model", func() bool {
		select {
		case <-ended:
			tb.Fatalf("llama-server ended:\n%s", log.String())
		default:
		}
		if match := listening.FindStringSubmatch(log.String()); match != nil {
			address = match[1]
		}
		return address != "" && healthy(tb.Context(), address)
	})
	return address + "/v1"
}

func healthy(ctx context.Context, address string) bool {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"/health", nil)
	if err != nil {
		return false
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}
