package main

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// outcome is a row of the table.
type outcome struct {
	bus   string
	fault fault
	// tally is zero if the run did not get as far as counting.
	tally
	repeats, restarts int
	// recovery is zero if there was none.
	recovery time.Duration
	err      error
	// kept is the folder of a run that failed.
	kept string
}

// failure is nil only if the run passed.
func (o outcome) failure() error {
	var wantDead []string
	if o.fault.poisoned {
		wantDead = []string{poisonID}
	}
	err := o.err
	switch {
	case o.sent == 0:
		err = errors.Join(err, errors.New("nothing was counted"))
	case o.lost > 0 || o.twice > 0:
		err = errors.Join(err, fmt.Errorf("%d events are lost, and %d counted twice", o.lost, o.twice))
	case !slices.Equal(o.dead, wantDead):
		err = errors.Join(err, fmt.Errorf("the dead letters are %v, and should be %v", o.dead, wantDead))
	case o.fault.repeats && o.repeats == 0:
		err = errors.Join(err, errors.New("no message was handled again, so the kill missed its moment"))
	}
	if err != nil && o.kept != "" {
		return fmt.Errorf("%w\nthe log and the data are in %s", err, o.kept)
	}
	return err
}

func (o outcome) row() string {
	counts, recovery, result := " | | | | | ", "none", "passed"
	if o.sent > 0 {
		counts = fmt.Sprintf("%d | %d | %d | %d | %d | %d", o.sent, o.lost, o.twice, len(o.dead), o.repeats, o.restarts)
	}
	if o.recovery > 0 {
		recovery = fmt.Sprintf("%.0f s", o.recovery.Seconds())
	}
	if o.failure() != nil {
		result = "FAILED"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s |", o.bus, o.fault.name, counts, recovery, result)
}

func table(outcomes []outcome) string {
	text := "| bus | fault | sent | lost | counted twice | dead letters | repeats | restarts | time to recover | result |\n" +
		"|---|---|--:|--:|--:|--:|--:|--:|--:|---|\n"
	for _, o := range outcomes {
		text += o.row() + "\n"
	}
	return text
}
