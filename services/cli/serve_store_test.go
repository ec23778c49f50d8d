package cli

import (
	"context"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testcert"
	"plumbline/internal/testenv/teststore"
)

func TestServeStore(t *testing.T) {
	teststore.Library(t)
	certificates := testcert.New(t)
	args := []string{
		"serve", "store", "--data", t.TempDir(), "--listen", "127.0.0.1:0",
		"--tls-cert", certificates.Server.Cert, "--tls-key", certificates.Server.Key,
	}
	var output testenv.Buffer
	t.Setenv(storePasswordVariable, "")
	if Run(t.Context(), args, nil, &output, &output) != exitFailure || !strings.Contains(output.String(), "needs a password") {
		t.Fatalf("with no password: %s", output.String())
	}

	t.Setenv(storePasswordVariable, "hunter2")
	ctx, stop := context.WithCancel(t.Context())
	status := make(chan int, 1)
	go func() { status <- Run(ctx, args, nil, &output, &output) }()
	defer func() {
		if stop(); <-status != 0 || strings.Contains(output.String(), "hunter2") {
			t.Errorf("it ended with: %s", output.String())
		}
	}()
	ready := regexp.MustCompile(`Store ready at (https://\S+)\n`)
	testenv.Eventually(t, "the store", func() bool { return ready.MatchString(output.String()) || len(status) > 0 })
	if len(status) > 0 {
		t.Fatal(output.String())
	}
	address := ready.FindStringSubmatch(output.String())[1]

	dsn := address + "?tls_ca=" + certificates.Client.CA + "&password="
	if status, stdout, stderr := runSQLCommand(t, "", "--clickhouse", dsn+"hunter2", "SELECT count() FROM results"); status != 0 || stdout != "0\n" {
		t.Errorf("status %d, output %q, errors %q", status, stdout, stderr)
	}
	if status, _, stderr := runSQLCommand(t, "", "--clickhouse", dsn+"wrong", "SELECT 1"); status == 0 || !strings.Contains(stderr, "Authentication failed") {
		t.Errorf("a wrong password: status %d, errors %q", status, stderr)
	}
	config, err := certificates.Client.Client()
	if err != nil {
		t.Fatal(err)
	}
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
	for path, want := range map[string]int{"/healthz": 200, "/readyz": 200, "/?query=SELECT+1": 403} {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, address+path, nil)
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("%s: %s, want %d", path, response.Status, want)
		}
	}
}
