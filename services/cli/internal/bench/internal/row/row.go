// Package row is one line of a benchmark: a JSON object whose columns keep their order and spelling.
package row

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"plumbline/internal/plainjson"
)

// The columns that HCMBench gives a meaning.
const (
	// Claim is the whole original answer, and Context its evidence.
	Claim   = "claim"
	Context = "context"
	// Label is 1 where people found Claim consistent with Context, and 0 where they did not.
	Label = "label"
	// Model wrote Claim.
	Model = "model"
	// Corrected is a corrector's answer, CorrectModel its name and ExtraOutput what else it said.
	Corrected    = "corrected"
	CorrectModel = "correct_model"
	ExtraOutput  = "extra_output"
)

// Row is a set of named values. The zero Row is empty.
type Row struct{ columns []column }

type column struct{ name, json string }

// Parse reads a JSON object.
func Parse(data []byte) (*Row, error) {
	if !utf8.Valid(data) {
		return nil, errors.New("the text is not UTF-8")
	}
	object := gjson.ParseBytes(data)
	if !object.IsObject() || !gjson.ValidBytes(data) {
		return nil, errors.New("expected a JSON object")
	}
	r := &Row{}
	for name, value := range object.ForEach {
		r.Set(name.Str, value)
	}
	return r, nil
}

// Names lists the columns in order.
func (r *Row) Names() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.name
	}
	return names
}

// Get returns a column or, failing that, one whose name differs only in letter case.
func (r *Row) Get(name string) gjson.Result {
	at := r.index(name)
	if at < 0 {
		at = slices.IndexFunc(r.columns, func(c column) bool { return strings.EqualFold(c.name, name) })
	}
	if at < 0 {
		return gjson.Result{}
	}
	return gjson.Parse(r.columns[at].json)
}

// Has reports whether a column is there and not null.
func (r *Row) Has(name string) bool { return r.Get(name).Type != gjson.Null }

// Text returns a column that holds one text. A number counts as the text that spells it.
func (r *Row) Text(name string) (string, error) {
	switch value := r.Get(name); value.Type {
	case gjson.String:
		return value.Str, nil
	case gjson.Number:
		return value.Raw, nil
	case gjson.Null:
		return "", fmt.Errorf("the row has no %q", name)
	default:
		return "", fmt.Errorf("%s: expected a text", name)
	}
}

// Texts returns a column that holds one text or a list of them.
func (r *Row) Texts(name string) ([]string, error) {
	value := r.Get(name)
	if !value.IsArray() {
		text, err := r.Text(name)
		return []string{text}, err
	}
	var texts []string
	for i, item := range value.Array() {
		if item.Type != gjson.String {
			return nil, fmt.Errorf("%s[%d]: expected a text", name, i)
		}
		texts = append(texts, item.Str)
	}
	return texts, nil
}

// Set adds or replaces a column. The value is a gjson.Result, or anything that JSON can hold;
// what it cannot, such as NaN, becomes null.
func (r *Row) Set(name string, value any) {
	c := column{name, encode(value)}
	if at := r.index(name); at >= 0 {
		r.columns[at] = c
	} else {
		r.columns = append(r.columns, c)
	}
}

func encode(value any) string {
	if parsed, ok := value.(gjson.Result); ok {
		switch {
		case !parsed.Exists():
			return "null"
		case strings.ContainsAny(parsed.Raw, "\r\n"):
			return parsed.Get("@ugly").Raw
		}
		return parsed.Raw
	}
	data, err := plainjson.Marshal(value)
	if err != nil {
		return "null"
	}
	return string(data)
}

func (r *Row) index(name string) int {
	return slices.IndexFunc(r.columns, func(c column) bool { return c.name == name })
}

// Line returns the row's JSON and a line feed.
func (r *Row) Line() []byte {
	line := []byte{'{'}
	for i, c := range r.columns {
		if i > 0 {
			line = append(line, ',')
		}
		line = append(append(append(line, encode(c.name)...), ':'), c.json...)
	}
	return append(line, '}', '\n')
}

// MarshalJSON lets a row be the value of a column.
func (r *Row) MarshalJSON() ([]byte, error) { return r.Line(), nil }

// Of returns a row of the given names and values, which alternate.
func Of(pairs ...any) *Row {
	r := &Row{}
	for pair := range slices.Chunk(pairs, 2) {
		r.Set(fmt.Sprint(pair[0]), pair[1])
	}
	return r
}
