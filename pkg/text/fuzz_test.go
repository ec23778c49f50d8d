package text_test

import (
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"plumbline/pkg/text"
)

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// FuzzSentences checks that sentences are in order, whole, trimmed and not empty, that they leave out
// no word of prose, and that the way in which lines end changes none of them.
func FuzzSentences(f *testing.F) {
	for _, seed := range []string{
		sample, allPieces, "Steps: 1. Open it. 2. Close it.", "# Title #\n\n> - [x] a) “Done.” [1]\n  wrapped,\nline",
		"The value of my_name,\nends here.Then,\nit was my_name,\nagain.The end",
		"| a | b |\n|---|---|\n| 1 | 2 |\n\n```go\nx := 1.5\n```\nIt is 5 p.m. Dr. No left.Then 書。次",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, s string) {
		for _, cut := range []func(string) []text.Sentence{text.Sentences, text.SourceSentences} {
			sentences := cut(s)
			var gaps strings.Builder
			end := 0
			for _, sentence := range sentences {
				if sentence.Start < end || sentence.End <= sentence.Start || sentence.End > len(s) {
					t.Fatalf("%+v follows byte %d", sentence, end)
				}
				own := s[sentence.Start:sentence.End]
				if own != strings.TrimSpace(own) || !strings.ContainsFunc(own, isLetterOrDigit) || utf8.ValidString(s) && !utf8.ValidString(own) {
					t.Fatalf("%q is not a whole sentence", own)
				}
				gaps.WriteString(s[end:sentence.Start] + " ")
				end = sentence.End
			}
			if word := lostWord(gaps.String() + s[end:]); word != "" && !strings.Contains(s, "```") && !strings.Contains(s, "~~~") {
				t.Fatalf("%q is in no sentence", word)
			}
			if !strings.Contains(s, "\r") && !slices.Equal(sentences, cut(strings.ReplaceAll(s, "\n", "\r"))) {
				t.Fatal("the sentences depend on how lines end")
			}
		}
	})
}

func TestSentencesUpToGivesAllOrNone(t *testing.T) {
	for _, s := range []string{sample, allPieces, strings.Repeat("It is so. ", 9), strings.Repeat("A\n", 9)} {
		all := text.Sentences(s)
		if got, ok := text.SentencesUpTo(s, len(all)); !ok || !slices.Equal(got, all) {
			t.Errorf("%.40q: got %d of %d sentences", s, len(got), len(all))
		}
		if got, ok := text.SentencesUpTo(s, len(all)-1); ok || got != nil {
			t.Errorf("%.40q was cut short to %d sentences", s, len(got))
		}
	}
}

// lostWord returns a word that cannot be a list's marker or a tick in its box.
func lostWord(gaps string) string {
	for word := range strings.FieldsFuncSeq(gaps, func(r rune) bool { return !isLetterOrDigit(r) }) {
		if len(word) > 1 && (len(word) > 3 || strings.ContainsFunc(word, unicode.IsLetter)) {
			return word
		}
	}
	return ""
}
