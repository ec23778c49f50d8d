package cli

import (
	"errors"
	"os"
	"strings"
	"testing"

	"plumbline/internal/testenv"
)

func TestBenchWritesTheTableThePageAndItsWarningsApart(t *testing.T) {
	t.Chdir(t.TempDir())
	err := errors.Join(
		os.WriteFile("rows.csv", []byte("claim,context\nIt opens at nine.,It opens at nine.\n"), 0o600),
		os.WriteFile("run.yaml", []byte(`{output_path: out, eval_datasets: [rows.csv], pipeline: [{Rouge: {claim_column: claim, "\e[2J": 1}}]}`), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr testenv.Buffer
	status := Run(t.Context(), []string{"bench", "--report", "pages/a.html", "run.yaml"}, nil, &stdout, &stderr)
	if _, err := os.Stat("pages/a.html"); err != nil || status != 0 || !strings.Contains(stdout.String(), "100.0") {
		t.Errorf("status %d, %v: %s%s", status, err, stdout.String(), stderr.String())
	}
	if !strings.Contains(stderr.String(), "is unknown") || strings.Contains(stderr.String(), "\x1b") {
		t.Errorf("it said %q", stderr.String())
	}
	if status := Run(t.Context(), []string{"bench"}, nil, &stdout, &stderr); status != exitUsage {
		t.Errorf("with no argument, status %d", status)
	}
}
