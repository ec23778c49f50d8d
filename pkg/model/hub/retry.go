package hub

import (
	"context"
	"errors"
	"fmt"
	"time"

	"plumbline/internal/pause"
)

const (
	maxFailures = 5
	maxPause    = 30 * time.Second
)

// transient is a failure that another attempt may get past.
type transient struct {
	cause error
	// pause is how long the hub asked to be left alone.
	pause time.Duration
	// advanced means that the attempt got further than any before it.
	advanced bool
}

func (t *transient) Error() string { return t.cause.Error() }

// retry repeats attempt until it ends in anything but a transient error, or fails maxFailures times without advancing.
func (c *Client) retry(ctx context.Context, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		failure, ok := errors.AsType[*transient](err)
		if !ok {
			return err
		}
		if failure.advanced {
			failures = 1
		}
		if failures == maxFailures {
			return fmt.Errorf("%w (%d attempts, the last: %s)", ErrUnreachable, failures, failure.Error())
		}
		if err := pause.For(ctx, min(max(c.firstPause<<(failures-1), failure.pause), maxPause)); err != nil {
			return err
		}
	}
}
