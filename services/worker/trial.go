package worker

import (
	"context"
	"os/exec"
	"time"

	"plumbline/pkg/bus"
)

// A count of deliveries cannot tell a message that kills its worker from one that was in flight
// while someone else did. So a message that keeps coming back is handled in a child process, and is
// blamed only for deaths that the parent lives to see.
const (
	// trustedAttempts is how often a message is handled in the worker's own process.
	trustedAttempts = 2
	// fatalTrials is more than one because a signal meant for everyone can reach the child first.
	fatalTrials = 2
	// trialIdle is how long a child, with its copy of the models, waits for another suspect.
	trialIdle = 5 * time.Second
)

// trials keeps at most one child process, and gives it one message at a time.
type trials struct {
	command func() *exec.Cmd
	terms   terms
	// turn is a lock that guards child and idle.
	turn  chan struct{}
	child *child
	idle  *time.Timer
}

func newTrials(command func() *exec.Cmd, terms terms) *trials {
	return &trials{command: command, terms: terms, turn: make(chan struct{}, 1)}
}

// run returns either the delivery's output or how it killed the child. An error means that no
// trial could be held.
func (t *trials) run(ctx context.Context, delivery bus.Delivery) (output []bus.Message, death string, err error) {
	select {
	case t.turn <- struct{}{}:
		defer t.release()
	case <-ctx.Done():
		return nil, "", ctx.Err()
	}
	for range fatalTrials {
		if t.child == nil {
			if t.child, err = startChild(ctx, t.command(), t.terms); err != nil {
				return nil, "", err
			}
		}
		if t.child.call(ctx, delivery, &output) == nil {
			return output, "", nil
		}
		death, t.child = t.child.end(), nil
		if ctx.Err() != nil {
			return nil, "", ctx.Err()
		}
	}
	return nil, death, nil
}

func (t *trials) release() {
	if t.idle == nil {
		t.idle = time.AfterFunc(trialIdle, t.close)
	}
	t.idle.Reset(trialIdle)
	<-t.turn
}

// close ends the child, if there is one, once its trial is over.
func (t *trials) close() {
	t.turn <- struct{}{}
	defer func() { <-t.turn }()
	if t.child != nil {
		t.child.end()
		t.child = nil
	}
}
