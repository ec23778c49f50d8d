package llm

import "time"

// NewQuickPool returns a pool that hardly waits between attempts, and whose open breakers rest for the given time.
func NewQuickPool(rest time.Duration) *Pool {
	pool := NewPool()
	pool.firstPause, pool.rest = time.Millisecond, rest
	return pool
}
