package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"plumbline/internal/launch"
	"plumbline/pkg/record"
)

// memoryCap is in kB. It counts all that a process may write to, the stacks of its threads included.
const memoryCap = 512 << 10

// underCap makes the command for a process that the kernel gives no more than the cap.
func underCap(t *testing.T, kB int, args ...string) *exec.Cmd {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux holds a process to its data limit")
	}
	cmd := launch.Command(t.Context(), "sh", append([]string{"-c", fmt.Sprintf(`ulimit -d %d && exec "$0" "$@"`, kB), binary(t)}, args...)...)
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2", "PLUMBLINE_PIPELINE=fast")
	return cmd
}

func checkUnderCap(t *testing.T, kB int, input io.Reader) (stdout, stderr string) {
	t.Helper()
	var out, log bytes.Buffer
	cmd := underCap(t, kB, "check", "-")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = input, &out, &log
	_ = cmd.Run() // What it wrote tells more than its exit status.
	return out.String(), log.String()
}

// between reads copies of a text between two others, and holds only a small part of them in memory.
func between(before, text string, copies int, after string) io.Reader {
	const inPart = 10_000
	part, parts := strings.Repeat(text, inPart), []io.Reader{strings.NewReader(before)}
	for ; copies > 0; copies -= inPart {
		parts = append(parts, strings.NewReader(part[:min(copies, inPart)*len(text)]))
	}
	return io.MultiReader(append(parts, strings.NewReader(after+"\n"))...)
}

const soundEvent = `{"id": "sound", "contexts": ["The ferry carries 36 cars."], "response": "The ferry carries 36 cars."}` + "\n"

// pastALimit gives an event for each refusal. The one that is too large has ten bytes for each of tens.
func pastALimit(tens int) map[string]io.Reader {
	return map[string]io.Reader{
		"larger than the limit of 8 MB":        between(`{"response": "`, "0123456789", tens, `"}`),
		"deeper than the limit of 100 levels":  between(`{"response": "", "x": `, "[", 3e6, strings.Repeat("]", 3e6)+"}"),
		"more entries than the limit of 10000": between(`{"response": "", "contexts": [`, `"",`, 2e6, `""]}`),
		"more than the limit of 250000":        between(`{"contexts": ["a"], "response": "`, `A\n`, 2.7e6, `"}`),
	}
}

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	for want, input := range pastALimit(memoryCap * 110) {
		stdout, stderr := checkUnderCap(t, memoryCap, io.MultiReader(strings.NewReader(soundEvent), input, strings.NewReader(soundEvent)))
		if !strings.Contains(stdout+stderr, want) || strings.Count(stdout, `"verdict":"supported"`) != 2 {
			t.Errorf("want %q between two results, got:\n%.1000s\n%.1000s", want, stdout, stderr)
		}
	}
}

func TestAWorkerOutlivesInputPastALimitUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	d := deploy(t, startNATS(t, t.TempDir(), "127.0.0.1:0").URL(), "capped")
	worker := start(t, underCap(t, memoryCap, "serve", "worker", "--listen", "127.0.0.1:0", "--config", d.config))
	for _, input := range pastALimit(2e6) {
		data, err := io.ReadAll(input)
		must(t, err)
		d.publish(string(data))
	}
	d.publish(soundEvent)
	if stats := d.settle(5); stats.DeadLetters != 3 || stats.Verdicts[record.Error] != 1 || stats.Verdicts[record.Supported] != 1 {
		t.Errorf("got %+v", stats)
	}
	d.succeeds("dead list", "limit of 8 MB", "limit of 100 levels", "limit of 10000")
	d.succeeds("dead list --errors", "limit of 250000")
	worker.interrupt(syscall.SIGTERM)
}

func TestTheLargestEventsAreCheckedUnderAMemoryCap(t *testing.T) {
	const size = 8<<20 - 200
	const sentence, response = "The harbour office opens early, and sells maps of the coast. ", `"], "response": "The ferry carries 90 cars."}`
	for name, input := range map[string]io.Reader{
		"prose":   between(`{"contexts": ["`, sentence, size/len(sentence), "The ferry carries 36 cars."+response),
		"word":    between(`{"contexts": ["The ferry carries 36 cars. `, "a", size, response),
		"nesting": between(`{"contexts": ["The ferry carries 36 cars."], "response": "`, "[", size, `\n\nThe ferry carries 90 cars. [1]"}`),
	} {
		if stdout, stderr := checkUnderCap(t, memoryCap, input); !strings.Contains(stdout, `"verdict":"hallucinated"`) {
			t.Errorf("%s:\n%.1000s\n%.1000s", name, stdout, stderr)
		}
	}
}

func TestTheMemoryCapBinds(t *testing.T) {
	if stdout, _ := checkUnderCap(t, memoryCap/64, strings.NewReader(soundEvent)); stdout != "" {
		t.Errorf("a cap far too low for any check went unnoticed: %s", stdout)
	}
}
