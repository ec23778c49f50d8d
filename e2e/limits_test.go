package e2e

import (
	"bytes"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"plumbline/internal/launch"
)

// memoryCap is in kB. It counts all that a process may write to, the stacks of its threads included.
const memoryCap = 512 << 10

// checkUnderCap runs "check" on the input, in a process that the kernel gives no more than the cap.
func checkUnderCap(t *testing.T, kB int, input io.Reader) (stdout, stderr string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux holds a process to its data limit")
	}
	cmd := launch.Command(t.Context(), "sh", "-c", fmt.Sprintf(`ulimit -d %d && exec "$0" check --pipeline fast -`, kB), binary(t))
	var out, log bytes.Buffer
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Env, "GOMAXPROCS=2"), input, &out, &log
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

func TestInputPastALimitIsRefusedUnderAMemoryCap(t *testing.T) {
	for want, input := range map[string]io.Reader{
		"larger than the limit of 8 MB":        between(`{"response": "`, "0123456789", memoryCap*110, `"}`),
		"deeper than the limit of 100 levels":  between(`{"response": "", "x": `, "[", 3e6, strings.Repeat("]", 3e6)+"}"),
		"more entries than the limit of 10000": between(`{"response": "", "contexts": [`, `"",`, 2e6, `""]}`),
		"more than the limit of 250000":        between(`{"contexts": ["a"], "response": "`, `A\n`, 2.7e6, `"}`),
	} {
		stdout, stderr := checkUnderCap(t, memoryCap, io.MultiReader(strings.NewReader(soundEvent), input, strings.NewReader(soundEvent)))
		if !strings.Contains(stdout+stderr, want) || strings.Count(stdout, `"verdict":"supported"`) != 2 {
			t.Errorf("want %q between two results, got:\n%.1000s\n%.1000s", want, stdout, stderr)
		}
	}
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
