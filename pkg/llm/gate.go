package llm

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"plumbline/internal/pause"
)

const (
	defaultConcurrency = 4
	// longestHold is the longest Retry-After that calls wait out. During a longer one they fail at once.
	longestHold = 2 * time.Minute
)

// gate admits the requests to one server, within its concurrency, rate and budgets.
type gate struct {
	rate *rate.Limiter

	mu          sync.Mutex
	concurrency int // 0 until a client sets one
	accounts    map[Budget]*account
	// running requests have set reserved tokens aside, the most that they can cost.
	running, reserved int
	// left is closed, and replaced, whenever a request leaves.
	left      chan struct{}
	heldUntil time.Time
}

// account is what has been spent of one budget in its current period.
type account struct {
	spent int
	since time.Time
}

func newGate() *gate {
	return &gate{rate: rate.NewLimiter(rate.Inf, 1), accounts: map[Budget]*account{}, left: make(chan struct{})}
}

// tighten adds a client's limits to those in force.
func (g *gate) tighten(limits Limits, budget Budget) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if limits.RPS > 0 {
		g.rate.SetLimit(min(g.rate.Limit(), rate.Limit(limits.RPS)))
	}
	if limits.Concurrency > 0 {
		g.concurrency = min(cmp.Or(g.concurrency, limits.Concurrency), limits.Concurrency)
	}
	if budget.Tokens > 0 && g.accounts[budget] == nil {
		g.accounts[budget] = &account{since: time.Now()}
	}
}

// enter waits until a request that costs at most the given tokens may be sent. Unless it fails, leave must follow.
func (g *gate) enter(ctx context.Context, most int) error {
	for {
		wait, err := g.reserve(most)
		if err != nil {
			return err
		}
		if wait == nil {
			break
		}
		select {
		case <-wait:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := g.pace(ctx)
	if err != nil {
		g.leave(most, 0)
	}
	return err
}

// reserve takes a place and sets tokens aside, or else returns what to wait for before trying again.
func (g *gate) reserve(most int) (<-chan struct{}, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	full := g.running >= cmp.Or(g.concurrency, defaultConcurrency)
	for budget, a := range g.accounts {
		a.renew(budget.Per)
		left := max(budget.Tokens-a.spent, 0)
		if most > left {
			return nil, fmt.Errorf("%w: %d of %d tokens are left, and this request may take %d", ErrBudget, left, budget.Tokens, most)
		}
		full = full || g.reserved+most > left
	}
	if full {
		return g.left, nil
	}
	g.running++
	g.reserved += most
	return nil, nil
}

func (a *account) renew(period time.Duration) {
	if elapsed := time.Since(a.since); period > 0 && elapsed >= period {
		a.spent, a.since = 0, a.since.Add(elapsed.Truncate(period))
	}
}

// pace waits out any Retry-After, and then for a turn under the rate limit.
func (g *gate) pace(ctx context.Context) error {
	for {
		held := g.held()
		if held > longestHold {
			return &failure{down: true, error: fmt.Errorf("the server asked not to be called for another %s", held.Round(time.Second))}
		}
		if err := pause.For(ctx, held); err != nil {
			return err
		}
		turn := g.rate.Reserve()
		if err := cmp.Or(pause.For(ctx, turn.Delay()), ctx.Err()); err != nil {
			turn.Cancel()
			return err
		}
		if g.held() <= 0 {
			return nil
		}
	}
}

func (g *gate) held() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return max(time.Until(g.heldUntil), 0)
}

// hold keeps every request back until the given time.
func (g *gate) hold(until time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if until.After(g.heldUntil) {
		g.heldUntil = until
	}
}

// leave gives a request's place back, and swaps what was set aside for it for what it cost.
func (g *gate) leave(most, charged int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.running--
	g.reserved -= most
	for budget, a := range g.accounts {
		a.renew(budget.Per)
		a.spent += charged
	}
	close(g.left)
	g.left = make(chan struct{})
}
