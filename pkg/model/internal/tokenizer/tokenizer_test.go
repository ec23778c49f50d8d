package tokenizer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode"
	"unicode/utf8"

	"plumbline/internal/testenv"
	"plumbline/pkg/model/hub"
)

// goldens is written by tools/goldens.py.
type goldens struct {
	Texts      []string
	Tokenizers []golden
}

type golden struct {
	Model, Revision string
	Cases           []struct {
		IDs   []int32
		Spans [][2]int
	}
}

func readGoldens(tb testing.TB) (g goldens) {
	tb.Helper()
	data, err := os.ReadFile("testdata/goldens.json")
	if err := errors.Join(err, json.Unmarshal(data, &g)); err != nil {
		tb.Fatal(err)
	}
	return g
}

var parsed sync.Map // by model, because parsing is slow under the race detector

func (g golden) load(tb testing.TB) *Tokenizer {
	tb.Helper()
	if t, ok := parsed.Load(g.Model); ok {
		return t.(*Tokenizer)
	}
	file, err := hub.New(hub.Options{}).Fetch(context.Background(), hub.File{Model: g.Model, Revision: g.Revision, Name: "tokenizer.json"})
	if err != nil {
		testenv.Unavailable(tb, "%v", err)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		tb.Fatal(err)
	}
	t, err := Parse(data)
	if err != nil {
		tb.Fatal(err)
	}
	parsed.Store(g.Model, t)
	return t
}

func forEachTokenizer(t *testing.T, test func(*testing.T, golden, *Tokenizer)) {
	for _, g := range readGoldens(t).Tokenizers {
		t.Run(path.Base(g.Model), func(t *testing.T) {
			t.Parallel()
			test(t, g, g.load(t))
		})
	}
}

func ids(tokens []Token) []int32 {
	list := make([]int32, len(tokens))
	for i, token := range tokens {
		list[i] = token.ID
	}
	return list
}

func TestTokensMatchTransformers(t *testing.T) {
	texts := readGoldens(t).Texts
	forEachTokenizer(t, func(t *testing.T, g golden, tokenizer *Tokenizer) {
		for i, want := range g.Cases {
			tokens := tokenizer.Encode(texts[i])
			if !slices.Equal(ids(tokens), want.IDs) {
				t.Errorf("%q:\n got %v\nwant %v", texts[i], ids(tokens), want.IDs)
				continue
			}
			for j, token := range tokens {
				if !covers(texts[i], token, want.Spans[j]) {
					t.Errorf("%q: token %d is %q at %d, want %q at %d", texts[i], j,
						texts[i][token.Start:token.End], token.Start, texts[i][want.Spans[j][0]:want.Spans[j][1]], want.Spans[j][0])
				}
			}
		}
	})
}

// covers allows two differences. Where transformers puts an added space on the next character, we give nothing.
// Where it composes a letter and its marks, it points at one of them, and we at all.
func covers(s string, token Token, want [2]int) bool {
	if token.Start == token.End {
		return utf8.RuneCountInString(s[want[0]:want[1]]) <= 1
	}
	if strings.ContainsFunc(s[token.Start:token.End], func(r rune) bool { return r > unicode.MaxASCII }) {
		return token.Start <= want[0] && want[1] <= token.End
	}
	return [2]int{token.Start, token.End} == want
}

func TestSpecialTokensStayText(t *testing.T) {
	forEachTokenizer(t, func(t *testing.T, _ golden, tokenizer *Tokenizer) {
		for content, id := range tokenizer.special {
			if strings.Contains(strings.ToLower(content), "unk") {
				continue // a vocabulary without "<" rightly gives this one
			}
			if got := ids(tokenizer.Encode(content + " a" + content + " " + content)); slices.Contains(got, id) {
				t.Errorf("%s became its special token %d: %v", content, id, got)
			}
		}
	})
}

func TestParseRefusesWhatItDoesNotKnow(t *testing.T) {
	const post = `"post_processor": {"type": "BertProcessing", "cls": ["a", 0], "sep": ["b", 1]}`
	for _, c := range [][2]string{
		{`{"model": {"vocab": [["a", `, "unexpected end"},
		{`{"normalizer": {"type": "Nmt"}}`, `normalizer is not supported: "Nmt"`},
		{`{"normalizer": {"type": "Precompiled", "precompiled_charsmap": "/////w=="}}`, "cut short"},
		{`{"pre_tokenizer": {"type": "Digits"}}`, `pre_tokenizer is not supported: "Digits"`},
		{`{"post_processor": {"type": "TemplateProcessing"}}`, "no layout for a pair"},
		{`{` + post + `, "model": {"type": "WordLevel"}}`, `model is not supported: "WordLevel"`},
		{`{` + post + `, "model": {"unk_id": 0, "vocab": [[1, 2]]}}`, "entry 0"},
		{`{` + post + `, "model": {"byte_fallback": true, "vocab": {}, "merges": ["a b"]}}`, "not in its vocabulary"},
	} {
		if _, err := Parse([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}

// FuzzEncode checks that any bytes give tokens that lie in order within them, on the boundaries of characters,
// and that no letter or digit of ASCII is dropped, which would hide it from the model.
func FuzzEncode(f *testing.F) {
	g := readGoldens(f)
	for _, s := range append(g.Texts, "\xff\xfe cut \xe2\x82", "a"+strings.Repeat("\u0301", 100)) {
		f.Add(s)
	}
	for _, each := range g.Tokenizers {
		each.load(f) // The fuzzer allows one input ten seconds, which loading them all can take.
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, each := range g.Tokenizers {
			end, left := 0, []byte(s)
			for _, token := range each.load(t).Encode(s) {
				if token.ID < 0 || token.Start > token.End || token.End > len(s) || token.Start < token.End && token.End < end ||
					utf8.ValidString(s) && !utf8.ValidString(s[token.Start:token.End]) {
					t.Fatalf("%s gives %+v after byte %d of %q", each.Model, token, end, s)
				}
				end = token.End
				clear(left[token.Start:token.End])
			}
			if at := bytes.IndexFunc(left, func(r rune) bool { return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) }); at >= 0 {
				t.Fatalf("%s has no token for byte %d of %q", each.Model, at, s)
			}
		}
	})
}

// BenchmarkEncode should give about the same speed for both sizes of each input.
func BenchmarkEncode(b *testing.B) {
	inputs := [][2]string{{"prose", "Refunds take 5 days. "}, {"one-word", "a"}, {"spaces", " "}, {"marks", "\u0301"}}
	for _, g := range readGoldens(b).Tokenizers {
		for _, input := range inputs {
			for _, size := range []int{10_000, 1_000_000} {
				b.Run(path.Join(path.Base(g.Model), input[0], strconv.Itoa(size)), func(b *testing.B) {
					t, s := g.load(b), strings.Repeat(input[1], size/len(input[1]))
					b.SetBytes(int64(len(s)))
					for b.Loop() {
						t.Encode(s)
					}
				})
			}
		}
	}
}
