package cli

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"plumbline/internal/pause"
)

const (
	// leastMemoryLimit leaves the rest of 600 MB to the embedded ClickHouse.
	leastMemoryLimit = 160 << 20
	// runtimeRoom is for what the limit counts beside the heap, such as stacks.
	runtimeRoom = 24 << 20
)

// limitMemory keeps Go's soft memory limit a little above what is in use, until ctx ends. Left alone,
// the heap doubles between collections, and only a collection frees the embedded bus's caches. A fixed
// limit would have the collector run without pause under large events. GOMEMLIMIT or GOGC turns this off.
func limitMemory(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT") != "" || os.Getenv("GOGC") != "" {
		return
	}
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(leastMemoryLimit))
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for pause.For(ctx, 100*time.Millisecond) == nil {
		metrics.Read(live)
		debug.SetMemoryLimit(max(leastMemoryLimit, int64(live[0].Value.Uint64())*5/4+runtimeRoom))
	}
}
