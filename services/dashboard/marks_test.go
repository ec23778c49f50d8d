package dashboard

import (
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// Whatever the offsets, each character of a text is either shown once and whole, or counted in a gap.
func TestMarksKeepTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat(rapid.StringOf(rapid.RuneFrom([]rune("a é😀<\n"))).Draw(t, "text"), rapid.IntRange(1, 200).Draw(t, "times"))
		points, offset := utf8.RuneCountInString(text), rapid.IntRange(-5, len(text)+5)
		pieces := cut(text, rapid.SliceOf(rapid.Custom(func(t *rapid.T) mark {
			return mark{offset.Draw(t, "start"), offset.Draw(t, "end"), piece{Kind: "evidence"}}
		})).Draw(t, "marks"))
		var whole strings.Builder
		for _, p := range pieces {
			whole.WriteString(p.Text)
		}
		if whole.String() != text {
			t.Fatalf("the pieces make %q", whole.String())
		}
		for _, p := range abridge(pieces, rapid.IntRange(1, 2000).Draw(t, "most")) {
			shown := utf8.RuneCountInString(p.Text)
			if p.Kind == "gap" {
				shown, _ = strconv.Atoi(strings.ReplaceAll(strings.Fields(p.Text)[0], ",", ""))
			}
			if points -= shown; !utf8.ValidString(p.Text) {
				t.Fatalf("%q is cut within a character", p.Text)
			}
		}
		if points != 0 {
			t.Fatalf("%d characters are not accounted for", points)
		}
	})
}
