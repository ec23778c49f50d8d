package pause

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads that header of a reply, as seconds or as a date. It returns 0 if there is none.
func RetryAfter(header http.Header) time.Duration {
	const shortest = 100 * time.Millisecond
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(value, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, shortest)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(time.Until(date), shortest)
	}
	return 0
}
