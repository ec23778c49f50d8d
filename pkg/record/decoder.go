package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

var tooManyItems = fmt.Sprintf("more entries than the limit of %d", maxItems)

// decoder reads typed values from JSON and knows the path to the one that it is at.
// It keeps its first error, after which every read gives a zero value.
type decoder struct {
	json    jsontext.Decoder
	source  bytes.Buffer
	data    []byte
	badByte int // offset of the first byte that is not UTF-8, or len(data)
	path    []pathStep
	err     *FieldError
}

// pathStep is an object's key, or an array's index when that is not negative.
type pathStep struct {
	key   string
	index int
}

var decoders = sync.Pool{New: func() any { return new(decoder) }}

// An escaped half of a surrogate pair, which JavaScript and Python write when they cut an emoji in
// two, becomes one U+FFFD and so moves no offset. Raw bytes that are not UTF-8 are refused in next.
var halfSurrogates = jsontext.AllowInvalidUTF8(true)

func newDecoder(data []byte) *decoder {
	d := decoders.Get().(*decoder)
	d.data, d.badByte, d.path, d.err = data, firstInvalidByte(data), d.path[:0], nil
	d.source = *bytes.NewBuffer(data)
	d.json.Reset(&d.source, halfSurrogates)
	return d
}

func (d *decoder) release() {
	d.data, d.source = nil, bytes.Buffer{}
	d.json.Reset(&d.source)
	decoders.Put(d)
}

func firstInvalidByte(data []byte) int {
	if utf8.Valid(data) {
		return len(data)
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size <= 1 {
			return at
		}
		at += size
	}
}

func (d *decoder) fail(problem string) {
	d.failAt(int(d.json.InputOffset()), problem, false)
}

func (d *decoder) failAt(offset int, problem string, syntax bool) {
	if d.err != nil {
		return
	}
	var field strings.Builder
	for _, step := range d.path {
		if step.index >= 0 {
			fmt.Fprintf(&field, "[%d]", step.index)
			continue
		}
		quoted := fmt.Sprintf("%.60q", step.key)
		field.WriteString("." + quoted[1:len(quoted)-1])
	}
	d.err = &FieldError{Field: strings.TrimPrefix(field.String(), "."), Problem: problem, Offset: offset, Syntax: syntax}
}

func (d *decoder) missing(key, want string) {
	d.path = append(d.path, pathStep{key, -1})
	d.fail("missing; expected " + want)
	d.path = d.path[:len(d.path)-1]
}

var kindNames = map[jsontext.Kind]string{
	'n': "null", 't': "true", 'f': "false", '"': "a string", '0': "a number", '{': "an object", '[': "an array",
}

// mismatch consumes the next token, which is not the one wanted.
func (d *decoder) mismatch(want string) {
	d.fail("expected " + want + ", got " + kindNames[d.next().Kind()])
}

func (d *decoder) peek() jsontext.Kind {
	if d.err != nil {
		return 0
	}
	return d.json.PeekKind()
}

// next returns the next token, which is valid until the following read.
func (d *decoder) next() jsontext.Token {
	if d.err != nil {
		return jsontext.Null
	}
	token, err := d.json.ReadToken()
	switch {
	case err != nil:
		d.syntaxError(err)
	case int(d.json.InputOffset()) > d.badByte:
		d.failAt(d.badByte, fmt.Sprintf("the byte 0x%02X is not UTF-8; save or send the text as UTF-8", d.data[d.badByte]), false)
	case d.json.StackDepth() > maxDepth:
		d.fail(fmt.Sprintf("nested deeper than the limit of %d levels", maxDepth))
	default:
		return token
	}
	return jsontext.Null
}

func (d *decoder) syntaxError(err error) {
	offset := int(d.json.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset, err = int(syntax.ByteOffset), syntax.Err
		if errors.Is(err, jsontext.ErrDuplicateName) {
			d.failAt(offset, fmt.Sprintf("the key %.60q is given twice", syntax.JSONPointer.LastToken()), false)
			return
		}
	}
	switch {
	case errors.Is(err, io.EOF):
		d.failAt(offset, "empty; expected an event, which is a JSON object", true)
	case errors.Is(err, io.ErrUnexpectedEOF):
		d.failAt(offset, "the JSON is cut off", true)
	default:
		d.failAt(offset, "not valid JSON: "+err.Error(), true)
	}
}

// end checks that nothing but white space follows.
func (d *decoder) end() {
	if rest := bytes.TrimLeft(d.data[d.json.InputOffset():], " \t\r\n"); len(rest) > 0 && d.err == nil {
		d.failAt(len(d.data)-len(rest), fmt.Sprintf("not valid JSON: %.20q follows the event's closing brace", rest), true)
	}
}

// null consumes the next value if it is null.
func (d *decoder) null() bool {
	if d.peek() != 'n' {
		return false
	}
	d.next()
	return true
}

func (d *decoder) text() string {
	if d.peek() != '"' {
		d.mismatch("a string")
		return ""
	}
	return d.next().String()
}

// textOrNumber keeps a number digit for digit.
func (d *decoder) textOrNumber() string {
	if kind := d.peek(); kind != '"' && kind != '0' {
		d.mismatch("a string or a number")
		return ""
	}
	return d.next().String()
}

func (d *decoder) name() string {
	name := d.textOrNumber()
	if utf8.RuneCountInString(name) > MaxNameLength {
		d.fail("longer than the limit of " + strconv.Itoa(MaxNameLength) + " characters")
	}
	return name
}

func (d *decoder) skip() {
	depth := d.json.StackDepth()
	for d.next(); d.err == nil && d.json.StackDepth() > depth; {
		d.next()
	}
}

// compact returns the value of an object's member as JSON without white space.
func (d *decoder) compact() string {
	start := d.json.InputOffset()
	if d.skip(); d.err != nil {
		return ""
	}
	value := jsontext.Value(bytes.Clone(bytes.TrimLeft(d.data[start:d.json.InputOffset()], ": \t\r\n")))
	if err := value.Compact(halfSurrogates); err != nil {
		d.syntaxError(err)
	}
	return string(value)
}

// object calls member for each key, and member must consume the key's value.
func (d *decoder) object(want string, member func(key string)) {
	if d.peek() != '{' {
		d.mismatch(want)
		return
	}
	for d.next(); d.err == nil && d.peek() != '}'; {
		d.path = append(d.path, pathStep{d.next().String(), -1})
		member(d.path[len(d.path)-1].key)
		d.path = d.path[:len(d.path)-1]
	}
	d.next()
}

func list[T any](d *decoder, item func() T) (items []T) {
	if d.peek() != '[' {
		d.mismatch("an array")
		return nil
	}
	for d.next(); d.err == nil && d.peek() != ']'; {
		if len(items) == maxItems {
			d.fail(tooManyItems)
			break
		}
		d.path = append(d.path, pathStep{index: len(items)})
		items = append(items, item())
		d.path = d.path[:len(d.path)-1]
	}
	d.next()
	return items
}
