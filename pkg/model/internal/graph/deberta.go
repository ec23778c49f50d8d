package graph

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"plumbline/pkg/model/internal/onnx"
)

type debertaConfig struct {
	Relative         bool   `json:"relative_attention"`
	SharedKeys       bool   `json:"share_att_key"`
	DistanceNorm     string `json:"norm_rel_ebd"`
	DistanceTerms    any    `json:"pos_att_type"` // "p2c|c2p" or a list
	Buckets          int    `json:"position_buckets"`
	MaxDistance      int    `json:"max_relative_positions"`
	PositionsInInput bool   `json:"position_biased_input"`
	PoolerActivation string `json:"pooler_hidden_act"`
	ConvKernel       int    `json:"conv_kernel_size"`
	ConvGroups       int    `json:"conv_groups"`
	ConvActivation   string `json:"conv_act"`
}

// adjustDeBERTa accepts the attention that all of Microsoft's v2 and v3 checkpoints use.
func adjustDeBERTa(c *Config) error {
	terms := fmt.Sprint(c.DistanceTerms)
	if !c.Relative || !c.SharedKeys || c.DistanceNorm != "layer_norm" || c.Buckets < 2 ||
		!strings.Contains(terms, "c2p") || !strings.Contains(terms, "p2c") {
		return errors.New("DeBERTa without shared, bucketed relative attention is not supported")
	}
	if c.ConvKernel > 0 && (c.ConvGroups < 1 || c.Layers < 2) {
		return unsupported("conv_kernel_size", c.ConvKernel)
	}
	if c.MaxDistance < 1 {
		c.MaxDistance = c.MaxTokens
	}
	return nil
}

func buildDeBERTa(b *builder) (logits, states onnx.Value) {
	input := b.layerNorm(b.input, "deberta.embeddings.LayerNorm")
	attention := newDisentangled(b)
	states = input
	for i := range b.Layers {
		states = b.postNormLayer(states, i, attention.scoresAndValues)
		if i == 0 && b.ConvKernel > 0 {
			states = b.layerNorm(b.Op("Add", states, b.convolve(input)), "deberta.encoder.conv.LayerNorm")
		}
	}
	return b.pooledLogits(states, "pooler.dense", b.PoolerActivation, "classifier"), states
}

// convolve is DeBERTa-v2's convolution along the tokens, beside its first layer.
func (b *builder) convolve(x onnx.Value) onnx.Value {
	const layer = "deberta.encoder.conv.conv"
	shape := []int{b.Width, b.Width / b.ConvGroups, b.ConvKernel}
	kernel, pad := b.Floats(b.read(layer+".weight", shape...), shape...), (b.ConvKernel-1)/2
	channels := b.reshape(b.Op("Transpose", x), 1, b.Width, -1)
	out := b.Op("Conv", channels, kernel, b.vector(b.readBias(layer, b.Width)),
		onnx.Ints("pads", pad, pad), onnx.Int("group", b.ConvGroups))
	return b.activate(b.Op("Transpose", b.reshape(out, b.Width, -1)), b.ConvActivation)
}

// disentangled is DeBERTa's attention, which adds two terms for the distance between a query and a key.
type disentangled struct {
	*builder
	distances   []float32  // the embedding of each bucket of distances
	first, end  onnx.Value // the buckets that occur in this sequence
	bucket      onnx.Value // [heads, tokens, tokens], counted from first
	lastBuckets onnx.Value // the same for the wanted rows
}

func newDisentangled(b *builder) *disentangled {
	d := &disentangled{builder: b}
	d.distances = b.read("deberta.encoder.rel_embeddings.weight", 2*b.Buckets, b.Width)
	const norm = "deberta.encoder.LayerNorm"
	normalizeRows(d.distances, b.read(norm+".weight", b.Width), b.read(norm+".bias", b.Width), b.Epsilon)

	buckets := b.byDistance(func(distance int) int { return logBucket(distance, b.Buckets, b.MaxDistance) })
	d.first = b.reshape(b.Op("ReduceMin", buckets), 1)
	d.end = b.Op("Add", b.reshape(b.Op("ReduceMax", buckets), 1), b.Constant(onnx.Int32, int32(1)))
	buckets = b.Op("Sub", buckets, d.first)
	d.bucket = b.Op("Expand", buckets, b.List(b.Heads, 1, 1))
	d.lastBuckets = b.Op("Expand", b.wanted(buckets), b.List(b.Heads, 1, 1))
	return d
}

func (d *disentangled) scoresAndValues(layer string, queries, all operand, last bool) (scores, values onnx.Value) {
	const terms = 3
	query := d.dense(layer+"query_proj", d.Width, d.Width).scaled(inverseRoot(terms * d.HeadWidth))
	key := d.dense(layer+"key_proj", d.Width, d.Width)
	distanceQueries, distanceKeys := d.project(query), d.project(key)
	q, k := d.byHead(d.linear(queries, query)), d.byHead(d.linear(all, key))
	bucket := d.bucket
	if last {
		bucket = d.lastBuckets
	}
	toDistance := d.Op("GatherElements", d.scores(q, distanceKeys), bucket, onnx.Int("axis", 2))
	fromDistance := d.Op("GatherElements", d.scores(distanceQueries, k), bucket, onnx.Int("axis", 1))
	scores = d.Op("Add", d.Op("Add", d.scores(q, k), toDistance), fromDistance)
	return scores, d.byHead(d.linear(all, d.dense(layer+"value_proj", d.Width, d.Width)))
}

// project applies a layer to the distance embeddings once, while building. A run slices out the buckets that it needs.
func (d *disentangled) project(layer dense) onnx.Value {
	return d.Op("Slice", d.Floats(layer.evaluate(d.distances), 2*d.Buckets, d.Heads, d.HeadWidth), d.first, d.end)
}

// logBucket numbers distances from 0 to 2×buckets−1: exactly when they are short, and by their logarithm when long.
func logBucket(distance, buckets, maxDistance int) int {
	exact := float64(buckets / 2)
	size := math.Abs(float64(distance))
	if size > exact {
		size = exact + math.Ceil(math.Log(size/exact)/math.Log(float64(maxDistance-1)/exact)*(exact-1))
	}
	return min(max(buckets+int(math.Copysign(size, float64(distance))), 0), 2*buckets-1)
}

// normalizeRows is layer normalisation, in place.
func normalizeRows(rows, gain, bias []float32, epsilon float32) {
	for row := range slices.Chunk(rows, len(gain)) {
		var mean, variance float64
		for _, x := range row {
			mean += float64(x) / float64(len(row))
		}
		for _, x := range row {
			variance += (float64(x) - mean) * (float64(x) - mean) / float64(len(row))
		}
		for i, x := range row {
			row[i] = float32((float64(x)-mean)/math.Sqrt(variance+float64(epsilon)))*gain[i] + bias[i]
		}
	}
}
