package e2e

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func (s system) inline(t *testing.T, query, event string) string {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.HTTP+"/v1/check"+query, strings.NewReader(event))
	must(t, err)
	reply, err := http.DefaultClient.Do(request)
	must(t, err)
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	must(t, err)
	return reply.Status + " " + string(body)
}

func TestThePolicyComesFromFileVariableFlagAndParameter(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "config.yaml")
	must(t, os.WriteFile(file, []byte("level: high\npolicy:\n  mode: block\n  block_from: medium\n  block_text: From the file.\n  warning_text: From the file.\n"), 0o600))
	cmd := upCommand(t, t.TempDir(), "--pipeline", "fast-then-correct", "--config", file, "--on-unverifiable", "block")
	cmd.Env = append(cmd.Environ(), "PLUMBLINE_WARNING_TEXT=Vorsicht: ungeprüft.", "PLUMBLINE_KNOWLEDGE_BASE=")
	s := start(t, cmd)
	contains(t, s.inline(t, "", wrongReturn), `"verdict":"hallucinated"`, `"delivery":{"action":"block","text":"From the file.","mode":"block","cause":"hallucinated"}`)
	contains(t, s.inline(t, "", `{"response": "The moon is cheese."}`), `"action":"block"`, `"cause":"unverifiable"`)
	contains(t, s.inline(t, "?mode=flag_response", wrongReturn), `45 days.\n\nVorsicht: ungeprüft."`)
	contains(t, s.inline(t, "?mode=correct", wrongReturn), `"action":"correct"`, `30 days.","mode":"correct"`)
	contains(t, s.inline(t, "?mode=silent", wrongReturn), `"action":"deliver"`, `45 days.","mode":"silent"`)
	contains(t, s.inline(t, "?mode=log", wrongReturn), `"action":"deliver"`)
	contains(t, s.inline(t, "?pipeline=factcheck", wrongReturn), "400 ", "--knowledge-base")
	contains(t, s.get("/metrics"), `plumbline_gateway_deliveries_total{action="deliver",cause="hallucinated"} 2`)
	s.interrupt(os.Interrupt)
	if log := s.Output(); strings.Count(log, "did not pass its check") != 1 || strings.Contains(log, "45 days") || strings.Contains(log, "factcheck") {
		t.Errorf("the log should have the one line of the mode log, without the answer:\n%s", log)
	}
}

func TestTheLevelAndTheTimeLimitNeedNoPipelineFile(t *testing.T) {
	t.Parallel()
	check := func(flags ...string) (string, int) {
		cmd := exec.CommandContext(t.Context(), binary(t), append([]string{"check", "--pipeline", "fast", "-"}, flags...)...)
		cmd.Stdin = strings.NewReader(`{"contexts": ["The ferry sails at noon from the north pier."], "response": "The ferry leaves at noon from the busy north pier."}`)
		return run(t, cmd)
	}
	for level, verdict := range map[string]string{"low": "supported", "high": "hallucinated"} {
		output, _ := check("--level", level)
		contains(t, output, `"verdict":"`+verdict+`"`)
	}
	output, status := check("--max-processing-time", "1ns")
	if contains(t, output, `"verdict":"error"`, "max_processing_time of 1ns"); status != 1 {
		t.Errorf("exit status %d", status)
	}
}
