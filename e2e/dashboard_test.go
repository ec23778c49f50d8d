package e2e

import (
	"net/http"
	"testing"

	"plumbline/internal/testenv/testbrowser"
)

func TestDemoFillsEveryPage(t *testing.T) {
	s := up(t, t.TempDir(), "--demo")
	b := testbrowser.New(t, s.HTTP)
	for _, page := range [][2]string{
		{"/", "#rate canvas"}, {"/", "#worst tbody tr"}, {"/answers", "#answers mark"}, {"/leaderboard", ".board .rank strong"},
		{"/pipeline", "#funnel a"}, {"/pipeline", "#stages tbody tr"}, {"/shadows", "#live .tile"}, {"/review", "#live .text"},
	} {
		if status := b.Open(page[0]); status != http.StatusOK {
			t.Fatalf("%s has status %d: %s", page[0], status, b.Text("main"))
		}
		b.Await(`document.querySelector("` + page[1] + `")`)
	}
	b.Open("/pipeline")
	contains(t, b.Text("#lag"), "detect", "sink", "shadow ")
	b.Open("/answers?corrected=true")
	b.Click("[data-row]")
	b.Await(`["#marked mark", "#findings article", "#diff", "#timings tbody tr", "#others article"].every(s => document.querySelector(s))`)
}
