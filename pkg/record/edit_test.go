package record_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plumbline/pkg/record"
)

func TestApplyEqualsSplicingCodePoints(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		response := rapid.String().Draw(t, "response")
		want := []rune(response)
		cuts := rapid.SliceOfN(rapid.IntRange(0, len(want)), 0, 8).Draw(t, "cuts")
		slices.Sort(cuts)
		var edits []record.Edit
		for i := 1; i < len(cuts); i += 2 {
			edits = append(edits, record.Edit{Start: cuts[i-1], End: cuts[i], Replacement: rapid.String().Draw(t, "replacement")})
		}
		for _, edit := range slices.Backward(edits) {
			want = slices.Replace(want, edit.Start, edit.End, []rune(edit.Replacement)...)
		}
		if got, err := record.Apply(response, edits); err != nil || got != string(want) {
			t.Fatalf("got %q, %v; want %q", got, err, string(want))
		}
	})
}

func TestApplyRefusesBadEdits(t *testing.T) {
	for want, edits := range map[string][]record.Edit{
		"edits[0]: -1 to 0":     {{Start: -1}},
		"edits[0]: 2 to 1":      {{Start: 2, End: 1}},
		"edits[0]: 0 to 4":      {{End: 4}},
		"edits[1]: starts at 1": {{End: 2}, {Start: 1, End: 3}},
	} {
		if _, err := record.Apply("é😀a", edits); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
