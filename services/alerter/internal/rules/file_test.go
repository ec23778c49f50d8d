package rules

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testhook"
)

func load(t *testing.T, text string) (*File, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load(path)
}

func TestTheExampleLoadsWithItsReceivers(t *testing.T) {
	t.Setenv("SLACK_WEBHOOK_URL", "https://chat.example.com/hook\n")
	t.Setenv("WEBHOOK_SECRET", testhook.Secret)
	source, err := os.ReadFile(filepath.Join(testenv.Root(t), "deploy/config/alerts.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	for text, receivers := range map[string]int{string(source): 0, "\ufeff" + regexp.MustCompile(`(?m)^#  `).ReplaceAllString(string(source), "  "): 3} {
		f, err := load(t, strings.ReplaceAll(text, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		if r := f.Rules[0]; len(f.Rules) != 6 || len(r.Receivers) != receivers || r.Above != 0.15 || r.ResolveAt != 0.12 || r.Window != 30*time.Minute {
			t.Errorf("got %+v", r)
		}
	}
}

func TestValuesStayAsTyped(t *testing.T) {
	f, err := load(t, "rules:\n- {name: 1, type: Silence, where: {tags.v: 1.10, app: 007, tenant: ''}}")
	if err != nil || f.Rules[0].Subject() != `silence [] map["app":"007" "tags.v":"1.10" "tenant":""]` {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestMistakesAreNamedWithTheirLine(t *testing.T) {
	t.Setenv("SHORT", "whsec_hush")
	t.Setenv("NO_URL", "hooks.example.com/hush")
	const rule, rules = "rules:\n  - name: r\n    type: rate\n", "\nrules: [{name: r, type: silence}]"
	const receiver = "receivers:\n  - name: a\n    type: "
	for text, want := range map[string]string{
		"":                                    `:1: expected one YAML document`,
		"- a":                                 `:1: expected lines of the form key: value`,
		"rules:":                              `:1: rules: expected at least one`,
		"rules: [a":                           `:1: not valid YAML`,
		"rule: []":                            `:1: unknown key "rule"; the file takes blind_after, dashboard,`,
		"rules:\n  - name: r":                 `:2: a rule needs a type: rate,`,
		"rules:\n  - type: rates":             `:2: type: expected one of rate,`,
		rule:                                  `:2: a rule of type rate needs the key "above"`,
		rule + "    above: 10":                `:4: above: expected a share`,
		rule + "    above: 1":                 `:4: above: no share is above 100%`,
		rule + "    above:":                   `:4: above: expected a single value`,
		rule + "    limit: 3":                 `:4: unknown key "limit"; a rule of type rate takes above, by,`,
		rule + "    window: 15":               `:4: window: expected a length of time`,
		rule + "    by: [app, prompt]":        `:4: by: expected app, model, tenant, tags.NAME, got "prompt"`,
		rule + "    where:\n      tags: {}":   `:5: where: expected app,`,
		rule + "    min_count: -1":            `:4: min_count: expected a whole number`,
		rule + "    receivers: [ops]":         `:4: receivers: expected names from`,
		rule + "    name: again":              `:4: not valid YAML: mapping key "name" already defined`,
		rule + "    above: 0\n    window: 1s": `:2: the window is shorter than the interval`,
		rule + "    above: 5%\n    resolve_at: 6%":                             `:5: resolve_at: expected no more than above`,
		rule + "    above: 5%\n  - {name: r, type: silence}":                   `:5: name: "r" is taken`,
		"dashboard: http://me:hush@example.com" + rules:                        `:1: dashboard: expected an address with no password`,
		receiver + "slack\n    url: https://example.com/hush" + rules:          `:4: url: a secret does not belong in this file`,
		receiver + "slack\n    url: {env: NOT_SET}" + rules:                    `:4: env: the variable NOT_SET is not set`,
		receiver + "slack\n    url: {env: 'https://example.com/hush'}" + rules: `:4: env: expected the name of a variable`,
		receiver + "slack\n    url: {env: NO_URL}" + rules:                     `:4: url: expected a URL`,
		receiver + "slack\n    url: {file: hush}" + rules:                      `:4: file: no such file`,
		receiver + "alertmanager\n    url: http://me:hush@example.com" + rules: `:4: url: a secret does not belong`,
		receiver + "webhook\n    url: http://example.com" + rules:              `:2: a receiver of type webhook needs the key "secret"`,
		receiver + "webhook\n    secret: hush" + rules:                         `:4: secret: a secret does not belong`,
		receiver + "webhook\n    secret: {env: SHORT}" + rules:                 `:4: secret: expected whsec_ and 24 to 64 bytes`,
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), "a.yaml"+want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
}
