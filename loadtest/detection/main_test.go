package main

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"plumbline/pkg/eval"
	"plumbline/pkg/record"
)

func TestOneAnswerIsTakenForEachSourceInTurn(t *testing.T) {
	var rows []eval.Row
	for _, id := range strings.Fields("a1 a2 b1 b2 c1 c2 d1") {
		rows = append(rows, eval.Row{Source: id[:1], Event: record.Event{ID: id}})
	}
	for most, want := range map[int]string{0: "a1 b2 c1 d1", 2: "a1 c2", 9: "a1 b2 c1 d1"} {
		var got []string
		for _, row := range oneForEachSource(rows, most) {
			got = append(got, row.Event.ID)
		}
		if !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("at most %d gave %v, want %s", most, got, want)
		}
	}
}

func TestTheRatioIsOfTotalTimes(t *testing.T) {
	// The last batch has one answer, which must not weigh as much as the full batch before it.
	peer := append(slices.Repeat([]cost{{Wall: 1, CPU: 2}}, batch), cost{Wall: 18, CPU: 2})
	ours := slices.Repeat([]cost{{Wall: 0.1, CPU: 0.1}}, batch+1)
	if got, want := beside(peer, ours), ", 20.0 times the peer (10.0 to 180.0; 20.0 by CPU time)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestThePlotHasEveryPoint(t *testing.T) {
	svg := plot([]point{{"detect", 0.08, 0.76, 0.73, 0.79}, {"fast", 0.002, 0.72, 0.69, 0.75}})
	var drawn struct {
		Circles []struct {
			X float64 `xml:"cx,attr"`
			Y float64 `xml:"cy,attr"`
		} `xml:"circle"`
	}
	if err := xml.Unmarshal(svg, &drawn); err != nil || len(drawn.Circles) != 2 || strings.Contains(string(svg), "%!") {
		t.Fatalf("%v\n%s", err, svg)
	}
	if fast, detect := drawn.Circles[0], drawn.Circles[1]; fast.X >= detect.X || fast.Y <= detect.Y {
		t.Errorf("the slower, better point is at %v, and the other at %v", detect, fast)
	}
}
