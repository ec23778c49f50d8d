package backlog

import (
	"context"
	"sync"
	"time"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
)

// calmEvery is the least time between two looks at the queues.
const calmEvery = 100 * time.Millisecond

// Limit is the greatest lag that counts as low for a group, summed over its topics.
type Limit struct {
	Topics []string
	Group  string
	Lag    int64
}

// Calm holds back work of lower rank while live work waits. It is safe for concurrent use.
type Calm struct {
	Bus    bus.Bus
	Limits []Limit
	// Busy, if set, reports live work that is in no queue.
	Busy func() bool

	mu     sync.Mutex
	looked time.Time
	// doubt is how many more looks must find the lag low. A busy queue can be empty for a moment.
	doubt int
}

// Wait returns once the lag is low, or ctx has ended.
func (c *Calm) Wait(ctx context.Context) {
	for !c.low(ctx) && pause.For(ctx, calmEvery) == nil { //nolint:revive // The condition is all there is to do.
	}
}

func (c *Calm) low(ctx context.Context) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.looked) >= calmEvery {
		if c.doubt = max(c.doubt-1, 0); !c.look(ctx) {
			c.doubt = 2
		}
		c.looked = time.Now()
	}
	return c.doubt == 0
}

func (c *Calm) look(ctx context.Context) bool {
	if c.Busy != nil && c.Busy() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, AskTimeout)
	defer cancel()
	for _, limit := range c.Limits {
		for _, topic := range limit.Topics {
			lag, err := c.Bus.Lag(ctx, topic, limit.Group)
			if limit.Lag -= lag; err != nil || limit.Lag < 0 {
				return false
			}
		}
	}
	return true
}
