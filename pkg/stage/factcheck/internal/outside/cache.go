package outside

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// fresh is how long a reply is used again.
	fresh = 24 * time.Hour
	// entryBytes is about what an entry takes beyond its texts.
	entryBytes = 200
)

// cache keeps the replies that were used last, up to a number of bytes.
type cache struct {
	mu      sync.Mutex
	replies *simplelru.LRU[string, reply]
	// room is how many more bytes fit.
	room int
}

type reply struct {
	body string
	got  time.Time
}

func newCache(bytes int) *cache {
	c := &cache{room: bytes}
	// It fails only for a size below 1.
	c.replies, _ = simplelru.NewLRU(math.MaxInt, func(query string, r reply) { c.room += entryBytes + len(query) + len(r.body) })
	return c
}

func (c *cache) get(query string) (string, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	r, ok := c.replies.Get(query)
	return r.body, ok && time.Since(r.got) < fresh
}

func (c *cache) put(query, body string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.replies.Remove(query)
	c.replies.Add(query, reply{body, time.Now()})
	for c.room -= entryBytes + len(query) + len(body); c.room < 0; {
		c.replies.RemoveOldest()
	}
}
