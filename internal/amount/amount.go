// Package amount reads shares and lengths of time as people type them.
package amount

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Share reads a number from 0 to 1, or a percentage.
func Share(text string) (float64, error) {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if number = strings.TrimSpace(number); percent {
		number += "e-2" // Exact, where dividing by 100 would round twice.
	}
	share, err := strconv.ParseFloat(number, 64)
	if inRange := share >= 0 && share <= 1; err != nil || !inRange {
		return 0, errors.New("expected a share from 0 to 1 or a percentage, such as 0.05 or 5%")
	}
	return share, nil
}

var leadingDays = regexp.MustCompile(`^(\d{1,4}(?:\.\d+)?)([dw])(.*)$`)

// Duration reads what time.ParseDuration does, after any days (d) or weeks (w). It is never negative.
func Duration(text string) (time.Duration, error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	var days float64
	if parts := leadingDays.FindStringSubmatch(text); parts != nil {
		if days, _ = strconv.ParseFloat(parts[1], 64); parts[2] == "w" {
			days *= 7
		}
		text = "0s" + parts[3]
	}
	rest, err := time.ParseDuration(text)
	total := rest + time.Duration(days*24*float64(time.Hour))
	if err != nil || total < 0 {
		return 0, errors.New("expected a length of time with its unit, such as 90s, 5m, 24h or 7d")
	}
	return total, nil
}
