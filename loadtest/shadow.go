package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
)

// idleSpell is how long the shadow is watched after the load.
const idleSpell = 5 * time.Second

// shadowRound is one flood, with or without a shadow.
type shadowRound struct {
	rate, cpu float64
	// waiting is the shadow's lag as the flood began. The others count its outcomes during the flood, and in the idle spell.
	waiting, shed, during, after float64
}

// compareShadow floods the pipeline alone and beside a shadow, by turns, so that both meet the same machine.
func compareShadow(ctx context.Context, o options, events source, report *report) error {
	paced, warmUp := int(o.rate*o.duration.Seconds()), max(o.events/10, 2)
	lines, err := events.lines(0, warmUp+max(o.events, paced))
	if err != nil {
		return err
	}
	// The warm-up overfills the shadow's topic, so that it sheds throughout.
	bound := max(warmUp/4, 1)
	names := []string{o.pipeline + " alone", "with the shadow " + o.shadow}
	flags := [][]string{nil, {"--shadow", o.shadow, "--shadow-backlog", strconv.Itoa(bound)}}
	rounds := make([][]shadowRound, len(names))
	for i := range 2 * o.rounds {
		side := (i + i/2) % 2 // Each goes first in turn.
		if err := measure(ctx, o, names[side], func(r *rig) error {
			r.flags = flags[side]
			round, err := r.floodBesideShadow(ctx, lines[:warmUp], lines[warmUp:][:o.events], bound)
			rounds[side] = append(rounds[side], round)
			return err
		}); err != nil {
			return err
		}
	}
	reportShadow(report.column(names[0]), report.column(names[1]), rounds[0], rounds[1])
	for side := 0; side < len(names) && paced > 0; side++ {
		if err := measure(ctx, o, names[side]+", latency", func(r *rig) error {
			r.flags = flags[side]
			return r.pace(ctx, o.pipeline, lines[:min(warmUp, paced)], lines[warmUp:][:paced], report.column(names[side]))
		}); err != nil {
			return err
		}
	}
	return nil
}

func reportShadow(alone, beside column, without, with []shadowRound) {
	row := func(c column, rounds []shadowRound, in section, name, format string, of func(shadowRound) float64) {
		values := make([]float64, len(rounds))
		for i, round := range rounds {
			values[i] = of(round)
		}
		slices.Sort(values)
		n := len(values)
		c.set(in, name, format+" ("+format+" to "+format+")", (values[(n-1)/2]+values[n/2])/2, values[0], values[n-1])
	}
	ratios := make([]shadowRound, len(with))
	for i := range with {
		ratios[i].rate = with[i].rate / without[i].rate
	}
	rate, cpu := func(r shadowRound) float64 { return r.rate }, func(r shadowRound) float64 { return r.cpu }
	row(alone, without, speeds, "live events a second", "%.1f", rate)
	row(beside, with, speeds, "live events a second", "%.1f", rate)
	row(beside, ratios, speeds, "share of alone", "%.2f", rate)
	row(alone, without, costs, "CPU ms for each live event", "%.2f", cpu)
	row(beside, with, costs, "CPU ms for each live event", "%.2f", cpu)
	row(beside, with, sizes, "copies waiting as the load began", "%.0f", func(r shadowRound) float64 { return r.waiting })
	row(beside, with, sizes, "copies shed under the load", "%.0f", func(r shadowRound) float64 { return r.shed })
	row(beside, with, sizes, "shadow results under the load", "%.0f", func(r shadowRound) float64 { return r.during })
	row(beside, with, sizes, "shadow results in "+idleSpell.String()+" after it", "%.0f", func(r shadowRound) float64 { return r.after })
}

// floodBesideShadow fails if a shadow was not saturated, or was not fed afterwards.
func (r *rig) floodBesideShadow(ctx context.Context, warmUp, load []line, bound int) (round shadowRound, err error) {
	if _, err := r.start(ctx, r.pipeline); err != nil {
		return round, err
	}
	if _, err := r.push(ctx, warmUp, len(warmUp)); err != nil {
		return round, err
	}
	// The flood must meet a shadow that has opened its models and is at work.
	var before, atEnd, later shadowCounts
	if err := poll(ctx, 200*time.Millisecond, func() (bool, error) {
		before, err = r.shadowCounts(ctx)
		return r.flags == nil || before.results > 0, err
	}); err != nil {
		return round, err
	}
	cpu, start := sum(cpuSeconds(r.processes)), time.Now()
	end, err := r.push(ctx, load, len(warmUp)+len(load))
	round.rate, round.cpu = float64(len(load))/end.Sub(start).Seconds(), 1000*(sum(cpuSeconds(r.processes))-cpu)/float64(len(load))
	if err != nil || r.flags == nil {
		return round, err
	}
	if atEnd, err = r.shadowCounts(ctx); err != nil {
		return round, err
	}
	if err := pause.For(ctx, idleSpell); err != nil {
		return round, err
	}
	if later, err = r.shadowCounts(ctx); err != nil {
		return round, err
	}
	round.waiting, round.shed = before.waiting, atEnd.shed-before.shed
	round.during, round.after = atEnd.results-before.results, later.results-atEnd.results
	switch {
	case round.shed == 0 || atEnd.waiting < float64(bound)/2:
		return round, fmt.Errorf("the shadow was not saturated (%+v at the end): choose a slower one, or more events", atEnd)
	case round.after == 0:
		return round, errors.New("the shadow got no work once the system was idle")
	}
	return round, nil
}

type shadowCounts struct{ waiting, results, shed float64 }

// shadowCounts asks the bus and the store about the rig's shadow, if it has one.
func (r *rig) shadowCounts(ctx context.Context) (counts shadowCounts, err error) {
	shadows, err := r.link.Shadows(ctx)
	if err != nil || len(shadows) == 0 {
		return counts, err
	}
	waiting, err := r.link.Lag(ctx, r.topics.Copies(shadows[0].Name), bus.GroupShadow)
	if counts.waiting = float64(waiting); err != nil {
		return counts, err
	}
	if counts.results, err = r.number(ctx, "SELECT count() FROM all_results WHERE role = 'shadow' AND verdict != 'error'"); err == nil {
		counts.shed, err = r.number(ctx, "SELECT count() FROM skipped WHERE role = 'shadow'")
	}
	return counts, err
}
