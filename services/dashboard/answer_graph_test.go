package dashboard

import (
	"testing"

	"plumbline/internal/testenv/testbrowser"
	"plumbline/pkg/record"
)

func TestAnswerDrawsItsGraphInBothSchemes(t *testing.T) {
	const markup = `<img src=x onerror="alert(1)">`
	rec := checked(record.Event{ID: "x"}, record.Hallucinated)
	rec.Result.Triples = []record.Triple{
		{Subject: "You", Relation: "can return", Object: "the jacket", Label: record.LabelSupported, Score: new(0.01), End: 17},
		{Subject: "the jacket", Relation: "was sold with a label that reads", Object: markup, Label: record.LabelSupported, Score: new(0.2)},
		{
			Subject: "You", Relation: "can return the jacket within", Object: "45 days", Label: record.LabelContradicted, Score: new(0.99), Start: 18, End: 32,
			Reason: "The source says 30 days.", Corrected: &record.Fact{Subject: "You", Relation: "can return the jacket within", Object: "30 days"},
		},
	}
	r := newRig(t)
	r.add(rec)
	b := r.browser()
	b.Open("/results/x")
	holds(t, testbrowser.Eval[string](b, `document.querySelector("#graph svg").textContent`), markup, "✗ can return", "corrected to: 30 days", "The source says 30 days.")
	const strokes = `[".supported", ".flagged"].map(c => getComputedStyle(document.querySelector("#graph .edge" + c + " path")).stroke).join(" ")`
	for scheme, want := range map[string]string{"light": "rgb(22, 117, 58) rgb(196, 32, 43)", "dark": "rgb(86, 209, 126) rgb(255, 128, 128)"} {
		b.Prefer(scheme)
		b.Await(strokes + ` === "` + want + `"`)
	}
	if b.Resize(375, 700); testbrowser.Eval[bool](b, `document.documentElement.scrollWidth > innerWidth || !!document.querySelector("#graph img")`) {
		t.Error("the page is wider than a phone, or the answer's markup became an element")
	}
}
