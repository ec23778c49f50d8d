package jetstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/pkg/bus"
)

const (
	keyHeader      = "Plumbline-Key"
	confirmTimeout = 10 * time.Second
	// A window of messages is sent before any confirmation is awaited.
	windowMessages = 512
	windowBytes    = 8 << 20
)

// Publish implements bus.Publisher. It sends nothing if a message is too large, and stops after
// the first window in which one is refused.
func (b *Bus) Publish(ctx context.Context, messages ...bus.Message) error {
	limit := b.MaxMessage()
	for _, message := range messages {
		if len(message.Data) > limit {
			err := fmt.Errorf("%w: %d bytes, where the NATS server's max_payload allows %d", bus.ErrTooLarge, len(message.Data), limit)
			return &bus.PublishError{Unconfirmed: messages, Err: err}
		}
	}
	for len(messages) > 0 {
		n := windowLength(messages)
		unconfirmed, err := b.publishWindow(ctx, messages[:n])
		if err != nil {
			return &bus.PublishError{Unconfirmed: append(unconfirmed, messages[n:]...), Err: err}
		}
		messages = messages[n:]
	}
	return nil
}

func windowLength(messages []bus.Message) int {
	n := 0
	for size := 0; n < min(len(messages), windowMessages) && size < windowBytes; n++ {
		size += len(messages[n].Data)
	}
	return n
}

func (b *Bus) publishWindow(ctx context.Context, window []bus.Message) (unconfirmed []bus.Message, first error) {
	futures := make([]natsjs.PubAckFuture, len(window))
	errs := make([]error, len(window))
	for i, message := range window {
		futures[i], errs[i] = b.js.PublishMsgAsync(b.wrap(message))
	}
	for i, message := range window {
		if errs[i] == nil {
			select {
			case <-futures[i].Ok():
				continue
			case errs[i] = <-futures[i].Err():
			case <-ctx.Done():
				errs[i] = ctx.Err()
			}
		}
		unconfirmed = append(unconfirmed, message)
		first = cmp.Or(first, fmt.Errorf("publish to %s: %w", message.Topic, classify(errs[i])))
	}
	return unconfirmed, first
}

// wrap puts the key in a header. The server counts headers as payload, so the largest messages go without.
func (b *Bus) wrap(message bus.Message) *nats.Msg {
	wrapped := &nats.Msg{Subject: message.Topic, Data: message.Data, Header: nats.Header{keyHeader: {message.Key}}}
	if message.Key == "" || wrapped.Size() > b.MaxMessage() {
		wrapped.Header = nil
	}
	return wrapped
}

// classify wraps a refusal in the bus's error for it.
func classify(err error) error {
	switch {
	case errors.Is(err, nats.ErrMaxPayload), hasCode(err, codeMessageTooLarge):
		return fmt.Errorf("%w: %w", bus.ErrTooLarge, err)
	case hasCode(err, codeAccountStorageExceeded, codeInsufficientResources, codeStorageExceeded),
		// A stream's limits share one code with disk errors; only the text tells them apart.
		hasCode(err, codeStoreFailed) && strings.Contains(err.Error(), "maximum"):
		return fmt.Errorf("%w: %w", bus.ErrFull, err)
	}
	return err
}
