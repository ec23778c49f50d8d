package urlfilter

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"plumbline/internal/amount"
	"plumbline/pkg/record"
)

// ParseTime reads a time as people type it: a date, a time, an age before now, or a word such as yesterday.
func ParseTime(text string, now time.Time) (time.Time, error) {
	const day = 24 * time.Hour
	word := strings.ToLower(strings.TrimSpace(text))
	if named, ok := map[string]time.Time{"now": now, "today": now.Truncate(day), "yesterday": now.Truncate(day).Add(-day)}[word]; ok {
		return named, nil
	}
	if age, err := amount.Duration(strings.TrimSuffix(strings.TrimPrefix(word, "-"), "ago")); err == nil {
		return now.Add(-age), nil
	}
	// Whatever an event may give as its time selects by it too.
	data, _ := json.Marshal(map[string]string{"response": "", "time": text}) // Strings always encode.
	if event, err := record.DecodeEvent(data); err == nil && !event.Time.IsZero() {
		return event.Time, nil
	}
	return time.Time{}, errors.New("expected a date such as 2026-12-25, a time such as 2026-12-25T10:00:00Z, or an age such as 24h or 7d")
}
