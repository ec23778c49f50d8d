package pause

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads that header of a reply, as seconds or as a date. OpenAI's Retry-After-Ms goes before it.
// It returns 0 if there is none, and never more than a day.
func RetryAfter(header http.Header) time.Duration {
	const shortest, longest = 100 * time.Millisecond, 24 * time.Hour
	for _, form := range []struct {
		name string
		unit time.Duration
	}{{"Retry-After-Ms", time.Millisecond}, {"Retry-After", time.Second}} {
		if count, err := strconv.ParseFloat(header.Get(form.name), 64); err == nil && count >= 0 {
			return max(time.Duration(min(count*float64(form.unit), float64(longest))), shortest)
		}
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(min(time.Until(date), longest), shortest)
	}
	return 0
}
