package llm

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/sony/gobreaker/v2"
)

// Pool opens clients. Those with the same base_url and key share that server's limits, budgets and circuit breaker.
// It is safe for concurrent use.
type Pool struct {
	// firstPause is the wait before the second attempt, and rest is how long an open breaker stays open.
	firstPause, rest time.Duration

	mu      sync.Mutex
	servers map[[2]string]*server
	caches  map[Cache]*cache
}

// NewPool calls no server.
func NewPool() *Pool {
	return &Pool{firstPause: 500 * time.Millisecond, rest: 15 * time.Second, servers: map[[2]string]*server{}, caches: map[Cache]*cache{}}
}

// server is what the clients of one server share.
type server struct {
	gate    *gate
	breaker *gobreaker.CircuitBreaker[Reply]
}

// Open checks the settings and reads the key. It calls no server.
func (p *Pool) Open(settings Settings) (*Client, error) {
	version, err := settings.Version()
	if err != nil {
		return nil, err
	}
	settings = settings.withDefaults()
	key, err := settings.key()
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if !settings.Cache.Disable && p.caches[settings.Cache] == nil {
		if p.caches[settings.Cache], err = openCache(settings.Cache); err != nil {
			return nil, err
		}
	}
	id := [2]string{settings.BaseURL, settings.APIKeyEnv}
	if p.servers[id] == nil {
		p.servers[id] = &server{gate: newGate(), breaker: newBreaker(p.rest)}
	}
	p.servers[id].gate.tighten(settings.Limits, settings.Budget)
	return &Client{
		settings: settings, version: version, firstPause: p.firstPause,
		server: p.servers[id], cache: p.caches[settings.Cache], wire: newWire(settings, key),
	}, nil
}

// failuresToTrip is how many calls in a row, each with all its attempts, find the server down before it gets a rest.
const failuresToTrip = 5

func newBreaker(rest time.Duration) *gobreaker.CircuitBreaker[Reply] {
	return gobreaker.NewCircuitBreaker[Reply](gobreaker.Settings{
		Timeout:     rest,
		ReadyToTrip: func(counts gobreaker.Counts) bool { return counts.ConsecutiveFailures >= failuresToTrip },
		IsSuccessful: func(err error) bool {
			failed, ok := errors.AsType[*failure](err)
			return !ok || !failed.down
		},
		// These say nothing of the server.
		IsExcluded: func(err error) bool {
			return errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrBudget)
		},
	})
}
