// Package jetstream is the bus on NATS JetStream, external or embedded. Each topic is a stream of
// one subject, and each group is a durable consumer of it.
package jetstream

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/pkg/bus"
)

// Options configures a Bus. The sizes apply to topics that do not exist yet.
type Options struct {
	Topics bus.Topics
	// InputBytes is the most that the responses topic holds. The default is 16 GiB.
	InputBytes int64
	// TopicBytes is the most that each other topic holds. The default is 256 MiB.
	TopicBytes int64
	// Lease is how long the messages of a dead member wait before they go to another.
	// The default is 5 s.
	Lease time.Duration
}

// Bus implements bus.Bus.
type Bus struct {
	conn     *nats.Conn
	js       natsjs.JetStream
	options  Options
	opened   time.Time
	embedded bool
	// recovering counts the subscriptions that hold work of an earlier run.
	recovering atomic.Int32
}

var _ bus.Bus = (*Bus)(nil)

// Open connects to the NATS servers at url, and creates the topics and groups that are missing.
// A lost connection is tried again without end.
func Open(ctx context.Context, url string, options Options) (*Bus, error) {
	return open(ctx, url, options)
}

func open(ctx context.Context, url string, options Options, extra ...nats.Option) (*Bus, error) {
	if err := options.Topics.Validate(); err != nil {
		return nil, err
	}
	options.InputBytes = cmp.Or(options.InputBytes, defaultInputBytes)
	options.TopicBytes = cmp.Or(options.TopicBytes, defaultTopicBytes)
	options.Lease = cmp.Or(options.Lease, 5*time.Second)

	conn, err := nats.Connect(url, append(extra, nats.Name("plumbline"), nats.MaxReconnects(-1))...)
	if err != nil {
		return nil, fmt.Errorf("connect to NATS: %w", err)
	}
	b := &Bus{conn: conn, options: options, opened: time.Now()}
	if err := b.prepare(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return b, nil
}

func (b *Bus) prepare(ctx context.Context) (err error) {
	b.js, err = natsjs.New(b.conn, natsjs.WithPublishAsyncTimeout(confirmTimeout), natsjs.WithPublishAsyncMaxPending(1<<20))
	if err != nil {
		return fmt.Errorf("use JetStream: %w", err)
	}
	topics := b.options.Topics
	// The responses topic comes last because it takes the most of whatever room the server has.
	for _, topic := range []string{topics.Dead(), topics.Results(), topics.Responses()} {
		if err := b.declare(ctx, topic, topics.Groups()[topic]...); err != nil {
			return err
		}
	}
	return nil
}

// Topics implements bus.Bus.
func (b *Bus) Topics() bus.Topics { return b.options.Topics }

// MaxMessage implements bus.Bus.
func (b *Bus) MaxMessage() int { return int(min(b.conn.MaxPayload(), maxPayload)) }

// Lag implements bus.Bus.
func (b *Bus) Lag(ctx context.Context, topic, group string) (int64, error) {
	stream, err := b.js.Stream(ctx, streamName(topic))
	if err != nil {
		return 0, fmt.Errorf("look up group %s of %s: %w", group, topic, err)
	}
	consumer, err := stream.Consumer(ctx, group)
	if err != nil {
		return 0, fmt.Errorf("look up group %s of %s: %w", group, topic, err)
	}
	// The server confirms a publish before it tells the consumers, so their own count can be behind the stream's.
	state, info := stream.CachedInfo().State, consumer.CachedInfo()
	undelivered := min(int64(state.LastSeq)-int64(info.Delivered.Stream), int64(state.Msgs))
	return max(int64(info.NumPending), undelivered) + int64(info.NumAckPending), nil
}

// Close implements bus.Bus.
func (b *Bus) Close() error {
	b.conn.Close()
	return nil
}
