package drawing

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plumbline/pkg/record"
)

// picture is an SVG file, read strictly.
type picture struct {
	Width  int `xml:"width,attr"`
	Height int `xml:"height,attr"`
	Groups []struct {
		Class string   `xml:"class,attr"`
		Title string   `xml:"title"`
		Texts []string `xml:"text"`
		Paths []struct {
			Colour string `xml:"color,attr"`
			Dashes string `xml:"stroke-dasharray,attr"`
		} `xml:"path"`
		Boxes []frame `xml:"rect"`
	} `xml:"g"`
	Notes []string `xml:"text"`
}

type frame struct {
	X      int `xml:"x,attr"`
	Y      int `xml:"y,attr"`
	Width  int `xml:"width,attr"`
	Height int `xml:"height,attr"`
}

func (a frame) overlaps(b frame) bool {
	return a.X < b.X+b.Width && b.X < a.X+a.Width && a.Y < b.Y+b.Height && b.Y < a.Y+a.Height
}

func read(t rapid.TB, svg string) (p picture) {
	t.Helper()
	if err := xml.Unmarshal([]byte(svg), &p); err != nil {
		t.Fatalf("%v in %s", err, svg)
	}
	return p
}

func TestEdgesDifferByMoreThanColour(t *testing.T) {
	const markup = `</text><script>alert("x")</script> %d`
	p := read(t, Document([]*record.Result{{
		ID: markup, Verdict: record.Hallucinated,
		Triples: []record.Triple{
			{Subject: "The tower", Relation: "is in", Object: "Paris", Label: record.LabelSupported, End: 10},
			{Subject: "tower", Relation: "opened in", Object: markup, Label: record.LabelContradicted, Start: 10, End: 20},
			{Subject: "Paris", Relation: "has", Object: "a river"},
		},
		Spans: []record.Span{{Start: 12, End: 14, Text: "within"}, {Start: 30, End: 35, Text: "It fell", Kind: record.LabelUnsupported}},
	}}))
	var got []string
	for _, g := range p.Groups {
		if g.Class == "node" {
			got = append(got, g.Title)
		} else {
			got = append(got, fmt.Sprint(g.Texts, g.Paths[0]))
		}
	}
	want := "The tower; [✓ is in] {#16753a none}; Paris; [? has] {#5a6372 2 4}; a river; [✗ opened in] {#c4202b 7 4}; " + markup
	if notes := strings.Join(p.Notes, "\n"); strings.Join(got, "; ") != want || !strings.Contains(notes, "“It fell”") || strings.Contains(notes, "within") {
		t.Errorf("%q, with the notes %s", got, notes)
	}
}

func TestAShortenedPictureKeepsWhatIsFlagged(t *testing.T) {
	result := &record.Result{Triples: make([]record.Triple, 9)}
	result.Triples[8] = record.Triple{Relation: "lies", Label: record.LabelUnsupported}
	if svg := Inline(result, 3); strings.Count(svg, `class="edge`) != 3 || !strings.Contains(svg, "✗ lies") || !strings.Contains(svg, "not drawn: 6") {
		t.Error(svg)
	}
}

func TestEveryTripleIsDrawnOnceAndNoNodesOverlap(t *testing.T) {
	name := rapid.OneOf(rapid.SampledFrom([]string{"A", "B", "the b", "C", strings.Repeat("WW ", 80), strings.Repeat("東", 90)}), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		var result record.Result
		for range rapid.IntRange(0, 12).Draw(t, "triples") {
			result.Triples = append(result.Triples, record.Triple{
				Subject: name.Draw(t, "s"), Relation: name.Draw(t, "r"), Object: name.Draw(t, "o"),
				Label: rapid.SampledFrom([]record.Label{"", record.LabelSupported, record.LabelUnsupported}).Draw(t, "label"),
			})
		}
		p, edges := read(t, Document([]*record.Result{&result})), 0
		var boxes []frame
		for _, g := range p.Groups {
			if g.Class != "node" {
				edges++
				continue
			}
			b := g.Boxes[0]
			for _, other := range boxes {
				if b.overlaps(other) {
					t.Fatalf("%v overlaps %v", b, other)
				}
			}
			if boxes = append(boxes, b); b.Y < 0 || b.X+b.Width > p.Width || b.Y+b.Height > p.Height {
				t.Fatalf("%v leaves a picture of %d by %d", b, p.Width, p.Height)
			}
		}
		if edges != len(result.Triples) {
			t.Fatalf("%d edges for %d triples", edges, len(result.Triples))
		}
	})
}
