package model

import (
	"context"
	"errors"

	"plumbline/pkg/model/internal/graph"
	"plumbline/pkg/model/internal/runtime"
	"plumbline/pkg/model/internal/weights"
)

// checkpoint is a transformers model on disk.
type checkpoint struct {
	config   *graph.Config
	settings []byte // all that config was made from
	weights  []string
}

// builtEngine runs a graph that package graph made from a checkpoint.
type builtEngine struct {
	weights  *weights.Set
	embedder *graph.Embedder
	session  *runtime.Session
}

func (l *Library) openBuilt(ctx context.Context, spec Spec, from checkpoint) (_ engine, err error) {
	e := &builtEngine{}
	if e.weights, err = weights.Open(from.weights); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, e.weights.Close())
		}
	}()
	if e.embedder, err = graph.NewEmbedder(from.config, e.weights); err != nil {
		return nil, err
	}
	path, err := l.cachedGraph(ctx, spec, from, e.weights)
	if err != nil {
		return nil, err
	}
	e.session, err = openSession(path, spec, runtime.Options{
		Inputs:  []string{graph.Embeddings, graph.Rows},
		Outputs: []string{graph.Logits, graph.States},
	})
	return e, err
}

func (e *builtEngine) run(ctx context.Context, s sequence) (logits, states []float32, err error) {
	embeddings, err := e.embedder.Embed(s.ids, s.segments)
	if err != nil {
		return nil, nil, err
	}
	rows := s.rows()
	outputs, err := e.session.Run(ctx,
		runtime.Tensor(embeddings, int64(len(s.ids)), int64(len(embeddings)/len(s.ids))),
		runtime.Tensor(rows, int64(len(rows))))
	if err != nil {
		return nil, nil, err
	}
	return outputs[0], outputs[1], nil
}

func (e *builtEngine) close() error { return errors.Join(e.session.Close(), e.weights.Close()) }
