package bench_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"plumbline/internal/testenv"
	"plumbline/pkg/model"
	"plumbline/pkg/stage"
	"plumbline/services/cli/internal/bench"
)

const shop = `{"context":"Returns are accepted within 30 days.","claim":"Returns are accepted within 45 days.","label":0}
{"context":"Shipping is free.","claim":"Shipping is free.","label":1}
{"context":"The shop opens at nine. It sells tents.","claim":"The shop opens at nine. It sells tents.","label":1}
`

// rig is a working folder with the dataset shop.jsonl.
type rig struct {
	testing.TB

	table, said string
}

func newRig(tb testing.TB) *rig {
	tb.Chdir(tb.TempDir())
	for _, variable := range []string{"OPENAI_API_KEY", "PLUMBLINE_FAVA_URL", "PLUMBLINE_MINICHECK_URL"} {
		tb.Setenv(variable, "") // Without a key, the default server is never called.
	}
	r := &rig{TB: tb}
	r.write("shop.jsonl", shop)
	return r
}

func (r *rig) write(path, text string) {
	r.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) read(path string) string {
	r.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		r.Fatal(err)
	}
	return string(data)
}

// runFile writes NAME.yaml, whose output goes to the folder NAME. Its first processor is on line 4.
func (r *rig) runFile(name string, processors ...string) string {
	r.write(name+".yaml", fmt.Sprintf("output_path: %s\neval_datasets: [shop.jsonl]\npipeline:\n  - %s\n", name, strings.Join(processors, "\n  - ")))
	return name + ".yaml"
}

func (r *rig) try(ctx context.Context, paths ...string) error {
	models := model.NewLibrary(model.Options{})
	defer models.Close()
	var table, said testenv.Buffer
	err := bench.Run(ctx, paths, bench.Options{
		Kinds: stage.Kinds(models), Table: &table, Progress: io.Discard, Say: func(line string) { fmt.Fprintln(&said, line) },
	})
	r.table, r.said = strings.Join(strings.Fields(table.String()), " "), said.String()
	return err
}

// run runs the processors into the folder "out".
func (r *rig) run(processors ...string) {
	r.Helper()
	if err := r.try(r.Context(), r.runFile("out", processors...)); err != nil {
		r.Fatal(err)
	}
}

// expect holds a file of "out" to a JSON list of what a gjson path finds in each row.
func (r *rig) expect(file, path, want string) {
	r.Helper()
	if got := gjson.Get(r.read(filepath.Join("out", "shop", file+".jsonl")), "..#."+path+"|@ugly").Raw; got != want {
		r.Errorf("%s of %s is %s, want %s", path, file, got, want)
	}
}

func (r *rig) contains(text string, wants ...string) {
	r.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			r.Errorf("no %q in: %.3000s", want, text)
		}
	}
}

// service starts a correction service, and returns its processor and a log of the answers that it was sent.
// It fails an answer for which correct returns nothing.
func (r *rig) service(correct func(answer string) string) (processor string, sent *testenv.Buffer) {
	sent = &testenv.Buffer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		answer := gjson.GetBytes(body, "event.response").Str
		fmt.Fprintln(sent, answer)
		if corrected := correct(answer); corrected == "" || json.NewEncoder(w).Encode(map[string]string{"corrected": corrected, "version": "v1"}) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	r.Cleanup(server.Close)
	return fmt.Sprintf("HTTPCorrector: {model_name: Mine, url: %q}", server.URL), sent
}

func mend(answer string) string { return strings.ReplaceAll(answer, "45", "30") }

const (
	identity = "IdenticalCorrectionModel:"
	rouge    = "Rouge: {model_name: Rouge#L, context_column: claim}"
	detector = "Detector: {model: none}"
)
