package graph

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"plumbline/pkg/model/internal/onnx"
	"plumbline/pkg/model/internal/weights"
)

type t5Config struct {
	T5Width       int     `json:"d_model"`
	T5InnerWidth  int     `json:"d_ff"`
	T5HeadWidth   int     `json:"d_kv"`
	T5Layers      int     `json:"num_layers"`
	T5Heads       int     `json:"num_heads"`
	T5Epsilon     float32 `json:"layer_norm_epsilon"`
	T5Buckets     int     `json:"relative_attention_num_buckets"`
	T5MaxDistance int     `json:"relative_attention_max_distance"`
	FeedForward   string  `json:"feed_forward_proj"`
	DecoderLayers int     `json:"num_decoder_layers"`
	DecoderStart  int32   `json:"decoder_start_token_id"`
	// The decoder's output is scaled unless ScaleOutput (transformers 5) or else Tied (4) is false.
	ScaleOutput *bool `json:"scale_decoder_outputs"`
	Tied        *bool `json:"tie_word_embeddings"`
}

func adjustT5(c *Config) error {
	const maxTokens = 2048 // T5 has no limit of its own, but attention's memory grows with the square
	c.Width, c.InnerWidth, c.HeadWidth, c.Layers, c.Heads = c.T5Width, c.T5InnerWidth, c.T5HeadWidth, c.T5Layers, c.T5Heads
	c.Epsilon, c.Buckets, c.MaxDistance = cmp.Or(c.T5Epsilon, 1e-6), cmp.Or(c.T5Buckets, 32), cmp.Or(c.T5MaxDistance, 128)
	c.DecoderLayers, c.MaxTokens, c.PositionsInInput = cmp.Or(c.DecoderLayers, c.Layers), maxTokens, false
	c.Activation = strings.TrimPrefix(cmp.Or(c.FeedForward, "relu"), "gated-")
	if c.FeedForward == "gated-gelu" {
		c.Activation = "gelu_new"
	}
	return nil
}

// buildT5Encoder classifies the first position, as HHEM does.
func buildT5Encoder(b *builder) (logits, states onnx.Value) {
	states = b.wanted(b.t5Encode())
	return b.linear(exact(b.firstRow(states)), b.dense("t5.classifier", len(b.Labels), b.Width)), states
}

// buildT5Answer takes one step of the decoder and compares the two first tokens that MiniCheck answers with.
func buildT5Answer(b *builder) (logits, states onnx.Value) {
	const no, yes = 3, 209
	encoded := b.t5Encode()
	words := b.family.wordTable(b.weights)
	decoded := b.t5Decode(b.Floats(b.readRows(words, b.DecoderStart), 1, b.Width), encoded)
	if b.weights.Has("lm_head.weight") {
		words = "lm_head.weight"
	}
	answers := dense{weights: b.readRows(words, no, yes), out: 2, in: b.Width}
	if scale := cmp.Or(b.ScaleOutput, b.Tied); scale == nil || *scale {
		answers = answers.scaled(inverseRoot(b.Width))
	}
	return b.linear(exact(decoded), answers), b.summarized(encoded, decoded)
}

func (b *builder) readRows(table string, rows ...int32) []float32 {
	tensor, err := b.weights.Tensor(table, weights.Any, b.Width)
	check(err)
	values := make([]float32, len(rows)*b.Width)
	check(tensor.AddRows(values, rows))
	return values
}

func (b *builder) t5Encode() onnx.Value {
	stack := b.family.prefix + "encoder."
	table := b.read(stack+"block.0.layer.0.SelfAttention.relative_attention_bias.weight", b.Buckets, b.Heads)
	buckets := b.byDistance(func(distance int) int { return t5Bucket(distance, b.Buckets, b.MaxDistance) })
	bias := b.Op("Gather", b.Floats(transpose(table, b.Buckets, b.Heads), b.Heads, b.Buckets), buckets, onnx.Int("axis", 1))
	x := b.input
	for i := range b.Layers {
		block := fmt.Sprintf("%sblock.%d.layer.", stack, i)
		normed := b.t5Operand(x, block+"0.")
		x = b.Op("Add", x, b.t5Attention(normed, normed, block+"0.SelfAttention.", bias))
		x = b.Op("Add", x, b.t5FeedForward(x, block+"1."))
	}
	return b.rmsNorm(x, stack+"final_layer_norm")
}

// t5Decode has one token, which can attend only to itself, so its self-attention is its own value.
func (b *builder) t5Decode(x, encoded onnx.Value) onnx.Value {
	memory := b.operand(encoded, b.Width, b.basisAfter("encoder.final_layer_norm"))
	width := b.Heads * b.HeadWidth
	for i := range b.DecoderLayers {
		block := fmt.Sprintf("decoder.block.%d.layer.", i)
		value := b.linear(b.t5Operand(x, block+"0."), b.dense(block+"0.SelfAttention.v", width, b.Width))
		x = b.Op("Add", x, b.linear(b.operand(value, width, stateBasis), b.dense(block+"0.SelfAttention.o", b.Width, width)))
		x = b.Op("Add", x, b.t5Attention(b.t5Operand(x, block+"1."), memory, block+"1.EncDecAttention.", ""))
		x = b.Op("Add", x, b.t5FeedForward(x, block+"2."))
	}
	return b.rmsNorm(x, "decoder.final_layer_norm")
}

func (b *builder) t5Attention(queries, memory operand, layer string, bias onnx.Value) onnx.Value {
	width := b.Heads * b.HeadWidth
	project := func(x operand, name string) onnx.Value {
		return b.byHead(b.linear(x, b.dense(layer+name, width, b.Width)))
	}
	scores := b.scores(project(queries, "q"), project(memory, "k"))
	if bias != "" {
		scores = b.Op("Add", scores, bias)
	}
	return b.linear(b.attend(scores, project(memory, "v")), b.dense(layer+"o", b.Width, width))
}

func (b *builder) t5FeedForward(x onnx.Value, layer string) onnx.Value {
	normed := b.t5Operand(x, layer)
	up := func(name string) dense { return b.dense(layer+"DenseReluDense."+name, b.InnerWidth, b.Width) }
	var inner onnx.Value
	if strings.HasPrefix(b.FeedForward, "gated-") {
		inner = b.Op("Mul", b.activated(normed, up("wi_0"), b.Activation), b.linear(normed, up("wi_1")))
	} else {
		inner = b.activated(normed, up("wi"), b.Activation)
	}
	return b.linear(b.operand(inner, b.InnerWidth, innerBasis), b.dense(layer+"DenseReluDense.wo", b.Width, b.InnerWidth))
}

func (b *builder) t5Operand(x onnx.Value, layer string) operand {
	return b.operand(b.rmsNorm(x, layer+"layer_norm"), b.Width, b.basisAfter(layer+"layer_norm"))
}

func (b *builder) rmsNorm(x onnx.Value, layer string) onnx.Value {
	return b.Op("SimplifiedLayerNormalization", x, b.vector(b.read(layer+".weight", b.Width)), onnx.Real("epsilon", b.Epsilon))
}

// t5Bucket gives half of the buckets to each direction: half of those to short distances, the rest by logarithm.
func t5Bucket(distance, buckets, maxDistance int) int {
	half, exact := buckets/2, buckets/4
	size := max(distance, -distance)
	if size >= exact {
		share := math.Log2(float64(size)/float64(exact)) / math.Log2(float64(maxDistance)/float64(exact))
		size = min(exact+int(share*float64(half-exact)), half-1)
	}
	if distance < 0 {
		return half + size
	}
	return size
}
