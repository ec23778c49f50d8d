// Package plainjson writes JSON that leaves <, > and & as they are. Escaping them would make markup
// up to six times as long, and hard to search for.
package plainjson

import (
	"bytes"
	"encoding/json"
	"io"
)

// NewEncoder returns an encoder that writes one value a line.
func NewEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// Marshal returns the value's JSON, with no line end.
func Marshal(value any) ([]byte, error) {
	var data bytes.Buffer
	err := NewEncoder(&data).Encode(value)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}
