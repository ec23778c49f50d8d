// Package plainjson writes JSON that leaves <, > and & as they are. Escaping them would make markup
// up to six times as long, and hard to search for.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// NewEncoder returns an encoder that writes one value a line.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

var lenient = jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Unmarshal reads what Marshal wrote. It takes one pass where encoding/json takes two, and minds the case of keys.
func Unmarshal(data []byte, value any) error { return jsonv2.Unmarshal(data, value, lenient) }

// Marshal returns the value's JSON, with no line end.
func Marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	err := NewEncoder(&data).Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}
