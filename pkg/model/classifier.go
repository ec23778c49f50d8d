package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Classifier is a loaded model. It is safe for concurrent use.
type Classifier struct {
	format    format
	head      head
	maxTokens int
	width     int
	threads   chan struct{} // holds one value for each pair that is being read

	mu     sync.RWMutex
	engine engine // nil once closed
}

// engine runs a model on one sequence. States has a row for position 0 and for each claim token, or is empty.
type engine interface {
	run(ctx context.Context, s sequence) (logits, states []float32, err error)
	close() error
}

// MaxTokens is the most that CountTokens may give for a pair that is to be read.
func (c *Classifier) MaxTokens() int { return c.maxTokens }

// Width is the length of one hidden state, or 0 for a model that gives none.
func (c *Classifier) Width() int { return c.width }

// CountTokens is the length of the model's input for a pair, with its special tokens and fixed wording.
func (c *Classifier) CountTokens(pair Pair) int { return len(c.format(pair).ids) }

// Read gives one Reading for each pair. If any pair is too long, it returns ErrTooLong and reads none.
//
// Each pair runs alone on one core, so its Reading is the same, bit for bit, whatever else is being read.
// All callers share Spec.Threads cores and take turns pair by pair.
func (c *Classifier) Read(ctx context.Context, pairs []Pair) ([]Reading, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if c.engine == nil {
		return nil, errClosed
	}
	sequences, order := make([]sequence, len(pairs)), make([]int, len(pairs))
	for i, pair := range pairs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		sequences[i], order[i] = c.format(pair), i
		if count := len(sequences[i].ids); count > c.maxTokens {
			return nil, fmt.Errorf("%w: pair %d has %d tokens, and the limit is %d", ErrTooLong, i+1, count, c.maxTokens)
		}
	}
	// With the longest first, the cores finish at about the same time.
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(len(sequences[b].ids), len(sequences[a].ids)) })

	readings := make([]Reading, len(pairs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(c.threads))
	for _, i := range order {
		group.Go(func() (err error) {
			readings[i], err = c.read(ctx, sequences[i])
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return readings, nil
}

func (c *Classifier) read(ctx context.Context, s sequence) (Reading, error) {
	select {
	case c.threads <- struct{}{}:
		defer func() { <-c.threads }()
	case <-ctx.Done():
		return Reading{}, ctx.Err()
	}
	if err := ctx.Err(); err != nil { // select picks at random when both are ready
		return Reading{}, err
	}
	logits, states, err := c.engine.run(ctx, s)
	if err != nil {
		return Reading{}, err
	}
	if !allFinite(logits) {
		return Reading{}, errors.New("the model gave a score that is not a number, so its weights may be damaged")
	}
	reading := Reading{Tokens: s.claim}
	width := len(states) / (1 + len(s.claim))
	reading.Summary, reading.States = states[:width:width], states[width:]
	err = c.head(logits, &reading)
	return reading, err
}

func (c *Classifier) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.engine.close()
	c.engine = nil
	return err
}
