package outside

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"plumbline/internal/pause"
)

// gate lets one request at a time reach a service, at its pace. Its plain fields belong to the caller that has entered.
type gate struct {
	turn     chan struct{}
	interval atomic.Int64
	// next is the earliest time for another request.
	next time.Time
	// failures counts the passing faults in a row, and fault is the latest.
	failures int
	fault    error
}

// gates are by address. A service counts the requests of the whole process, whichever pipeline or shadow sent them.
var gates = struct {
	sync.Mutex
	of map[string]*gate
}{of: map[string]*gate{}}

// gateOf keeps to the slowest pace that any of a service's clients sets.
func gateOf(address string, perMinute float64) *gate {
	gates.Lock()
	defer gates.Unlock()
	if gates.of[address] == nil {
		gates.of[address] = &gate{turn: make(chan struct{}, 1)}
	}
	g := gates.of[address]
	g.interval.Store(max(g.interval.Load(), int64(float64(time.Minute)/perMinute)))
	return g
}

func (g *gate) enter(ctx context.Context) error {
	select {
	case g.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) leave() { <-g.turn }

// firstRest is the least that MediaWiki asks for. It doubles with each fault in a row.
var firstRest = 5 * time.Second

const (
	longestRest = time.Minute
	// longestWait is the longest rest that callers sit out.
	longestWait = 30 * time.Second
)

// pace waits until a request may go. Callers sit out the rest after one fault. After more, the service
// is taken to be down, and they fail at once until the rest is over, so that an outage builds no backlog.
func (g *gate) pace(ctx context.Context) error {
	wait := time.Until(g.next)
	if g.failures > 1 && wait > 0 || g.failures > 0 && wait > longestWait {
		return fmt.Errorf("%w, and is left alone for now", g.fault)
	}
	if err := pause.For(ctx, wait); err != nil {
		return err
	}
	g.hold(time.Duration(g.interval.Load()))
	return nil
}

func (g *gate) hold(d time.Duration) {
	if until := time.Now().Add(d); until.After(g.next) {
		g.next = until
	}
}

// rest notes a passing fault, with the Retry-After that came with it.
func (g *gate) rest(fault error, retryAfter time.Duration) {
	g.hold(max(retryAfter, min(firstRest<<min(g.failures, 10), longestRest)))
	g.failures, g.fault = g.failures+1, fault
}
