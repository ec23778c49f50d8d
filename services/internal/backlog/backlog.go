// Package backlog measures what a group has yet to finish, and tells whether any member is working it off.
package backlog

import (
	"context"
	"time"

	"plumbline/pkg/bus"
)

// AskTimeout bounds a question that a server should answer at once.
const AskTimeout = 3 * time.Second

// Reading is what the broker says of a group, so it does not depend on any member being alive.
type Reading struct {
	Time time.Time
	Lag  int64
	// Age is that of the oldest unfinished message.
	Age time.Duration
	Err error
}

// Read asks the broker.
func Read(ctx context.Context, b bus.Bus, topic, group string) (r Reading) {
	ctx, cancel := context.WithTimeout(ctx, AskTimeout)
	defer cancel()
	if r.Lag, r.Err = b.Lag(ctx, topic, group); r.Err == nil && r.Lag > 0 {
		r.Age, r.Err = b.Age(ctx, topic, group)
	}
	r.Time = time.Now()
	return r
}

// Standstill follows the readings of one group. The zero value has seen none.
type Standstill struct {
	// first is the reading with which the standstill began.
	first Reading
	lag   int64
}

// Observe returns for how long work has waited with no fall in the lag and the same oldest message.
func (s *Standstill) Observe(r Reading) time.Duration {
	elapsed := r.Time.Sub(s.first.Time)
	// Two readings of one message's age differ by the time between them, give or take their own length.
	sameOldest := (r.Age - s.first.Age - elapsed).Abs() <= AskTimeout
	if r.Err != nil || s.first.Err != nil || s.first.Lag == 0 || r.Lag < s.lag || !sameOldest {
		s.first, elapsed = r, 0
	}
	s.lag = r.Lag
	return elapsed
}
