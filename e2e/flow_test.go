package e2e

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"plumbline/internal/testenv"
	"plumbline/pkg/record"
)

const wrongReturn = `{"id": "r-1", "question": "How long do I have to return a jacket?",` +
	` "contexts": ["Returns are accepted within 30 days."], "response": "Returns are accepted within 45 days."}` + "\n"

func TestDefaultPipelineCorrectsAndRechecks(t *testing.T) {
	t.Parallel()
	s := up(t, t.TempDir(), "--pipeline", "detect-then-correct")
	send(t, s.HTTP, wrongReturn+strings.NewReplacer("r-1", "r-2", "45", "30").Replace(wrongReturn)+events(t, 0, 2))
	s.settle(4)
	results := s.export()

	wrong, right := results["r-1"], results["r-2"]
	if wrong.Verdict != record.Hallucinated || *wrong.Corrected != "Returns are accepted within 30 days." ||
		wrong.Recheck == nil || wrong.Recheck.Verdict != record.Supported || len(wrong.Stages) != 5 {
		t.Errorf("the false answer gave %+v", wrong)
	}
	if right.Verdict != record.Supported || len(right.Edits) != 0 {
		t.Errorf("the true answer gave %+v", right)
	}
	contains(t, s.get("/metrics"), `plumbline_stage_lag{stage="recheck"}`, `plumbline_stage_run_seconds_count{stage="correct"}`)
	s.interrupt(os.Interrupt)
}

func TestEvaluationSetIsStoredOnce(t *testing.T) {
	t.Parallel()
	file, err := os.Open(testenv.Shared(t, "data/ragtruth.eval.jsonl.gz"))
	must(t, err)
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	must(t, err)
	lines, err := io.ReadAll(unzipped)
	must(t, err)

	s := up(t, t.TempDir(), "--pipeline", "fast")
	send(t, s.HTTP, string(lines))
	if stats := s.settle(913); stats.Finished != 913 || len(s.export()) != 913 {
		t.Errorf("got %+v", stats)
	}
}

func TestNATSClientsPublishAndSubscribe(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := up(t, data, "--pipeline", "fast")
	conn, err := nats.Connect(s.NATS)
	must(t, err)
	defer conn.Close()
	results, err := conn.SubscribeSync("plumbline.results")
	must(t, err)

	must(t, conn.Publish("plumbline.responses", []byte(wrongReturn)))
	message, err := results.NextMsg(time.Minute)
	must(t, err)
	var result record.Result
	must(t, json.Unmarshal(message.Data, &result))
	if result.ID != "r-1" || result.Pipeline != "fast" || result.Verdict != record.Hallucinated {
		t.Errorf("got %s", message.Data)
	}

	for _, data := range []string{`{"response": "No id."}`, `{"response": "No id."}`, `{"response": 7}`} {
		must(t, conn.Publish("plumbline.responses", []byte(data)))
	}
	if stats := s.settle(4); stats.Received != 4 || stats.Finished != 3 || stats.DeadLetters != 1 {
		t.Errorf("got %+v", stats)
	}
	contains(t, sql(t, data, "SELECT reason, payload FROM dead_letters"), "response: ", `{"response": 7}`)
}

func TestLargestEventIsStored(t *testing.T) {
	t.Parallel()
	s := up(t, t.TempDir(), "--pipeline", "fast")
	var passages strings.Builder
	for i := 0; passages.Len() < record.MaxEventBytes-1000; i++ {
		fmt.Fprintf(&passages, "Shelf %d of the north warehouse holds jackets & boots that customers have ordered for the winter. ", i)
	}
	send(t, s.HTTP, strings.Replace(wrongReturn, `["`, `["`+passages.String()+`", "`, 1))
	if stats := s.settle(1); stats.Finished != 1 || stats.Verdicts[record.Error] != 0 {
		t.Errorf("got %+v", stats)
	}
	contains(t, s.get("/v1/results/r-1"), "Shelf 0 of", "Returns are accepted within 30 days.")
}

func TestLargestFalseAnswerGetsItsVerdict(t *testing.T) {
	if os.Getenv("PLUMBLINE_TEST_LARGE") == "" {
		testenv.Unavailable(t, "set PLUMBLINE_TEST_LARGE=1 to check a result of 100 MB, which takes about a minute")
	}
	t.Parallel()
	path := filepath.Join(t.TempDir(), "signals.yaml")
	const stages = "stages: [sentencize, {stage: detect, model: none}, correct, {stage: recheck, model: none}]"
	must(t, os.WriteFile(path, []byte(stages), 0o600))
	s := up(t, t.TempDir(), "--pipeline", path)
	var response strings.Builder
	for i := 0; response.Len() < record.MaxEventBytes-1000; i++ {
		fmt.Fprintf(&response, "Returns are accepted within %d days. ", 31+i)
	}
	send(t, s.HTTP, strings.Replace(wrongReturn, "Returns are accepted within 45 days.", response.String(), 1))
	for _, stage := range []string{"detect", "correct", "recheck"} {
		s.awaitMetric(`plumbline_stage_run_seconds_count{stage="` + stage + `"} [1-9]`)
	}
	s.settle(1)
	result := s.export()["r-1"]
	if result.Verdict != record.Hallucinated || len(result.Spans) < 100_000 || len(result.Edits) == 0 || result.Recheck == nil {
		t.Errorf("got %s (%s%s) with %d spans and %d edits", result.Verdict, result.Reason, result.CorrectionError, len(result.Spans), len(result.Edits))
	}
}

func TestExternalBusWithAPrefix(t *testing.T) {
	t.Parallel()
	server := startNATS(t, t.TempDir(), "127.0.0.1:0")
	early := sendCommand(t, server.URL(), events(t, 0, 20))
	early.Env = append(early.Env, "PLUMBLINE_TOPIC_PREFIX=team.qa")
	if output, status := run(t, early); status != 0 {
		t.Fatal(output)
	}
	up(t, t.TempDir(), "--pipeline", "fast", "--bus", server.URL(), "--topic-prefix", "team.qa").holdsExactly(20)
}

func TestDemoRunsTheRealChain(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	s := up(t, data, "--pipeline", "fast", "--demo")
	testenv.Eventually(t, "a summary", func() bool { return strings.Contains(s.Output(), " checked: ") })
	_, query, _ := strings.Cut(s.Output(), `"SELECT `)
	query, _, _ = strings.Cut(query, " FORMAT ")
	sql(t, data, "SELECT "+query)
	s.interrupt(os.Interrupt)
	if got := sql(t, data, "SELECT DISTINCT pipeline, tags['demo'] FROM results"); got != "fast\ttrue" {
		t.Errorf("got %q", got)
	}
}
