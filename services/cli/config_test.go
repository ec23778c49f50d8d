package cli

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"plumbline/internal/testenv"
)

// configFrom loads a file with the given text under the given flags. It also returns the file's folder.
func configFrom(t *testing.T, text string, flags ...string) (config, string, error) {
	t.Helper()
	dir := t.TempDir()
	path := filepath.Join(dir, "c.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := &cobra.Command{}
	addConfigFlags(cmd)
	if err := cmd.ParseFlags(append(flags, "--config", path)); err != nil {
		t.Fatal(err)
	}
	c, err := loadConfig(cmd)
	return c, dir, err
}

func TestConfigRanksItsSources(t *testing.T) {
	t.Setenv("PLUMBLINE_LISTEN", "variable:1")
	t.Setenv("PLUMBLINE_NATS_LISTEN", "variable:2")
	got, dir, err := configFrom(t, "listen: file:1\nnats_listen: file:2\nretention: 30\ndata: here\npipeline: p.yaml\n", "--listen", "flag:1")
	want := config{
		Listen: "flag:1", NATSListen: "variable:2", Retention: "30", TopicPrefix: "plumbline",
		Data: filepath.Join(dir, "here"), Pipeline: filepath.Join(dir, "p.yaml"),
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v\nwant %+v", got, err, want)
	}
}

func TestConfigFileAsPeopleSaveIt(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFFpipeline: fast\r\nlisten: \":80\"\r\n": "fast",
		"---\n# Ours.\n\"pipeline\": 'fast' # quick":  "fast",
		`{"pipeline": "fast"}`:                        "fast",
		"pipeline:\n":                                 "",
		"# Nothing yet.\n":                            "",
		"":                                            "",
	} {
		if got, _, err := configFrom(t, text); err != nil || got.Pipeline != want {
			t.Errorf("%q: got %q, %v", text, got.Pipeline, err)
		}
	}
}

func TestConfigFaultsNameTheirPlace(t *testing.T) {
	for text, want := range map[string]string{ //nolint:gosec // The password is made up.
		"data: d\nnats-listen: a:1": `c.yaml:2: unknown key "nats-listen"; the keys are`,
		"\nlisten: 8480":            `c.yaml:2: listen: "8480" is not a host and port`,
		"# a\r\n# b\r\nlisten: x":   "c.yaml:3: listen:",
		"retention: 3 weeks":        "c.yaml:1: retention:",
		"topic_prefix: a.*":         "c.yaml:1: topic_prefix:",
		"bus: amqp://u:secret@h":    "c.yaml:1: bus: the bus must be a URL that starts with nats://",
		"pipeline:\n  - stage: x":   "c.yaml:1: pipeline takes a single value",
		"data: a\ndata: b":          "c.yaml:2:",
		"- data":                    "c.yaml:1: expected lines of the form key: value",
	} {
		if _, _, err := configFrom(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
	t.Setenv("PLUMBLINE_RETENTION", "soon")
	if _, _, err := configFrom(t, ""); err == nil || !strings.HasPrefix(err.Error(), "PLUMBLINE_RETENTION: ") {
		t.Errorf("got %v, want the variable's name", err)
	}
}

func TestConfigSchemaAndManualMatchTheSettings(t *testing.T) {
	read := func(path string) []byte {
		data, err := os.ReadFile(filepath.Join(testenv.Root(t), path))
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	var schema struct {
		Properties map[string]struct{ Default string }
	}
	if err := json.Unmarshal(read("schemas/config.schema.json"), &schema); err != nil {
		t.Fatal(err)
	}
	manual := string(read("docs/operations.md"))
	var keys []string
	for _, s := range new(config).settings() {
		keys = append(keys, s.key)
		if got := schema.Properties[s.key].Default; got != s.fallback && s.key != "data" {
			t.Errorf("%s: the schema's default is %q, want %q", s.key, got, s.fallback)
		}
		if !strings.Contains(manual, "`--"+s.flag+"`") {
			t.Errorf("the manual lacks --%s", s.flag)
		}
	}
	slices.Sort(keys)
	if got := slices.Sorted(maps.Keys(schema.Properties)); !slices.Equal(got, keys) || len(keys) != reflect.TypeFor[config]().NumField() {
		t.Errorf("the schema has %v and the settings %v, for %d fields", got, keys, reflect.TypeFor[config]().NumField())
	}
}
