package graph

import (
	"errors"

	"plumbline/pkg/model/internal/weights"
)

// Embedder makes a graph's Embeddings input from the checkpoint's own tables. It is safe for concurrent use.
type Embedder struct {
	config                     *Config
	words, positions, segments weights.Tensor // the last two have no Shape in a model without them
}

// NewEmbedder reads from set, which must stay open.
func NewEmbedder(c *Config, set *weights.Set) (*Embedder, error) {
	e := &Embedder{config: c}
	var errs [3]error
	e.words, errs[0] = set.Tensor(c.family.wordTable(set), weights.Any, c.Width)
	if c.PositionsInInput {
		e.positions, errs[1] = set.Tensor(c.family.prefix+"embeddings.position_embeddings.weight", weights.Any, c.Width)
	}
	if c.SegmentKinds > 0 {
		e.segments, errs[2] = set.Tensor(c.family.prefix+"embeddings.token_type_embeddings.weight", c.SegmentKinds, c.Width)
	}
	return e, errors.Join(errs[:]...)
}

// Embed adds up each token's word, segment and position embeddings.
func (e *Embedder) Embed(ids, segments []int32) ([]float32, error) {
	sum := make([]float32, len(ids)*e.config.Width)
	err := e.words.AddRows(sum, ids)
	if e.segments.Shape != nil {
		if e.config.SegmentKinds == 1 {
			segments = make([]int32, len(ids))
		}
		err = errors.Join(err, e.segments.AddRows(sum, segments))
	}
	if e.positions.Shape != nil {
		positions := make([]int32, len(ids))
		for i := range positions {
			positions[i] = int32(e.config.firstPosition + i)
		}
		err = errors.Join(err, e.positions.AddRows(sum, positions))
	}
	return sum, err
}
