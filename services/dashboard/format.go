package dashboard

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"plumbline/pkg/record"
	"plumbline/pkg/stats"
	"plumbline/services/internal/urlfilter"
)

var templateFuncs = template.FuncMap{
	"asset": assetURL, "verdicts": record.Verdicts, "words": words, "shorten": shorten, "webURL": webURL, "shellWord": shellWord,
	"count": count, "percent": percent, "between": between, "score": score, "millis": millis, "when": when, "length": length,
	"marked": marked, "diff": diffOf, "preview": preview, "ratio": ratio, "tagPair": urlfilter.TagPair,
	"fewestRanked": func() int { return fewestRanked }, "deref": func(s *string) string { return *cmp.Or(s, new("")) },
}

// noValue stands where there is nothing to compute a figure from.
const noValue = "–"

var english = message.NewPrinter(language.English)

// count groups the digits of any kind of integer.
func count(n any) string { return english.Sprintf("%d", n) }

// percent never rounds a share to none or to all.
func percent(share float64) string {
	switch {
	case math.IsNaN(share):
		return noValue
	case share > 0 && share < 0.0005:
		return "<0.1%"
	case share < 1 && share >= 0.9995:
		return ">99.9%"
	}
	return strings.TrimSuffix(strconv.FormatFloat(100*share, 'f', 1, 64), ".0") + "%"
}

// between gives the interval of a rate, rounded outwards.
func between(i stats.Interval) string {
	const noise = 1e-9
	return fmt.Sprintf("%.1f–%.1f%%", math.Floor(1000*i.Low+noise)/10, math.Ceil(1000*i.High-noise)/10)
}

func score(s *float64) string {
	if s == nil {
		return noValue
	}
	return strconv.FormatFloat(*s, 'f', 2, 64)
}

// millis gives a duration in milliseconds to two or three digits.
func millis(ms float64) string {
	switch {
	case ms >= 2*3600e3:
		return fmt.Sprintf("%.1f h", ms/3600e3)
	case ms >= 120e3:
		return fmt.Sprintf("%.1f min", ms/60e3)
	case ms >= 1000:
		return fmt.Sprintf("%.1f s", ms/1000)
	case ms >= 10:
		return fmt.Sprintf("%.0f ms", ms)
	case ms > 0 && ms < 0.05:
		return "<0.1 ms"
	}
	return fmt.Sprintf("%.1f ms", ms)
}

// when gives a time in UTC, with its year unless that is the present one.
func when(t time.Time) string {
	if t.UTC().Year() != time.Now().UTC().Year() {
		return t.UTC().Format("Jan 2 2006, 15:04:05")
	}
	return t.UTC().Format("Jan 2, 15:04:05")
}

// words turns a name such as no_claims into text.
func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

// shorten ends a text in "…" after the given number of code points.
func shorten(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// length is a share as a length in SVG.
func length(share float64) string {
	if math.IsNaN(share) {
		share = 0
	}
	return strconv.FormatFloat(100*min(max(share, 0), 1), 'f', 2, 64) + "%"
}

// ratio is NaN with no whole.
func ratio(part, whole uint64) float64 { return float64(part) / float64(whole) }

// webURL is empty unless the text is an address on the web, and so fit to link to.
func webURL(text string) string {
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return ""
	}
	return text
}

var plainWord = regexp.MustCompile(`^[\w@%+:,./-]+$`)

// shellWord makes users' text one word of a command that is shown for copying.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
