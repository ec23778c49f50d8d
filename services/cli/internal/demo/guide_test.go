package demo

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheGuideSendsNoContextsAndBringsItsKnowledge(t *testing.T) {
	generator, guided := New(1), 0
	generator.AddGuide()
	for range len(scenarios()) + len(guide()) {
		if event, _ := generator.Next(); event.App == "visitor-guide" && event.Contexts == nil {
			guided++
		}
	}
	if guided == 0 || guided != len(guide()) {
		t.Errorf("one round has %d of %d", guided, len(guide()))
	}
	folder := filepath.Join(t.TempDir(), "knowledge")
	for range 2 {
		if err := WriteKnowledge(folder); err != nil {
			t.Fatal(err)
		}
	}
	if files, _ := os.ReadDir(folder); len(files) != 4 {
		t.Errorf("got %v", files)
	}
}
