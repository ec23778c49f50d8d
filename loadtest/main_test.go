package main

import (
	"regexp"
	"strings"
	"testing"

	"plumbline/pkg/bus"
)

func TestABacklogOutlivesItsFillingAndTheBareLoopIsReported(t *testing.T) {
	r, err := newRig(t.Context(), options{})
	if err != nil {
		t.Fatal(err)
	}
	defer r.close()
	events, _ := openSource("", 1)
	lines, _ := events.lines(0, 150)
	report := newReport(r.options)
	if err := r.fill(t.Context(), events, 250, report.column("backlog")); err != nil {
		t.Fatal(err)
	}
	if err := r.bareLoop(t.Context(), lines, report.column("bus alone")); err != nil {
		t.Fatal(err)
	}
	if err := r.withBus(t.Context(), func(b bus.Bus) error {
		lag, err := b.Lag(t.Context(), r.topics.Responses(), bus.GroupWorker)
		if lag != 250 {
			t.Errorf("%d events wait", lag)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	want := regexp.MustCompile(`(?s)\| backlog +\| bus alone \|.*\| events a second +\| +\| [1-9]\d* +\|.*waiting event +\| [45]\d{3} +\| +\|`)
	if err := report.write(&table); err != nil || !want.MatchString(table.String()) {
		t.Errorf("%v:\n%s", err, &table)
	}
}
