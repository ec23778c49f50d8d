package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"plumbline/internal/testenv"
	"plumbline/pkg/model/hub"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/record"
	"plumbline/schemas"
)

const exampleAnswers = "../../examples/answers.jsonl"

func runCheck(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errOut testenv.Buffer
	status = Run(t.Context(), append([]string{"check"}, args...), strings.NewReader(stdin), &out, &errOut)
	return status, out.String(), errOut.String()
}

func TestCheckKeepsOrderAndGoesOnAfterABadRow(t *testing.T) {
	var stdin strings.Builder
	for i := range 500 {
		fmt.Fprintf(&stdin, `{"id":%d,"response":"a"}`+"\n", i)
		if i == 1 {
			stdin.WriteString(`{"response":"a","contexts":[{"content":"c"}]}` + "\n")
		}
	}
	status, stdout, stderr := runCheck(t, stdin.String(), "--pipeline", "passthrough", "-")
	if status != 1 || !strings.Contains(stderr, "standard input: line 3: contexts[0].text: missing") || strings.Count(stdout, "\n") != 500 {
		t.Fatalf("status %d with %d results: %s", status, strings.Count(stdout, "\n"), stderr)
	}
	for i, line := range strings.Split(strings.TrimSpace(stdout), "\n") {
		var result record.Result
		if err := json.Unmarshal([]byte(line), &result); err != nil || result.ID != fmt.Sprint(i) || result.Verdict != record.Unverifiable || result.Reason == "" {
			t.Fatalf("result %d: %s, %v", i, line, err)
		}
	}
}

func TestCheckResultsFollowTheSchema(t *testing.T) {
	file := filepath.Join(t.TempDir(), "signals.yaml")
	source := "stages: [sentencize, {stage: detect, model: none}, correct, {stage: recheck, model: none}]"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(schemas.Result))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("urn:result", document), os.WriteFile(file, []byte(source), 0o600)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("urn:result")
	status, stdout, stderr := runCheck(t, "", "--pipeline", file, exampleAnswers)
	if status != 0 || !strings.Contains(stdout, `"corrected":"Returns are accepted within 30 days`) {
		t.Fatalf("status %d: %s%s", status, stdout, stderr)
	}
	for line := range strings.Lines(stdout) {
		result, err := jsonschema.UnmarshalJSON(strings.NewReader(line))
		if err := errors.Join(err, schema.Validate(result)); err != nil {
			t.Errorf("%s%v", line, err)
		}
	}
}

func TestCheckExitStatus(t *testing.T) {
	failing := filepath.Join(t.TempDir(), "failing.yaml")
	if err := os.WriteFile(failing, []byte(`stages: [{stage: passthrough, when: 'contexts[0].text != ""'}]`), 0o600); err != nil {
		t.Fatal(err)
	}
	const one = `{"response":"a"}`
	t.Setenv("PLUMBLINE_PIPELINE", "passthrough")
	for _, c := range []struct {
		stdin, args string
		status      int
		says        string
	}{
		{one, "-", 0, "1 row through passthrough"},
		{one, "--format text -", 0, "? unverifiable"},
		{"", "--pipeline fast " + exampleAnswers, 0, "Hallucination rate"},
		{"", "--pipeline fast --fail-above 1 " + exampleAnswers, 0, "left out"},
		{"", "--pipeline fast --fail-above 5% " + exampleAnswers, 1, "is above --fail-above 5%"},
		{one, "--fail-above 1 -", 1, "there is no rate"},
		{one, "--pipeline " + failing + " -", 1, "line 1: the passthrough stage failed"},
		{"", "-", 1, "standard input holds no events"},
		{"[" + one, "-", 1, "cut off"},
		{"", "absent.jsonl", 1, "there is no file absent.jsonl"},
		{"", ".", 1, "is a folder"},
		{one, "--pipeline fasst -", 1, `did you mean "fast"?`},
		{one, "--fail-above 5 -", 2, "such as 0.05 or 5%"},
		{one, "--fail-above NaN -", 2, "such as 0.05 or 5%"},
		{one, "--format xml -", 2, "expected text, json or auto"},
		{one, "", 2, "expected one file of events"},
	} {
		if status, stdout, stderr := runCheck(t, c.stdin, strings.Fields(c.args)...); status != c.status || !strings.Contains(stdout+stderr, c.says) {
			t.Errorf("check %s: status %d, want %d and %q:\n%s", c.args, status, c.status, c.says, stderr)
		}
	}
}

func TestABadVariableIsNamed(t *testing.T) {
	t.Setenv("PLUMBLINE_FAIL_ABOVE", "often")
	if status, _, stderr := runCheck(t, "", "-"); status != 2 || !strings.Contains(stderr, "PLUMBLINE_FAIL_ABOVE") {
		t.Errorf("status %d: %s", status, stderr)
	}
}

func TestCheckAnswersAnOpenPipeAndStopsWhenInterrupted(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	stdin, feed := io.Pipe()
	defer feed.Close()
	results, stdout := io.Pipe()
	status := make(chan int)
	go func() {
		status <- Run(ctx, []string{"check", "--pipeline", "passthrough", "-"}, stdin, stdout, io.Discard)
	}()
	fmt.Fprintln(feed, `{"id":"first","response":"a"}`)
	if line, err := bufio.NewReader(results).ReadString('\n'); err != nil || !strings.Contains(line, `"first"`) {
		t.Errorf("got %q, %v", line, err)
	}
	interrupt()
	if got := <-status; got != exitInterrupted {
		t.Errorf("status %d", got)
	}
}

// hubless is any stage of the built-in pipelines on a machine where opening a model fails with err.
type hubless struct {
	Model string `yaml:"model"`

	err error
}

func (*hubless) Describe() (pipeline.Description, error) {
	return pipeline.Description{Gives: []pipeline.Part{pipeline.Verdict, pipeline.Correction}}, nil
}

func (h *hubless) Open(context.Context) (pipeline.Stage, error) {
	if h.Model == "none" {
		return nil, nil
	}
	return nil, h.err
}

func TestOnlyAnUnnamedPipelineFallsBack(t *testing.T) {
	for _, c := range []struct {
		name      string
		err       error
		fallsBack bool
	}{
		{"", hub.ErrUnreachable, true},
		{pipeline.Default, hub.ErrUnreachable, false},
		{"", os.ErrPermission, false},
	} {
		kinds := []pipeline.Kind{{Name: "detect", Defaults: func() pipeline.Settings { return &hubless{err: c.err} }}}
		for _, name := range []string{"sentencize", "patterns", "correct", "recheck"} {
			kinds = append(kinds, pipeline.Kind{Name: name, Defaults: func() pipeline.Settings { return &hubless{} }})
		}
		var stderr strings.Builder
		runner, err := new(tuning).openPipeline(t.Context(), c.name, kinds, &stderr)
		fellBack := err == nil && runner.Name == pipeline.Fast
		if fellBack != c.fallsBack || strings.Contains(stderr.String(), "WARNING") != c.fallsBack || !fellBack && !errors.Is(err, c.err) {
			t.Errorf("%+v: got %v and %q", c, err, stderr.String())
		}
	}
}
