package text_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"plumbline/pkg/text"
)

// jumble draws text from the pieces that the scanners branch on.
func jumble(pieces string) *rapid.Generator[string] {
	piece := rapid.SampledFrom(append(strings.Split(pieces, "¦"), " ", " ", " ", " "))
	return rapid.Map(rapid.SliceOfN(piece, 0, 24), func(parts []string) string { return strings.Join(parts, "") })
}

const (
	prosePieces = `.¦. ¦!¦?¦...¦…¦。¦,¦:¦"¦“¦”¦(¦)¦[¦]¦*¦**¦-¦#¦>¦|¦` + "`¦\n¦\n\n¦\r\n¦\xff¦" +
		`The¦It¦word¦ended¦Mr¦U.S¦etc¦é¦書¦1999¦2000¦www.¦https://¦@¦•`
	allPieces = prosePieces + "¦```¦---¦\\¦" + `1¦2¦0¦12¦30¦000¦1. ¦2) ¦a¦a.¦[1]¦[2-3]¦【2】¦](¦passage¦$¦€¦%¦/¦+¦k¦m¦kg¦g¦°¦days¦hour¦cents¦` +
		`pm¦am¦noon¦:00¦one¦two¦twenty¦hundred¦million¦third¦half¦twice¦ and ¦ to ¦ of ¦over ¦minus ¦May¦Jan¦Mon¦th¦s¦v¦T¦u¦x¦½¦2024-03-04¦3/4/24`
)

func TestSentencesHoldEveryLetterOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// With no list numbers or fences among the pieces, no letter or digit is markup.
		s := strings.ReplaceAll(jumble(prosePieces).Draw(t, "s"), "``", "`'")
		for _, sentences := range [][]text.Sentence{text.Sentences(s), text.SourceSentences(s)} {
			var between strings.Builder
			end := 0
			for _, sentence := range sentences {
				between.WriteString(s[end:sentence.Start] + " ")
				end = sentence.End
			}
			if rest := between.String() + s[end:]; strings.ContainsFunc(rest, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
				t.Fatalf("left out: %q", rest)
			}
		}
	})
}

func checkRanges(t *rapid.T, s, name string, ranges []text.Range) {
	end := 0
	for _, r := range ranges {
		if r.Start < end || r.End <= r.Start || utf8.ValidString(s) && !utf8.ValidString(s[r.Start:r.End]) {
			t.Fatalf("%s %v after %d", name, r, end)
		}
		end = r.End
	}
}

func TestRangesAreOrderedAndWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := jumble(allPieces).Draw(t, "s")
		found := map[string][]text.Range{}
		for _, x := range text.Sentences(s) {
			found["sentence"] = append(found["sentence"], text.Range{Start: x.Start, End: x.End})
		}
		for _, x := range text.SourceSentences(s) {
			found["source sentence"] = append(found["source sentence"], text.Range{Start: x.Start, End: x.End})
		}
		for _, x := range text.Quantities(s) {
			found["quantity"] = append(found["quantity"], text.Range{Start: x.Start, End: x.End})
			if x.NumberStart < x.Start || x.NumberEnd > x.End || !x.Agrees(x) {
				t.Fatalf("inconsistent: %+v", x)
			}
		}
		for _, x := range text.Citations(s) {
			found["citation"] = append(found["citation"], text.Range{Start: x.Start, End: x.End})
		}
		for _, x := range text.Links(s) {
			found["link"] = append(found["link"], text.Range{Start: x.Start, End: x.End})
		}
		for name, ranges := range found {
			checkRanges(t, s, name, ranges)
		}
		if len(text.Plain(s)) > len(s) || text.Language(s) == "" || len(text.Cells(s)) > strings.Count(s, "|")+1 {
			t.Fatal("Plain, Language or Cells made something up")
		}
	})
}

func TestRestateStaysWithinTheText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		claim, source := jumble(allPieces).Draw(t, "claim"), jumble(allPieces).Draw(t, "source")
		for _, a := range text.Quantities(claim) {
			for _, b := range text.Quantities(source) {
				if text.Rivals(a, b) != text.Rivals(b, a) {
					t.Fatalf("Rivals is not symmetric for %+v and %+v", a, b)
				}
				if start, end, _ := text.Restate(claim, a, source, b); start < 0 || end < start || end > len(claim) {
					t.Fatalf("edit [%d, %d)", start, end)
				}
			}
		}
	})
}

func TestRestatedQuantityAgrees(t *testing.T) {
	formats := [][]string{
		{"3 days", "two weeks", "45-minute", "1 hour", "1.5 hours", "90 mins", "a year", "10s"},
		{"$5", "€1,349.50", "7,20 €", "3 million dollars", "£2.5bn", "USD 40", "10 cents", "-$4"},
		{"250 g", "2kg", "three pounds", "0.5 mg", "1 1/2 oz"},
		{"4 pm", "09:30", "noon", "11.15am", "23:00", "seven in the morning", "midnight"},
		{"12 May 1998", "Jan. 3rd, 2020", "2024-11-30", "25.12.2021", "June 2011", "12/25/19"},
		{"180", "twelve hundred", "8.5k", "a dozen", "-3", "0.25", "twenty-one"},
	}
	for _, group := range formats {
		for _, claim := range group {
			for _, source := range group {
				start, end, replacement := text.Restate(claim, first(t, claim), source, first(t, source))
				if got := claim[:start] + replacement + claim[end:]; !first(t, got).Agrees(first(t, source)) {
					t.Errorf("%q from %q gives %q", claim, source, got)
				}
			}
		}
	}
}

func TestIndexMatchesCounting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := jumble("a¦é¦書¦🥐¦\xff¦\xe2\x82").Draw(t, "s")
		index, point := text.NewIndex(s), 0
		for offset := range s + "." {
			if index.Point(offset) != point || index.Byte(point) != offset {
				t.Fatalf("byte %d is point %d: got %d and %d", offset, point, index.Byte(point), index.Point(offset))
			}
			point++
		}
		if index.Byte(point+5) != len(s) || index.Point(-1) != 0 {
			t.Fatal("an offset outside the text is not its nearer end")
		}
	})
}
