package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"

	"plumbline/internal/launch"
	"plumbline/pkg/bus"
	"plumbline/pkg/record"
)

type figures struct {
	ready                                time.Duration
	readyMB, peakMB                      float64
	latency, queryable, slowestQueryable time.Duration
	// throughput is in events a second.
	throughput float64
}

// measure starts the pipeline twice, so that a download is never part of the time to ready.
func measure(ctx context.Context, binary, pipeline string, probes, load []event) (f figures, err error) {
	dir, err := os.MkdirTemp("", "plumbline-load-")
	if err != nil {
		return f, err
	}
	defer os.RemoveAll(dir)
	up, err := launch.Start(launch.UpCommand(ctx, binary, dir+"/warm", "--pipeline", pipeline))
	if err != nil {
		return f, err
	}
	up.Stop(os.Interrupt)

	start := time.Now()
	if up, err = launch.Start(launch.UpCommand(ctx, binary, dir+"/run", "--pipeline", pipeline)); err != nil {
		return f, err
	}
	defer up.Stop(os.Kill)
	f.ready, f.readyMB = time.Since(start), peakSoFarMB(up.Process.Pid)
	if err := f.probe(ctx, up, probes); err != nil {
		return f, err
	}
	if f.throughput, err = flood(ctx, binary, up, load, len(probes)+len(load)); err != nil {
		return f, err
	}
	state := up.Stop(os.Interrupt)
	if !state.Success() {
		return f, fmt.Errorf("up ended with %s:\n%s", state, up.Output())
	}
	f.peakMB = peakMB(state)
	return f, nil
}

// probe sends each event once the last can be read back.
func (f *figures) probe(ctx context.Context, up *launch.Up, probes []event) error {
	conn, err := nats.Connect(up.NATS, nats.NoReconnect())
	if err != nil {
		return err
	}
	defer conn.Close()
	results, err := conn.SubscribeSync(bus.Topics{}.Results())
	if err != nil {
		return err
	}
	var latencies, delays []time.Duration
	for _, e := range probes {
		start := time.Now()
		if err := conn.Publish(bus.Topics{}.Responses(), e.json); err != nil {
			return err
		}
		if err := awaitResult(ctx, results, e.id); err != nil {
			return err
		}
		latencies = append(latencies, time.Since(start))
		if err := poll(ctx, 20*time.Millisecond, func() (bool, error) {
			status, _, err := up.Get(ctx, "/v1/results/"+e.id)
			return status == http.StatusOK, err
		}); err != nil {
			return err
		}
		delays = append(delays, time.Since(start))
	}
	f.latency, f.queryable, f.slowestQueryable = median(latencies), median(delays), slices.Max(delays)
	return nil
}

func awaitResult(ctx context.Context, results *nats.Subscription, id string) error {
	for {
		message, err := results.NextMsgWithContext(ctx)
		if err != nil {
			return fmt.Errorf("await the result of %s: %w", id, err)
		}
		var result record.Result
		if err := json.Unmarshal(message.Data, &result); err != nil || result.ID == id {
			return err
		}
	}
}

// flood pipes the events into "plumbline send", and waits until total results are stored.
func flood(ctx context.Context, binary string, up *launch.Up, load []event, total int) (perSecond float64, err error) {
	lines, writer := io.Pipe()
	defer lines.Close()
	go func() {
		defer writer.Close()
		for _, e := range load {
			if _, err := writer.Write(e.json); err != nil {
				return
			}
		}
	}()
	send := launch.Command(ctx, binary, "send", "-", "--to", up.HTTP)
	send.Stdin = lines
	start := time.Now()
	if output, err := send.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("send: %w\n%s", err, output)
	}
	err = poll(ctx, 200*time.Millisecond, func() (bool, error) {
		stats, err := up.Stats(ctx)
		if stats.DeadLetters+stats.Verdicts[record.Error] > 0 {
			return false, fmt.Errorf("some events failed, so the figures would mean nothing: %+v", stats)
		}
		return stats.Finished == uint64(total), err
	})
	return float64(len(load)) / time.Since(start).Seconds(), err
}

func poll(ctx context.Context, every time.Duration, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(every):
		}
	}
}

func median(durations []time.Duration) time.Duration {
	sorted := slices.Sorted(slices.Values(durations))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakSoFarMB is NaN where there is no /proc.
func peakSoFarMB(pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := highWaterMark.FindSubmatch(status)
	if err != nil || match == nil {
		return math.NaN()
	}
	kib, _ := strconv.ParseFloat(string(match[1]), 64) // The pattern admits only digits.
	return kib * 1024 / 1e6
}

func peakMB(state *os.ProcessState) float64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok {
		return math.NaN()
	}
	if runtime.GOOS == "darwin" {
		return float64(usage.Maxrss) / 1e6
	}
	return float64(usage.Maxrss) * 1024 / 1e6
}
