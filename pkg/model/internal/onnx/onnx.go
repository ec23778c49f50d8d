// Package onnx writes ONNX model files. Field numbers are those of onnx.proto.
package onnx

import (
	"encoding/binary"
	"io"
	"math"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Value names a tensor in a Graph. The empty Value is an optional input that is left out.
type Value string

// Type is the type of a tensor's elements.
type Type int

// The element types in use.
const (
	Float Type = 1
	Uint8 Type = 2
	Int8  Type = 3
	Int32 Type = 6
	Int64 Type = 7
)

// Dynamic is a dimension whose size differs from run to run.
const Dynamic = -1

// Graph collects nodes in the order of their use. Large constants go straight to a second file, not into memory.
type Graph struct {
	body     message
	values   int
	data     io.Writer
	dataName string
	dataSize int
	err      error
}

// NewGraph writes large constants to data, which must end up as the file dataName beside the model.
func NewGraph(data io.Writer, dataName string) *Graph {
	return &Graph{data: data, dataName: dataName, body: message{}.text(2, "plumbline")}
}

// Model is the content of the model file, or the first error in writing a constant.
func (g *Graph) Model() ([]byte, error) {
	const irVersion, opset = 9, 20
	return message{}.number(1, irVersion).text(2, "plumbline").bytes(7, g.body).
		bytes(8, message{}.text(1, "").number(2, opset)).
		bytes(8, message{}.text(1, "com.microsoft").number(2, 1)), g.err
}

// Input declares an input of the graph.
func (g *Graph) Input(name string, kind Type, shape ...int) Value {
	g.body = g.body.bytes(11, valueInfo(name, kind, shape))
	return Value(name)
}

// Output makes v an output of the graph.
func (g *Graph) Output(name string, v Value, shape ...int) {
	g.body = g.body.bytes(1, message{}.text(1, string(v)).text(2, name).text(4, "Identity"))
	g.body = g.body.bytes(12, valueInfo(name, Float, shape))
}

func valueInfo(name string, kind Type, shape []int) message {
	var dims message
	for _, n := range shape {
		var dim message
		if n != Dynamic {
			dim = dim.number(1, n)
		}
		dims = dims.bytes(1, dim)
	}
	tensor := message{}.number(1, int(kind)).bytes(2, dims)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensor))
}

// Argument is a Value or an Attribute.
type Argument interface{ addTo(node message) message }

func (v Value) addTo(node message) message { return node.text(1, string(v)) }

// Attribute is a fixed setting of a node.
type Attribute message

func (a Attribute) addTo(node message) message { return node.bytes(5, a) }

// Int is an integer attribute.
func Int(name string, value int) Attribute {
	return Attribute(message{}.text(1, name).number(3, value).number(20, 2))
}

// Ints is an attribute that lists integers.
func Ints(name string, values ...int) Attribute {
	m := message{}.text(1, name).number(20, 7)
	for _, value := range values {
		m = m.number(8, value)
	}
	return Attribute(m)
}

// Real is a floating-point attribute.
func Real(name string, value float32) Attribute {
	m := protowire.AppendTag(message{}.text(1, name).number(20, 1), 2, protowire.Fixed32Type)
	return protowire.AppendFixed32(m, math.Float32bits(value))
}

// Op adds a node with one output. An operator outside the standard set is written with its domain: "com.microsoft.Gelu".
func (g *Graph) Op(operator string, arguments ...Argument) Value {
	var node message
	if dot := strings.LastIndexByte(operator, '.'); dot >= 0 {
		node, operator = node.text(7, operator[:dot]), operator[dot+1:]
	}
	out := g.newValue(operator)
	node = node.text(2, string(out)).text(3, string(out)).text(4, operator)
	for _, argument := range arguments {
		node = argument.addTo(node)
	}
	g.body = g.body.bytes(1, node)
	return out
}

func (g *Graph) newValue(prefix string) Value {
	g.values++
	return Value(prefix + "_" + strconv.Itoa(g.values))
}

// Floats adds a constant. With no shape it is a scalar.
func (g *Graph) Floats(values []float32, shape ...int) Value {
	return g.Constant(Float, values, shape...)
}

// List adds a constant list of int64, such as a shape or axes.
func (g *Graph) List(values ...int) Value {
	wide := make([]int64, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	return g.Constant(Int64, wide, len(values))
}

// Constant adds a number, or a slice of numbers, of the Go type that matches kind. With no shape it is a scalar.
func (g *Graph) Constant(kind Type, values any, shape ...int) Value {
	const largestInline = 16 << 10
	name := g.newValue("constant")
	tensor := message{}.number(2, int(kind)).text(8, string(name))
	for _, n := range shape {
		tensor = tensor.number(1, n)
	}
	raw, err := binary.Append(nil, binary.LittleEndian, values)
	g.keep(err)
	if len(raw) <= largestInline {
		tensor = tensor.bytes(9, raw)
	} else {
		tensor = g.writeOutside(tensor, raw)
	}
	g.body = g.body.bytes(5, tensor)
	return name
}

// writeOutside starts each constant on a page boundary, so that the runtime can map it and let go of it alone.
func (g *Graph) writeOutside(tensor message, raw []byte) message {
	const page, external = 4096, 1
	entry := func(key, value string) message { return message{}.text(1, key).text(2, value) }
	tensor = tensor.number(14, external).
		bytes(13, entry("location", g.dataName)).
		bytes(13, entry("offset", strconv.Itoa(g.dataSize))).
		bytes(13, entry("length", strconv.Itoa(len(raw))))
	written, err := g.data.Write(append(raw, make([]byte, -len(raw)&(page-1))...))
	g.dataSize += written
	g.keep(err)
	return tensor
}

func (g *Graph) keep(err error) {
	if g.err == nil {
		g.err = err
	}
}

// message is an encoded protocol buffer.
type message []byte

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return protowire.AppendString(protowire.AppendTag(m, field, protowire.BytesType), value)
}
