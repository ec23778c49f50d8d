package filter

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plumbline/services/cli/internal/bench/internal/row"
)

var sample = row.Of(
	"HHEM#a", row.Of("score", 0.25, "extra_outut", []float64{0.9, 0.25}), "label", 0, "model", "gpt-4", "claim", "Zoë's",
	"empty", []string{}, "none", nil, "flag", true,
)

// The expected values are Python's.
func TestHolds(t *testing.T) {
	for body, want := range map[string]bool{
		`x['HHEM#a']['score'] < 0.5`:                                        true,
		`x["HHEM#a"]["score"] >= .5`:                                        false,
		`0.1 < x['HHEM#a']['score'] <= 25e-2`:                               true,
		`0.3 < x['HHEM#a']['score'] < 2`:                                    false,
		`not x['label'] == 1 and x['model'] != 'a'`:                         true,
		`True or False and False`:                                           true,
		`(True or False) and False`:                                         false,
		`x['label'] or x['empty'] or x['none'] or ''`:                       false,
		`x['flag'] == 1 and x['label'] == False`:                            true,
		`x['model'] in ('gpt-4', 'b',) and 'gpt' in x['model']`:             true,
		`x['model'] not in ['gpt-4'] or 'gone' in x`:                        false,
		`x['none'] is None and x['label'] is not None`:                      true,
		`x['none'] is not None and x['none'] < 1`:                           false,
		`x.get('gone', 3) == 3 and x.get('gone') is None`:                   true,
		`min(x['HHEM#a']['extra_outut']) == x['HHEM#a']['extra_outut'][-1]`: true,
		`len(x['claim']) == 5 and x['claim'] == 'Zoë\'s'`:                   true,
		`1 + 2 * 3 - 8 / 4 / 2 == max(6, abs(-5), sum([1, 2]))`:             true,
		`'a' < 'b' and not 'b' <= 'a'`:                                      true,
	} {
		f, err := Parse("lambda x: " + body)
		if err != nil {
			t.Errorf("%s: %v", body, err)
		} else if got, err := f.Holds(sample); got != want || err != nil {
			t.Errorf("%s = %v, %v", body, got, err)
		}
	}
}

func TestParseRefusesTheRestOfPython(t *testing.T) {
	for source, want := range map[string]string{
		`x['label'] == 1`:                      "expected a lambda",
		`lambda x, y: x`:                       "expected a lambda",
		`lambda x: open('f')`:                  `"open" cannot stand here`,
		`lambda x: y['label']`:                 `"y" cannot stand here`,
		`lambda x: x['model'].lower() == 'a'`:  `".lower" cannot stand here`,
		`lambda x: x['label'] = 1`:             `"=" cannot stand here`,
		`lambda x: 2 ** 3`:                     `"**" cannot stand here`,
		`lambda x: [a for a in x]`:             `"a" cannot stand here`,
		`lambda x: 1 if x['label'] else 0`:     `"if" cannot stand here`,
		`lambda x: x['label'] <`:               "ends too soon",
		"lambda x:" + strings.Repeat("(", 5e3): "limit",
	} {
		if _, err := Parse(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %s", source, err, want)
		}
	}
}

func TestHoldsFailsWherePythonRaises(t *testing.T) {
	for _, body := range []string{`x['gone']`, `x['none'] < 1`, `x['model'] > 1`, `x['empty'][0]`, `min(x['empty'])`, `1 / x['label']`} {
		f, err := Parse("lambda x: " + body)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := f.Holds(sample); got || err == nil {
			t.Errorf("%s = %v, %v", body, got, err)
		}
	}
}

func TestColumns(t *testing.T) {
	f, err := Parse(`lambda row: row['a']['score'] < row["b"] or row.get('c') or row['a']`)
	if err != nil || !slices.Equal(f.Columns, []string{"a", "b"}) {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestAnyWordsGiveAnErrorOrAnAnswer(t *testing.T) {
	words := strings.Fields(`x x['empty'] x['HHEM#a'] [ ] ( ) , .get( 'a' 1 - + == < in is not and None len( min( abs( ' .`)
	rapid.Check(t, func(t *rapid.T) {
		f, err := Parse("lambda x: " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 0, 6).Draw(t, "words"), " "))
		if (f == nil) == (err == nil) {
			t.Fatalf("got %v and %v", f, err)
		}
		if f != nil {
			if holds, err := f.Holds(sample); holds && err != nil {
				t.Fatalf("it holds, and failed: %v", err)
			}
		}
	})
}
