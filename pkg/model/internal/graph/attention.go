package graph

import (
	"math"

	"plumbline/pkg/model/internal/onnx"
)

// Queries, keys and values are laid out as [tokens, heads, head width]. FusedMatMul reads them by head without a copy.

func (b *builder) byHead(x onnx.Value) onnx.Value { return b.reshape(x, -1, b.Heads, b.HeadWidth) }

// scores is [heads, queries, keys].
func (b *builder) scores(queries, keys onnx.Value) onnx.Value {
	return b.Op("com.microsoft.FusedMatMul", queries, keys,
		onnx.Int("transBatchA", 1), onnx.Int("transBatchB", 1), onnx.Int("transB", 1))
}

// attend mixes the values by the softmax of the scores, and joins the heads: [queries, heads × head width].
func (b *builder) attend(scores, values onnx.Value) operand {
	width := b.Heads * b.HeadWidth
	mixed := b.Op("com.microsoft.FusedMatMul", b.Op("Softmax", scores), values, onnx.Int("transBatchB", 1))
	joined := b.reshape(b.Op("Transpose", mixed, onnx.Ints("perm", 1, 0, 2)), -1, width)
	return b.operand(joined, width, stateBasis)
}

func inverseRoot(n int) float32 { return float32(1 / math.Sqrt(float64(n))) }
