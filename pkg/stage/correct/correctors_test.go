package correct_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/pkg/stage"
	"plumbline/pkg/stage/correct"
)

const (
	sound  = "🥐 Returns are accepted within 30 days. Refunds go to the original card."
	faulty = "🥐 Returns are accepted within 45 days. Refunds go to the original card."
)

// correctWith runs answers through the signals and a correct stage with the given keys.
func correctWith(t *testing.T, keys string, responses ...string) []record.Result {
	t.Helper()
	parsed, err := pipeline.Parse("p.yaml", []byte("stages: [sentencize, {stage: detect, model: none}, {stage: correct, "+keys+"}]"), stage.Kinds(nil))
	if err != nil {
		t.Fatal(err)
	}
	runner, err := parsed.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var records []*record.Record
	for _, response := range responses {
		records = append(records, record.New(record.Event{Response: response, Contexts: []record.Context{{Text: sound}}}, time.Now()))
	}
	if err := runner.Run(t.Context(), records); err != nil {
		t.Fatal(err)
	}
	var results []record.Result
	for _, r := range records {
		if applied, err := record.Apply(r.Event.Response, r.Result.Edits); err != nil || applied != *r.Result.Corrected {
			t.Errorf("the edits give %q and not %q: %v", applied, *r.Result.Corrected, err)
		}
		results = append(results, r.Result)
	}
	return results
}

func wantCorrected(t *testing.T, r record.Result, want string) {
	t.Helper()
	if *r.Corrected != want || r.CorrectionError != "" {
		t.Errorf("got %q (%s), want %q", *r.Corrected, r.CorrectionError, want)
	}
}

func wantFailure(t *testing.T, r record.Result, want string) {
	t.Helper()
	if !strings.Contains(r.CorrectionError, want) || r.Verdict != record.Hallucinated || len(r.Spans) == 0 || *r.Corrected != faulty {
		t.Errorf("got %s, %q and the error %q, want the error %q", r.Verdict, *r.Corrected, r.CorrectionError, want)
	}
}

func llmKeys(corrector, url string) string {
	return fmt.Sprintf("corrector: %s, model: %s, base_url: %q, cache: {disable: true}", corrector, testllm.Model, url)
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return fmt.Sprintf("corrector: http, url: %q", server.URL)
}

func TestEveryCorrectorTakesEveryScopeAndUnit(t *testing.T) {
	for choice, wantCalls := range map[string]int{
		"scope: flagged, unit: answer": 1, "scope: all, unit: answer": 2, "scope: flagged, unit: sentence": 1, "scope: all, unit: sentence": 4,
	} {
		var mu sync.Mutex
		calls := map[string]int{}
		called := func(corrector string) {
			mu.Lock()
			defer mu.Unlock()
			calls[corrector]++
		}
		server := testllm.Script(t, func(r testllm.Request) testllm.Reply {
			if _, text, raw := strings.Cut(r.Prompt, "[Text] "); raw {
				called("fava")
				return testllm.Reply{Text: strings.NewReplacer("45", "<entity><mark>30</mark><delete>45</delete></entity>", "\n[Edited] ", "").Replace(text)}
			}
			called("llm")
			if _, text, _ := strings.Cut(r.User, "<text-"); strings.Contains(text, "45 days") {
				return testllm.Reply{Text: `{"edits": [{"find": "45 days", "replace": "30 days", "reason": "The limit is 30 days."}]}`}
			}
			return testllm.Reply{Text: `{"edits": []}`}
		})
		service := serve(t, func(w http.ResponseWriter, r *http.Request) {
			called("http")
			body, _ := io.ReadAll(r.Body)
			fmt.Fprintf(w, `{"corrected": %s}`, strings.Replace(gjson.GetBytes(body, "event.response").Raw, "45", "30", 1))
		})
		evidence := "corrector: evidence"
		if strings.Contains(choice, "all") {
			evidence += ", model: none"
		}
		for keys, want := range map[string]string{
			"corrector: identity": faulty, evidence: sound, service: sound, llmKeys("llm", server.URL): sound, llmKeys("fava", server.URL): sound,
		} {
			results := correctWith(t, keys+", "+choice, faulty, sound)
			wantCorrected(t, results[0], want)
			wantCorrected(t, results[1], sound)
		}
		if calls["llm"] != wantCalls || calls["fava"] != wantCalls || calls["http"] != wantCalls {
			t.Errorf("%s made the calls %v, want %d each", choice, calls, wantCalls)
		}
	}
}

func TestTheLLMsEditsAreMinimalAndHaveReasons(t *testing.T) {
	server := testllm.Say(t, "Here you go:\n```json\n"+`{"edits": [{"find": "within 45 days", "replace": "within 30 days", "reason": "It is 30."}]}`+"\n```")
	r := correctWith(t, llmKeys("llm", server.URL), faulty)[0]
	if want := (record.Edit{Start: 30, End: 32, Replacement: "30", Reason: "It is 30."}); len(r.Edits) != 1 || r.Edits[0] != want {
		t.Errorf("got %+v", r.Edits)
	}
}

func TestAnAnswerThatACorrectorEmptiesSaysSo(t *testing.T) {
	const invented = "Every customer gets a free bicycle in Lisbon."
	for corrector, reply := range map[string]string{
		"llm":  `{"edits": [{"find": "` + invented + `", "replace": "", "reason": "No source says so."}]}`,
		"fava": "<invented>" + invented + "</invented>",
	} {
		for _, unit := range []string{", unit: answer", ", unit: sentence"} {
			wantCorrected(t, correctWith(t, llmKeys(corrector, testllm.Say(t, reply).URL)+unit, invented)[0], correct.NothingLeft)
		}
	}
}

func TestAFailedLLMKeepsTheVerdict(t *testing.T) {
	edit := func(find string) string { return fmt.Sprintf(`{"find": %q, "replace": "x", "reason": "y"}`, find) }
	for _, c := range []struct {
		corrector string
		reply     testllm.Reply
		want      string
	}{
		{"llm", testllm.Reply{Refusal: "No."}, "refused"},
		{"llm", testllm.Reply{Text: `{"edits": []}`, Finish: "length"}, "cut off"},
		{"llm", testllm.Reply{Text: "It looks fine."}, "no list of edits"},
		{"llm", testllm.Reply{Text: `{"edits": [{"find": "45"}]}`}, "lacks find, replace or reason"},
		{"llm", testllm.Reply{Text: `{"edits": [` + edit("5 days") + `]}`}, "not in the text"},
		{"llm", testllm.Reply{Text: `{"edits": [` + edit("within 45") + "," + edit("45 days") + `]}`}, "overlap"},
		{"fava", testllm.Reply{Text: "I cannot help with that."}, "does not repeat the text"},
	} {
		wantFailure(t, correctWith(t, llmKeys(c.corrector, testllm.Sequence(t, c.reply).URL), faulty)[0], c.want)
	}
}

func TestAFailedServiceKeepsTheVerdict(t *testing.T) {
	for body, want := range map[string]string{
		"<html>": "did not reply", `{"corrected": null}`: "did not reply", `{"corrected": " "}`: "empty text", `{"corrected": "x", "version": {}}`: "version",
	} {
		wantFailure(t, correctWith(t, serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }), faulty)[0], want)
	}
	for want, handle := range map[string]http.HandlerFunc{
		`500: "out of memory"`: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, "out of memory", http.StatusInternalServerError)
		},
		"redirects": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/new", http.StatusFound) },
	} {
		wantFailure(t, correctWith(t, serve(t, handle), faulty)[0], want)
	}
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	wantFailure(t, correctWith(t, silent+", deadline: 50ms", faulty)[0], "deadline of 50ms")
}

func TestThePythonExample(t *testing.T) {
	python, err := exec.LookPath("python3")
	if err != nil {
		testenv.Unavailable(t, "the example needs python3")
	}
	t.Setenv("CORRECTOR_TOKEN", "made-up")
	service := exec.CommandContext(t.Context(), python, filepath.Join(testenv.Root(t), "docs", "examples", "corrector.py"), "0")
	stdout, err := service.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	service.Stderr = os.Stderr
	if err := service.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = service.Wait() })
	address, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	keys := fmt.Sprintf("corrector: http, url: %q", strings.TrimSpace(address))
	wantFailure(t, correctWith(t, keys, faulty)[0], "check token_env")
	for _, unit := range []string{"answer", "sentence"} {
		const opening = "Refunds go to the original card. "
		r := correctWith(t, keys+", token_env: CORRECTOR_TOKEN, unit: "+unit, opening+faulty)[0]
		if wantCorrected(t, r, opening+sound); r.CorrectorVersion != "example-1" {
			t.Errorf("the version is %q", r.CorrectorVersion)
		}
	}
}

// So small a model seldom writes usable edits. Whatever it writes must be paid for, and end as edits or as an error.
func TestARealServer(t *testing.T) {
	url := testllm.Llama(t)
	for _, corrector := range []string{"llm", "fava"} {
		r := correctWith(t, llmKeys(corrector, url)+", max_tokens: 48, timeout: 10m, limits: {timeout: 10m}", faulty)[0]
		t.Logf("%s gave %q, with the error %q", corrector, *r.Corrected, r.CorrectionError)
		if r.CorrectionError != "" {
			wantFailure(t, r, "reply")
		}
		if r.Verdict != record.Hallucinated || r.Metrics[record.InputTokens] < 40 || r.Metrics[record.OutputTokens] == 0 {
			t.Errorf("%s gave %s for %v", corrector, r.Verdict, r.Metrics)
		}
	}
}
