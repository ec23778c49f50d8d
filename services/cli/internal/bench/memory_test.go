package bench_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime/metrics"
	"strings"
	"testing"
	"time"
)

// BenchmarkMemory reports the most memory in use over a whole run and its report. Every row has a
// source of its own, which is the worst case for the intervals.
func BenchmarkMemory(b *testing.B) {
	for _, rows := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			r := newRig(b)
			writeOrders(b, rows)
			peak := watchHeap()
			for b.Loop() {
				r.run("EvidenceCorrector: {model: none}", rouge, detector)
				if err := os.RemoveAll("out"); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(peak())/(1<<20), "peak-live-MB")
			if !strings.Contains(r.table, "Failed rows 0") {
				b.Fatal(r.table)
			}
		})
	}
}

func writeOrders(b *testing.B, rows int) {
	file, err := os.Create("shop.jsonl")
	if err != nil {
		b.Fatal(err)
	}
	out := bufio.NewWriter(file)
	for i := range rows {
		fmt.Fprintf(out, `{"context":"Order %d ships in 3 days.","claim":"Order %[1]d ships in %d days.","label":%d}`+"\n", i, 4-i%2, i%2)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
}

// watchHeap samples the heap that the last collection found live, until the function that it returns is called.
func watchHeap() (peak func() uint64) {
	result := make(chan uint64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
		for {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case result <- most:
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	return func() uint64 { return <-result }
}
