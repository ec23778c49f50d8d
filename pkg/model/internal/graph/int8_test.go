package graph

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func floats(count int) *rapid.Generator[[]float32] {
	return rapid.SliceOfN(rapid.Float32Range(-100, 100), count, count)
}

func TestQuantizedPairsCannotSaturate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		row := floats(rapid.IntRange(1, 40).Draw(t, "size")).Draw(t, "row")
		integers := make([]int8, len(row))
		step := quantizeRow(integers, row)
		for i, w := range row {
			if miss := math.Abs(float64(w - float32(integers[i])*step)); miss > 0.501*float64(step)+1e-30 {
				t.Fatalf("%v became %d steps of %v", w, integers[i], step)
			}
		}
		for pair := range slices.Chunk(integers, 2) {
			if len(pair) == 2 && math.Abs(math.MaxUint8*(float64(pair[0])+float64(pair[1]))) > math.MaxInt16 {
				t.Fatalf("%v saturates", pair)
			}
		}
	})
}

func TestChangeOfBasisKeepsTheProduct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const width = 128
		x, w := floats(width).Draw(t, "x"), floats(width).Draw(t, "w")
		want, size := dot(x, w), math.Sqrt(float64(dot(x, x))*float64(dot(w, w)))
		to := basis{
			gains: rapid.SliceOfN(rapid.Float32Range(0.5, 4), width, width).Draw(t, "gains"),
			block: 1 << rapid.IntRange(1, 6).Draw(t, "block"),
		}
		for i, r := range reciprocals(to.gains) {
			x[i] *= r
		}
		// The graph multiplies each block by the matrix.
		turn := dense{weights: transpose(rotation(to.block), to.block, to.block), out: to.block, in: to.block}
		to.express(w)
		if got := dot(turn.evaluate(x), w); math.Abs(float64(got-want)) > 1e-4*size+1e-9 {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
