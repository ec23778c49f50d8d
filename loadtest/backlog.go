package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"plumbline/pkg/bus"
)

// draining is how a system does while a backlog waits.
type draining struct{ rate, peakMB float64 }

func compareBacklogs(ctx context.Context, o options, events source, report *report) error {
	var first draining
	for i, size := range o.backlogs {
		name := fmt.Sprintf("%s, backlog of %d", o.pipeline, size)
		column := report.column(name)
		var got draining
		if err := measure(ctx, o, name, func(r *rig) (err error) {
			if err = r.fill(ctx, events, size, column); err == nil {
				got, err = r.drain(ctx, size, column)
			}
			return err
		}); err != nil {
			return err
		}
		if i == 0 {
			first = got
		}
		column.set(speeds, "throughput beside the first", "%.2f", got.rate/first.rate)
		column.set(memories, "peak memory beside the first", "%.2f", got.peakMB/first.peakMB)
	}
	return nil
}

// fill publishes the backlog while no service runs.
func (r *rig) fill(ctx context.Context, events source, size int, column column) error {
	err := r.withBus(ctx, func(b bus.Bus) error {
		return flood(ctx, size, func(ctx context.Context, from, to int) error {
			lines, err := events.lines(from, to)
			if err != nil {
				return err
			}
			return b.Publish(ctx, messages(r.topics.Responses(), lines)...)
		})
	})
	if err != nil || r.bus != "" {
		return err
	}
	bytes, err := folderBytes(r.busDir())
	column.set(sizes, "bytes on the bus for one waiting event", "%.0f", float64(bytes)/float64(size))
	return err
}

// drain starts the services and times a window of results. The window opens once the sink has counted the
// backlog as received, which it does once and ahead of the workers. Peak memory covers that time too.
func (r *rig) drain(ctx context.Context, size int, column column) (d draining, err error) {
	ready, err := r.start(ctx, r.pipeline)
	if err != nil {
		return d, err
	}
	column.set(starts, "time to ready", "%.2f s", ready.Seconds())
	start := time.Now()
	if err := poll(ctx, 100*time.Millisecond, func() (bool, error) {
		left, err := r.uncounted(ctx)
		return left == 0, err
	}); err != nil {
		return d, err
	}
	counting := time.Since(start).Seconds()
	from, err := r.unstored(ctx)
	column.set(starts, "time to count the backlog", "%.1f s", counting)
	column.set(starts, "events a second meanwhile", "%.0f", float64(size-from)/counting)
	if err == nil && from <= r.window {
		err = fmt.Errorf("only %d events are left for a window of %d: choose a smaller -window", from, r.window)
	}
	if err != nil {
		return d, err
	}
	before, start, to := cpuSeconds(r.processes), time.Now(), from
	if err := poll(ctx, 100*time.Millisecond, func() (done bool, err error) {
		to, err = r.unstored(ctx)
		return from-to >= r.window, err
	}); err != nil {
		return d, err
	}
	d.rate = float64(from-to) / time.Since(start).Seconds()
	column.set(speeds, "events a second", "%.0f", d.rate)
	column.set(speeds, "cores busy", "%.2f", d.rate*column.setCPU(r.processes, before, from-to))
	d.peakMB = column.setMemory(r.processes)
	_, err = r.finished(ctx)
	return d, err
}

func folderBytes(dir string) (total int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil && !entry.IsDir() {
			if info, err = entry.Info(); err == nil {
				total += info.Size()
			}
		}
		if errors.Is(err, fs.ErrNotExist) { // A running broker renames its files.
			return nil
		}
		return err
	})
	return total, err
}
