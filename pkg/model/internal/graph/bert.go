package graph

import (
	"fmt"

	"plumbline/pkg/model/internal/onnx"
)

func adjustBERT(c *Config) error {
	if c.PositionKind != "" && c.PositionKind != "absolute" {
		return unsupported("position_embedding_type", c.PositionKind)
	}
	return nil
}

func adjustRoBERTa(c *Config) error {
	c.firstPosition = c.PadID + 1
	c.MaxTokens -= c.firstPosition
	return adjustBERT(c)
}

// selfAttention gives a layer's scores and values. In the last layer, queries holds only the wanted rows.
type selfAttention func(layer string, queries, all operand, last bool) (scores, values onnx.Value)

// postNormLayer is layer i of BERT, RoBERTa and DeBERTa, which differ only in their attention.
// The last layer is computed only for the wanted rows.
func (b *builder) postNormLayer(x onnx.Value, i int, attention selfAttention) onnx.Value {
	layer := fmt.Sprintf("%sencoder.layer.%d.", b.family.prefix, i)
	last := i == b.Layers-1
	all := b.operand(x, b.Width, stateBasis)
	queries := all
	if last {
		x, queries = b.wanted(x), b.wantedOf(all)
	}
	attended := b.attend(attention(layer+"attention.self.", queries, all, last))
	x = b.addAndNorm(x, attended, layer+"attention.output.", b.Heads*b.HeadWidth)

	normed := b.operand(x, b.Width, b.basisAfter(layer+"attention.output.LayerNorm"))
	inner := b.activated(normed, b.dense(layer+"intermediate.dense", b.InnerWidth, b.Width), b.Activation)
	return b.addAndNorm(x, b.operand(inner, b.InnerWidth, innerBasis), layer+"output.", b.InnerWidth)
}

func (b *builder) addAndNorm(residual onnx.Value, x operand, layer string, width int) onnx.Value {
	update := b.linear(x, b.dense(layer+"dense", b.Width, width))
	return b.layerNorm(b.Op("Add", update, residual), layer+"LayerNorm")
}

// pooledLogits classifies the first row through one hidden layer.
func (b *builder) pooledLogits(states onnx.Value, pooler, activation, classifier string) onnx.Value {
	pooled := b.activated(exact(b.firstRow(states)), b.dense(pooler, b.Width, b.Width), activation)
	return b.linear(exact(pooled), b.dense(classifier, len(b.Labels), b.Width))
}

func (b *builder) bertStates() onnx.Value {
	x := b.layerNorm(b.input, b.family.prefix+"embeddings.LayerNorm")
	for i := range b.Layers {
		x = b.postNormLayer(x, i, b.bertAttention)
	}
	return x
}

func (b *builder) bertAttention(layer string, queries, all operand, _ bool) (scores, values onnx.Value) {
	q := b.linear(queries, b.dense(layer+"query", b.Width, b.Width).scaled(inverseRoot(b.HeadWidth)))
	k := b.linear(all, b.dense(layer+"key", b.Width, b.Width))
	v := b.linear(all, b.dense(layer+"value", b.Width, b.Width))
	return b.scores(b.byHead(q), b.byHead(k)), b.byHead(v)
}

func buildBERT(b *builder) (logits, states onnx.Value) {
	states = b.bertStates()
	return b.pooledLogits(states, "bert.pooler.dense", "tanh", "classifier"), states
}

func buildRoBERTa(b *builder) (logits, states onnx.Value) {
	states = b.bertStates()
	return b.pooledLogits(states, "classifier.dense", "tanh", "classifier.out_proj"), states
}
