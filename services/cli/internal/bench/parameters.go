package bench

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

// settings is one stage of a pipeline, as its YAML would give it.
type settings map[string]any

// parameters are a processor's. Reading one takes it, so that what is left at the end is unknown.
// A null counts as not given. Only the first fault is kept.
type parameters struct {
	given map[string]any
	known []string
	warn  func(string)
	err   error
}

func (p *parameters) take(key string) any {
	value := p.given[key]
	delete(p.given, key)
	p.known = append(p.known, key)
	return value
}

func (p *parameters) refuse(format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
}

func (p *parameters) text(key, otherwise string) string {
	switch value := p.take(key).(type) {
	case nil:
		return otherwise
	case map[string]any, []any:
		p.refuse("%s: expected a text; put it in quotes", key)
		return otherwise
	default:
		return cmp.Or(fmt.Sprint(value), otherwise)
	}
}

// number is 0 if it is not given.
func (p *parameters) number(key string) float64 {
	text := p.text(key, "0")
	number, err := strconv.ParseFloat(text, 64)
	if inRange := number >= 0 && number < math.MaxInt32; err != nil || !inRange {
		p.refuse("%s is %q: expected a number from 0 up", key, text)
		return 0
	}
	return number
}

// flag also knows the spellings of YAML 1.1, which Python reads.
func (p *parameters) flag(key string) bool {
	switch text := p.text(key, "false"); strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
	default:
		p.refuse("%s is %q: expected true or false", key, text)
	}
	return false
}

// keys is never nil.
func (p *parameters) keys(key string) settings {
	value := p.take(key)
	given, ok := value.(map[string]any)
	if !ok && value != nil {
		p.refuse("%s: expected keys and values", key)
	}
	keys := settings{}
	maps.Copy(keys, given)
	return keys
}

// pass hands parameters on to a stage, which checks them.
func (p *parameters) pass(stage settings, keys ...string) settings {
	for _, key := range keys {
		if value := p.take(key); value != nil {
			stage[key] = value
		}
	}
	return stage
}

// finish warns of each parameter that was never read.
func (p *parameters) finish() error {
	slices.Sort(p.known)
	for _, key := range slices.Sorted(maps.Keys(p.given)) {
		p.warn(fmt.Sprintf("the parameter %q is unknown and has no effect; the known ones are %s", key, strings.Join(slices.Compact(p.known), ", ")))
	}
	return p.err
}
