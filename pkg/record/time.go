package record

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"time"
)

// An event's time lies in [earliest, latest), which every date and time type of ClickHouse can hold.
var (
	earliest = time.Date(1970, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)
)

// timeLayouts are the spellings that leave no doubt about day, month or zone. Named zones other than
// UTC are left out because their abbreviations are not unique. Seconds may carry a fraction.
var timeLayouts = func() (layouts []string) {
	clocks := []string{
		"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04",
		"2006/01/02 15:04:05", "20060102T150405", "Mon, 2 Jan 2006 15:04:05",
	}
	for _, clock := range clocks {
		for _, zone := range []string{"Z07:00", "", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 MST"} {
			layouts = append(layouts, clock+zone)
		}
	}
	return append(layouts, "2006-01-02", "2006/01/02")
}()

var unixTime = regexp.MustCompile(`^\d{1,19}(\.\d{1,20})?([eE]\+?\d{1,2})?$`)

func (d *decoder) time() time.Time {
	const want = `a time such as "2026-12-25T10:00:00Z", or Unix time`
	if kind := d.peek(); kind != '"' && kind != '0' {
		d.mismatch(want)
		return time.Time{}
	}
	text := strings.TrimSpace(d.next().String())
	if text == "" {
		return time.Time{}
	}
	t, ok := parseTime(text)
	switch {
	case !ok:
		d.fail(fmt.Sprintf("expected %s, got %.40q", want, text))
	case t.IsZero(): // What a Go producer writes for a time that it never set.
		return time.Time{}
	case t.Before(earliest) || !t.Before(latest):
		d.fail(fmt.Sprintf("expected a time in the years 1970 to 2099, got %.40q", text))
	}
	return t.UTC()
}

func parseTime(text string) (time.Time, bool) {
	const longest = 64
	if len(text) > longest {
		return time.Time{}, false
	}
	if unixTime.MatchString(text) {
		return parseUnixTime(text)
	}
	text = strings.ToUpper(text)
	for _, layout := range timeLayouts {
		if t, err := time.Parse(layout, text); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

// parseUnixTime reads seconds, milliseconds, microseconds or nanoseconds. The unit is the one that
// puts the time between 1973 and latest; there is at most one. A smaller number is more likely a
// duration, a spreadsheet's day or a date without dashes.
func parseUnixTime(text string) (time.Time, bool) {
	nanos, ok := new(big.Rat).SetString(text)
	if !ok {
		return time.Time{}, false
	}
	low, high := big.NewRat(1e17, 1), big.NewRat(latest.UnixNano(), 1)
	for range 4 {
		if nanos.Cmp(low) >= 0 && nanos.Cmp(high) < 0 {
			return time.Unix(0, new(big.Int).Quo(nanos.Num(), nanos.Denom()).Int64()), true
		}
		nanos.Mul(nanos, big.NewRat(1000, 1))
	}
	return time.Time{}, false
}
