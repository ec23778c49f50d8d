package gateway

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"plumbline/pkg/record"
	"plumbline/pkg/store"
)

var filterParameters = map[string]string{
	"pipeline":   "Only results of this pipeline, in any role. Without this or role, live results.",
	"role":       "live, shadow or replay.",
	"revision":   "Only results of this revision of a pipeline.",
	"tenant":     "Only this tenant's results. Left empty, those of events with no tenant.",
	"app":        "Only this app's results.",
	"model":      "Only results for this model's answers.",
	"session_id": "Only this chat's results.",
	"verdict":    "supported, hallucinated, abstained, no_claims, unverifiable or error.",
	"risk":       "low, medium or high.",
	tagParameter: "NAME:VALUE or NAME=VALUE. Given several times, all must match.",
	"from":       "The earliest event time: RFC 3339, or a date in UTC.",
	"to":         "The first event time that is left out.",
	"limit":      "The most results to return.",
}

func parseFilter(query url.Values) (store.Filter, error) {
	f := store.Filter{
		Tenant: tenantFilter(query), Pipeline: query.Get("pipeline"), Revision: query.Get("revision"),
		App: query.Get("app"), Model: query.Get("model"), SessionID: query.Get("session_id"),
	}
	err := cmp.Or(
		parseChoice(query, "role", &f.Role, record.RoleLive, record.RoleShadow, record.RoleReplay),
		parseChoice(query, "verdict", &f.Verdict, record.Verdicts()...),
		parseChoice(query, "risk", &f.Risk, record.RiskLow, record.RiskMedium, record.RiskHigh),
		parseTime(query, "from", &f.From),
		parseTime(query, "to", &f.To),
		parseLimit(query.Get("limit"), &f.Limit),
		parseTags(query[tagParameter], &f.Tags),
	)
	return f, err
}

func tenantFilter(query url.Values) *string {
	if !query.Has("tenant") {
		return nil
	}
	return new(query.Get("tenant"))
}

func parseChoice[T ~string](query url.Values, name string, into *T, choices ...T) error {
	*into = T(strings.ToLower(query.Get(name)))
	if *into != "" && !slices.Contains(choices, *into) {
		return badParameter(name, fmt.Sprintf("expected one of %v, got %.40q", choices, query.Get(name)))
	}
	return nil
}

func parseTime(query url.Values, name string, into *time.Time) (err error) {
	text := query.Get(name)
	if text == "" {
		return nil
	}
	// A zone's "+" arrives as a space unless it was escaped.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if *into, err = time.Parse(layout, strings.ReplaceAll(text, " ", "+")); err == nil {
			return nil
		}
	}
	return badParameter(name, fmt.Sprintf("expected a time such as 2026-12-25T10:00:00Z or 2026-12-25, got %.40q", text))
}

func parseLimit(text string, into *uint64) (err error) {
	if text == "" {
		return nil
	}
	if *into, err = strconv.ParseUint(text, 10, 64); err != nil || *into == 0 {
		return badParameter("limit", fmt.Sprintf("expected a whole number above 0, got %.40q", text))
	}
	return nil
}

func parseTags(pairs []string, into *map[string]string) error {
	tags := map[string]string{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, ":=")
		if at < 0 {
			return badParameter(tagParameter, fmt.Sprintf("expected NAME:VALUE, got %.40q", pair))
		}
		if _, twice := tags[pair[:at]]; twice {
			return badParameter(tagParameter, fmt.Sprintf("%.40q is given more than once", pair[:at]))
		}
		tags[pair[:at]] = pair[at+1:]
	}
	*into = tags
	return nil
}
