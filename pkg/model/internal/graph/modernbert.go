package graph

import (
	"cmp"
	"fmt"
	"math"

	"plumbline/pkg/model/internal/onnx"
)

// modernBERTConfig has both spellings: transformers 5 writes LayerKinds and Rope, and 4 wrote the fields after them.
type modernBERTConfig struct {
	ModernActivation string   `json:"hidden_activation"`
	ModernEpsilon    float32  `json:"norm_eps"`
	Window           int      `json:"local_attention"`
	Pooling          string   `json:"classifier_pooling"`
	HeadActivation   string   `json:"classifier_activation"`
	LayerKinds       []string `json:"layer_types"`
	Rope             struct {
		Global ropeConfig `json:"full_attention"`
		Local  ropeConfig `json:"sliding_attention"`
	} `json:"rope_parameters"`
	GlobalEvery int     `json:"global_attn_every_n_layers"`
	GlobalTheta float64 `json:"global_rope_theta"`
	LocalTheta  float64 `json:"local_rope_theta"`
}

type ropeConfig struct {
	Kind  string  `json:"rope_type"`
	Theta float64 `json:"rope_theta"`
}

func adjustModernBERT(c *Config) error {
	for _, rope := range []ropeConfig{c.Rope.Global, c.Rope.Local} {
		if rope.Kind != "" && rope.Kind != "default" {
			return unsupported("rope_type", rope.Kind)
		}
	}
	c.GlobalTheta = cmp.Or(c.Rope.Global.Theta, c.GlobalTheta, 160_000)
	c.LocalTheta = cmp.Or(c.Rope.Local.Theta, c.LocalTheta, c.GlobalTheta)
	c.Activation, c.HeadActivation = cmp.Or(c.ModernActivation, "gelu"), cmp.Or(c.HeadActivation, "gelu")
	c.Epsilon, c.Window, c.GlobalEvery = cmp.Or(c.ModernEpsilon, 1e-5), cmp.Or(c.Window, 128), cmp.Or(c.GlobalEvery, 3)
	c.PositionsInInput = false
	return nil
}

func (c *Config) isGlobal(layer int) bool {
	if layer < len(c.LayerKinds) {
		return c.LayerKinds[layer] == "full_attention"
	}
	return layer%c.GlobalEvery == 0
}

func buildModernBERTTokens(b *builder) (logits, states onnx.Value) {
	states = b.wanted(b.modernBERTStates())
	return b.modernBERTLogits(states), states
}

func buildModernBERTPair(b *builder) (logits, states onnx.Value) {
	all := b.modernBERTStates()
	pooled := b.firstRow(all)
	if b.Pooling == "mean" {
		pooled = b.Op("ReduceMean", all, b.List(0))
	}
	return b.modernBERTLogits(pooled), b.summarized(all, pooled)
}

func (b *builder) modernBERTLogits(x onnx.Value) onnx.Value {
	x = b.layerNorm(b.activated(exact(x), b.dense("head.dense", b.Width, b.Width), b.HeadActivation), "head.norm")
	return b.linear(exact(x), b.dense("classifier", len(b.Labels), b.Width))
}

func (b *builder) modernBERTStates() onnx.Value {
	global, local := b.rotary(b.GlobalTheta), b.rotary(b.LocalTheta)
	window := b.Op("Gather", b.vector([]float32{-math.MaxFloat32, 0}), b.byDistance(func(distance int) int {
		if max(distance, -distance) <= b.Window/2 {
			return 1
		}
		return 0
	}))
	x := b.layerNorm(b.input, "model.embeddings.norm")
	for i := range b.Layers {
		layer := fmt.Sprintf("model.layers.%d.", i)
		normed, norm := x, "model.embeddings.norm"
		if i > 0 {
			norm = layer + "attn_norm"
			normed = b.layerNorm(x, norm)
		}
		turn, mask := local, window
		if b.isGlobal(i) {
			turn, mask = global, ""
		}
		x = b.Op("Add", x, b.rotaryAttention(b.operand(normed, b.Width, b.basisAfter(norm)), layer+"attn.", turn, mask))

		fed := b.operand(b.layerNorm(x, layer+"mlp_norm"), b.Width, b.basisAfter(layer+"mlp_norm"))
		up := b.dense(layer+"mlp.Wi", 2*b.InnerWidth, b.Width)
		inner := b.Op("Mul", b.activated(fed, up.part(0, 2), b.Activation), b.linear(fed, up.part(1, 2)))
		x = b.Op("Add", x, b.linear(b.operand(inner, b.InnerWidth, innerBasis), b.dense(layer+"mlp.Wo", b.Width, b.InnerWidth)))
	}
	return b.layerNorm(x, "model.final_norm")
}

func (b *builder) rotaryAttention(x operand, layer string, turn func(onnx.Value) onnx.Value, mask onnx.Value) onnx.Value {
	qkv := b.dense(layer+"Wqkv", 3*b.Width, b.Width)
	q := turn(b.byHead(b.linear(x, qkv.part(0, 3).scaled(inverseRoot(b.HeadWidth)))))
	scores := b.scores(q, turn(b.byHead(b.linear(x, qkv.part(1, 3)))))
	if mask != "" {
		scores = b.Op("Add", scores, mask)
	}
	return b.linear(b.attend(scores, b.byHead(b.linear(x, qkv.part(2, 3)))), b.dense(layer+"Wo", b.Width, b.Width))
}

// rotary turns each pair of channels i and i+half by an angle that grows with the token's position.
func (b *builder) rotary(theta float64) func(onnx.Value) onnx.Value {
	half := b.HeadWidth / 2
	speeds := make([]float32, 2*half)
	for i := range half {
		speed := float32(math.Pow(theta, -float64(i)/float64(half)))
		speeds[i], speeds[half+i] = -speed, speed // the sign carries over to the sine alone
	}
	positions := b.Op("Cast", b.reshape(b.positions(), -1, 1, 1), onnx.Int("to", int(onnx.Float)))
	angles := b.Op("Mul", positions, b.vector(speeds))
	cos, sin := b.Op("Cos", angles), b.Op("Sin", angles)
	return func(x onnx.Value) onnx.Value {
		swapped := b.byHead(b.Op("Gather", b.reshape(x, -1, 2, half), b.List(1, 0), onnx.Int("axis", 1)))
		return b.Op("Add", b.Op("Mul", x, cos), b.Op("Mul", swapped, sin))
	}
}
