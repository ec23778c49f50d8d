package cli

import (
	"strings"
	"testing"

	"plumbline/internal/testenv"
)

func runGraph(t *testing.T, stdin string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	var out, errOut testenv.Buffer
	status = Run(t.Context(), append([]string{"graph", "-"}, args...), strings.NewReader(stdin), &out, &errOut)
	return status, out.String(), errOut.String()
}

const graphEvent = `{"id": "g", "contexts": ["The tower is in Paris. It opened in 1889."], "response": "The tower is in Paris. It opened in 1920."}`

func TestGraphDrawsAnEventAsItDrawsItsResult(t *testing.T) {
	status, picture, stderr := runGraph(t, graphEvent)
	if status != 0 || strings.Count(picture, `class="edge supported"`) != 1 || strings.Count(picture, `class="edge flagged"`) != 1 || !strings.Contains(picture, "corrected to: 1889") {
		t.Fatalf("status %d, %s\n%s", status, stderr, picture)
	}
	_, result, _ := runCheck(t, graphEvent, "--pipeline", "grapheval", "-")
	for _, stdin := range []string{result, `{"id": "g", "verdict": "supported", "stages": [], "event": ` + graphEvent + "}", `{"response": "Hi"}` + "\n" + graphEvent} {
		if _, again, stderr := runGraph(t, stdin, "--id", "g"); again != picture {
			t.Errorf("%s gives %s\n%s", stdin, stderr, again)
		}
	}
	_, shown, _ := runCheck(t, graphEvent, "--pipeline", "grapheval", "--format", "text", "-")
	if !strings.Contains(shown, "✗ The tower → opened in → 1920  now The tower → opened in → 1889") {
		t.Error(shown)
	}
}

func TestGraphSaysWhyItDrawsNothing(t *testing.T) {
	for _, c := range []struct{ stdin, args, want string }{
		{"", "", "no answer to draw"},
		{`{"question": "Why?"}`, "", "line 1"},
		{graphEvent, "--id h", `no answer has the id "h"`},
		{graphEvent, "--pipeline fast", "no grapheval stage"},
		{`{"verdict": "supported", "stages": []}`, "", "has no triples"},
		{strings.Repeat(graphEvent+"\n", mostGraphs+1), "", "choose some with --id"},
	} {
		if status, stdout, stderr := runGraph(t, c.stdin, strings.Fields(c.args)...); status != 1 || stdout != "" || !strings.Contains(stderr, c.want) {
			t.Errorf("%.40s %s: status %d, %s", c.stdin, c.args, status, stderr)
		}
	}
}
