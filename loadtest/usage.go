package main

import (
	"math"

	"github.com/prometheus/procfs"
)

// process is one whose CPU and memory are counted.
type process struct {
	name string
	pid  int
}

// cpuSeconds is what each process has used so far, in user and kernel mode.
func cpuSeconds(processes []process) []float64 {
	return read(processes, func(p procfs.Proc) (float64, error) {
		stat, err := p.Stat()
		return stat.CPUTime(), err
	})
}

// peakMB is the most that each process has had resident.
func peakMB(processes []process) []float64 {
	return read(processes, func(p procfs.Proc) (float64, error) {
		status, err := p.NewStatus()
		return float64(status.VmHWM) / 1e6, err
	})
}

// read gives NaN where there is no /proc.
func read(processes []process, figure func(procfs.Proc) (float64, error)) []float64 {
	figures := make([]float64, len(processes))
	for i, p := range processes {
		proc, err := procfs.NewProc(p.pid)
		if err == nil {
			figures[i], err = figure(proc)
		}
		if err != nil {
			figures[i] = math.NaN()
		}
	}
	return figures
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// setCPU reports what the processes have used for each event since before was read, and returns their sum in seconds.
func (c column) setCPU(processes []process, before []float64, events int) float64 {
	used := cpuSeconds(processes)
	for i := range used {
		used[i] = (used[i] - before[i]) / float64(events)
	}
	c.set(costs, "CPU for one event", "%.3f ms", 1000*sum(used))
	for i, p := range processes {
		if len(processes) > 1 {
			c.set(costs, "CPU, "+p.name, "%.3f ms", 1000*used[i])
		}
	}
	return sum(used)
}

// setMemory reports the processes' peaks, and returns their sum.
func (c column) setMemory(processes []process) float64 {
	peaks := peakMB(processes)
	c.set(memories, "peak memory", "%.0f MB", sum(peaks))
	for i, p := range processes {
		if len(processes) > 1 {
			c.set(memories, "peak memory, "+p.name, "%.0f MB", peaks[i])
		}
	}
	return sum(peaks)
}
