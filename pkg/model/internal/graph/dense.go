package graph

import (
	"runtime"
	"sync"

	"plumbline/pkg/model/internal/onnx"
)

// dense is a fully connected layer, with one row of weights for each output. Its bias may be nil.
type dense struct {
	weights, bias []float32
	out, in       int
}

func (b *builder) dense(layer string, out, in int) dense {
	return dense{b.read(layer+".weight", out, in), b.readBias(layer, out), out, in}
}

func (d dense) row(i int) []float32 { return d.weights[i*d.in:][:d.in] }

// part is the i-th of several layers of equal size that are stored as one.
func (d dense) part(i, parts int) dense {
	d.out /= parts
	d.weights = d.weights[i*d.out*d.in:][:d.out*d.in]
	if d.bias != nil {
		d.bias = d.bias[i*d.out:][:d.out]
	}
	return d
}

// scaled multiplies the layer's outputs by factor, in place.
func (d dense) scaled(factor float32) dense {
	for _, values := range [][]float32{d.weights, d.bias} {
		for i := range values {
			values[i] *= factor
		}
	}
	return d
}

// evaluate applies the layer to constant rows, here and now.
func (d dense) evaluate(rows []float32) []float32 {
	count, workers := len(rows)/d.in, runtime.GOMAXPROCS(0)
	result := make([]float32, count*d.out)
	var group sync.WaitGroup
	for worker := range workers {
		group.Go(func() {
			for r := worker; r < count; r += workers {
				out := result[r*d.out:][:d.out]
				copy(out, d.bias)
				for i := range out {
					out[i] += dot(rows[r*d.in:][:d.in], d.row(i))
				}
			}
		})
	}
	group.Wait()
	return result
}

// dot keeps four sums, so that the additions overlap. It is too hot to be worth the race detector's time.
//
//go:norace
func dot(a, b []float32) float32 {
	var s0, s1, s2, s3 float32
	for ; len(a) >= 4 && len(b) >= 4; a, b = a[4:], b[4:] {
		s0 += a[0] * b[0]
		s1 += a[1] * b[1]
		s2 += a[2] * b[2]
		s3 += a[3] * b[3]
	}
	for i := range a {
		s0 += a[i] * b[i]
	}
	return s0 + s1 + s2 + s3
}

func transpose[T any](matrix []T, rows, columns int) []T {
	result := make([]T, len(matrix))
	for r := range rows {
		for c, value := range matrix[r*columns:][:columns] {
			result[c*rows+r] = value
		}
	}
	return result
}

// operand is the input of one or more dense layers, in the form in which they multiply it.
type operand struct {
	values onnx.Value // float, or uint8 if there are steps
	steps  onnx.Value // [rows, 1]: what one unit of a row's integers is worth
	basis  basis
}

// exact is an operand that is multiplied in floats whatever the precision.
func exact(x onnx.Value) operand { return operand{values: x} }

// wantedOf keeps the rows that the caller asked for.
func (b *builder) wantedOf(x operand) operand {
	x.values = b.wanted(x.values)
	if x.steps != "" {
		x.steps = b.wanted(x.steps)
	}
	return x
}

// product is the layer without its bias. It may overwrite the layer's weights.
func (b *builder) product(x operand, d dense) onnx.Value {
	if x.steps != "" {
		return b.integerProduct(x, d)
	}
	return b.Op("MatMul", x.values, b.Floats(transpose(d.weights, d.out, d.in), d.in, d.out))
}

func (b *builder) linear(x operand, d dense) onnx.Value {
	if d.bias == nil {
		return b.product(x, d)
	}
	return b.Op("Add", b.product(x, d), b.vector(d.bias))
}

// activated is the layer followed by an activation, named as in config.json.
func (b *builder) activated(x operand, d dense, activation string) onnx.Value {
	if activation == "gelu" && d.bias != nil {
		return b.Op("com.microsoft.BiasGelu", b.product(x, d), b.vector(d.bias))
	}
	return b.activate(b.linear(x, d), activation)
}

var activations = map[string]string{
	"gelu":              "com.microsoft.Gelu",
	"gelu_new":          "com.microsoft.FastGelu",
	"gelu_pytorch_tanh": "com.microsoft.FastGelu",
	"relu":              "Relu",
	"tanh":              "Tanh",
}

func (b *builder) activate(x onnx.Value, activation string) onnx.Value {
	operator, ok := activations[activation]
	if !ok {
		check(unsupported("activation", activation))
	}
	return b.Op(operator, x)
}
