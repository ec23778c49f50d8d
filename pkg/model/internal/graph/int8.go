package graph

import (
	"math"
	"math/bits"
	"slices"

	"plumbline/pkg/model/internal/onnx"
)

// Each token's activations get their own scale, and so does each output's row of weights. That alone is too coarse,
// because a few channels are far larger than the rest and use up the range. So both sides first move to a basis
// in which no channel stands out. In exact arithmetic the product is the same, and no sample data is needed.

// basis divides each channel by its gain and then rotates each block of channels.
type basis struct {
	gains []float32 // nil for none
	block int       // a power of two, or 0 for no rotation
}

// A wider block costs more time. The inner layer's sparse activations repay it.
var (
	stateBasis = basis{block: 32}
	innerBasis = basis{block: 64}
)

// operand prepares rows of the given width for dense layers.
func (b *builder) operand(x onnx.Value, width int, to basis) operand {
	if !b.quantize {
		return exact(x)
	}
	if to.gains != nil {
		x = b.Op("Mul", x, b.vector(reciprocals(to.gains)))
	}
	for to.block > 0 && width%to.block != 0 {
		to.block /= 2
	}
	if to.block > 1 {
		rotated := b.Op("MatMul", b.reshape(x, -1, to.block), b.Floats(rotation(to.block), to.block, to.block))
		x = b.reshape(rotated, -1, width)
	}
	const smallestStep = 1e-20 // keeps a row of zeros from dividing by zero
	peaks := b.Op("Max", b.Op("ReduceMax", x, b.List(1)), b.Op("Neg", b.Op("ReduceMin", x, b.List(1))))
	steps := b.Op("Max", b.Op("Mul", peaks, b.scalar(1.0/math.MaxInt8)), b.scalar(smallestStep))
	flat := b.reshape(steps, -1)
	zeros := b.Op("Expand", b.zeroPoint(), b.Op("Shape", flat))
	return operand{values: b.Op("QuantizeLinear", x, flat, zeros, onnx.Int("axis", 0)), steps: steps, basis: to}
}

func (b *builder) zeroPoint() onnx.Value { return b.Constant(onnx.Uint8, uint8(128)) }

func (b *builder) integerProduct(x operand, d dense) onnx.Value {
	integers, steps := make([]int8, len(d.weights)), make([]float32, d.out)
	for i := range d.out {
		x.basis.express(d.row(i))
		steps[i] = quantizeRow(integers[i*d.in:][:d.in], d.row(i))
	}
	matrix := b.Constant(onnx.Int8, transpose(integers, d.out, d.in), d.in, d.out)
	product := b.Op("com.microsoft.MatMulIntegerToFloat", x.values, matrix, b.scalar(1), b.vector(steps), b.zeroPoint())
	return b.Op("Mul", product, x.steps)
}

// quantizeRow rounds weights to integers and returns what one unit is worth.
//
// Without VNNI, x86 adds the products of neighbours 2i and 2i+1 in 16 bits, which saturate. Activations reach 255,
// so each such pair of weights must add up to 128 at most. That is finer than the usual remedy of 7-bit weights.
//
//go:norace
func quantizeRow(integers []int8, row []float32) (step float32) {
	peak := math.SmallestNonzeroFloat32
	for i, w := range row {
		peak = max(peak, math.Abs(float64(w)))
		if i%2 == 1 {
			peak = max(peak, math.Abs(float64(w+row[i-1])))
		}
	}
	scale := math.MaxInt8 / peak // rounding adds at most 1 to a pair
	for i, w := range row {
		integers[i] = int8(math.RoundToEven(float64(w) * scale))
	}
	return float32(1 / scale)
}

// express rewrites a row of weights, in place, for activations that are in this basis.
func (to basis) express(row []float32) {
	for i, gain := range to.gains {
		row[i] *= gain
	}
	if to.block > 1 {
		for block := range slices.Chunk(row, to.block) {
			rotate(block)
		}
	}
}

// rotate is a Walsh-Hadamard transform after a fixed change of signs. It is orthogonal, and spreads one large value
// over the whole block. The signs are a bent function's, so that what all channels share is spread evenly too.
//
//go:norace
func rotate(block []float32) {
	scale := float32(1 / math.Sqrt(float64(len(block))))
	for i := range block {
		block[i] *= scale * float32(1-2*(bits.OnesCount(uint(i&(i>>1)&0x55))%2))
	}
	for half := 1; half < len(block); half *= 2 {
		for start := 0; start < len(block); start += 2 * half {
			for i := start; i < start+half; i++ {
				block[i], block[i+half] = block[i]+block[i+half], block[i]-block[i+half]
			}
		}
	}
}

// rotation is rotate as a matrix.
func rotation(size int) []float32 {
	matrix := make([]float32, size*size)
	for i := range size {
		matrix[i*size+i] = 1
		rotate(matrix[i*size:][:size])
	}
	return matrix
}

// basisAfter also undoes what a normalisation layer amplifies. Gains below the median count as the median,
// since dividing by a gain near zero would make an outlier of the channel's bias.
func (b *builder) basisAfter(layer string) basis {
	gains := b.read(layer+".weight", b.Width)
	for i, gain := range gains {
		gains[i] = max(gain, -gain)
	}
	floor := max(slices.Sorted(slices.Values(gains))[len(gains)/2], 1e-6)
	for i, gain := range gains {
		gains[i] = max(gain, floor)
	}
	return basis{gains, stateBasis.block}
}

func reciprocals(values []float32) []float32 {
	result := make([]float32, len(values))
	for i, value := range values {
		result[i] = 1 / value
	}
	return result
}
