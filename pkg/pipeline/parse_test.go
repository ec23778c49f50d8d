package pipeline_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"plumbline/pkg/pipeline"
)

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	const judge = "stages:\n- split\n- stage: judge\n"
	const mend = judge + "- stage: mend\n"
	for source, want := range map[string]string{
		"":                                         "1: the file is empty",
		"# only a comment\n":                       "1: the file is empty",
		"- split":                                  `1: expected the keys`,
		"name: a":                                  `1: a pipeline needs "stages"`,
		"name: a.b\nstages: [split]":               "1: name: expected",
		"name: a\nstage: [split]":                  `2: unknown key "stage"; did you mean "stages"?`,
		"stages: split":                            "1: stages: expected a list",
		"stages:\n- split\n---\nstages: [split]":   "4: a second YAML document",
		"stages:\n- split\n- [":                    "3: not valid YAML",
		"stages:\n- split\n- *nowhere":             "3: not valid YAML",
		"stages:\n- split\n- jugde":                `3: unknown stage "jugde"; did you mean "judge"?`,
		"stages:\n- split\n- judge: {level: 1}":    "3: this item does not say which stage",
		"stages:\n- stage:\n":                      "2: expected the name of a stage",
		"stages:\n- judge":                         "2: judge needs the claims, which no earlier stage gives; put split before it",
		"stages:\n- {stage: split, fuse: true}":    "2: fuse: joins a stage to the one before it",
		"\ufeff# a\r\n# b\r\nstages:\r\n- x\r\n":   `4: unknown stage "x"; choose from split, judge`,
		judge + "  lewel: 1":                       `4: judge has no setting "lewel"; did you mean "level"?`,
		judge + "  wheen: true":                    `4: judge has no setting "wheen"; did you mean "when"?`,
		judge + "  mode: a\n  level: high":         `5: judge: expected a whole number, got "high"`,
		judge + "  mode: a\n  level: -1":           "5: judge: level must not be negative",
		judge + "  level:":                         "4: level: the value is missing",
		judge + "  level: 1\n  level: 2":           "5: not valid YAML",
		judge + "  name: split":                    `4: name: an earlier stage is called "split" too`,
		judge + "  timeout: 30":                    "4: timeout: expected a duration",
		judge + "  fuse: perhaps":                  "4: fuse: expected true or false",
		judge + "  when:":                          "4: when: expected a condition",
		judge + "  when: score > 0.5":              `4: when: no earlier stage gives "score"`,
		mend + "  when: verdit == 'error'":         `5: when: unknown field "verdit"; did you mean "verdict"?`,
		mend + "  when: verdict == 'suported'":     `5: when: verdict is never "suported"; did you mean "supported"?`,
		mend + "  when: risk in ['high', 'mid']":   `5: when: risk is never "mid"`,
		mend + "  when: risk == high":              `5: when: put "high" in quotes`,
		mend + "  when: score":                     "5: when: expected bool",
		mend + "  when: score > 'a'":               "5: when: invalid operation",
		mend + "  when: any(claims, .lable == '')": "5: when: unknown field lable",
		mend + "  when: score >":                   "5: when: unexpected token",
		mend + "  when: ! (score > 0.5)":           `5: when: YAML takes a leading "!"`,
	} {
		_, err := pipeline.Parse("p.yaml", []byte(source), kinds)
		if err == nil || !strings.HasPrefix(err.Error(), "p.yaml:"+want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q:\n got %v\nwant p.yaml:%s", source, err, want)
		}
	}
}

func TestHopsHaveUniqueNames(t *testing.T) {
	p := parse(t, "stages: [split, {stage: judge, fuse: true}, judge, {stage: mend, name: fix}, {stage: again, fuse: true}]")
	want := []pipeline.Hop{
		{Name: "split", Stages: []string{"split", "judge"}, Timeout: 20 * time.Minute},
		{Name: "judge-2", Stages: []string{"judge-2"}, Timeout: 10 * time.Minute},
		{Name: "fix", Stages: []string{"fix", "again"}, Timeout: 20 * time.Minute},
	}
	if p.Name != "my-test" || !reflect.DeepEqual(p.Hops, want) {
		t.Errorf("got %q with %v", p.Name, p.Hops)
	}
}

func TestRevisionFollowsWhatChangesResults(t *testing.T) {
	base := parse(t, `stages: [split, {stage: judge, when: app == "a"}]`).Revision
	for source, same := range map[string]bool{
		`{name: other, stages: [split, {stage: judge, when: app=='a', fuse: true, timeout: 1s, name: j}]}`: true,
		`stages: [{stage: split, level: &n 0}, {stage: judge, level: *n, when: app == "a"}]`:               true,
		`stages: [split, {stage: judge, when: app == "b"}]`:                                                false,
		`stages: [split, {stage: judge, when: app == "a", level: 2}]`:                                      false,
	} {
		if got := parse(t, source).Revision; (got == base) != same {
			t.Errorf("%s: revision %s beside %s", source, got, base)
		}
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "mine.yml")
	if err := os.WriteFile(path, []byte("stages: [split]"), 0o600); err != nil {
		t.Fatal(err)
	}
	if p, err := pipeline.Load(path, kinds); err != nil || p.Name != "mine" {
		t.Errorf("got %+v, %v", p, err)
	}
	if _, err := pipeline.Load("detect-than-correct", kinds); err == nil || !strings.HasSuffix(err.Error(), `did you mean "detect-then-correct"?`) {
		t.Errorf("got %v", err)
	}
}

func TestOpenLoadsOnlyTheNamedHops(t *testing.T) {
	p := parse(t, "stages: [split, {stage: judge, mode: unopenable}]")
	if _, err := p.Open(t.Context()); !errors.Is(err, errNoModel) {
		t.Errorf("all hops: %v", err)
	}
	if _, err := p.Open(t.Context(), "spilt"); err == nil || !strings.Contains(err.Error(), `did you mean "split"?`) {
		t.Errorf("an unknown hop: %v", err)
	}
	runner, err := p.Open(t.Context(), "split")
	if err != nil {
		t.Fatal(err)
	}
	if first, second := runner.RunHop(t.Context(), 0, nil), runner.RunHop(t.Context(), 1, nil); first != nil || second == nil {
		t.Errorf("the open hop gave %v, the other %v", first, second)
	}
}
