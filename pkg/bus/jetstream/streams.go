package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"
)

const (
	defaultInputBytes = 16 << 30
	defaultTopicBytes = 256 << 20
	minTopicBytes     = 2 * maxPayload

	// unopened starts the subject of a stream whose groups do not all exist yet.
	unopened = "_plumbline_unopened."
)

// Codes of the server's errors.json that the client has no names for.
const (
	codeAccountStorageExceeded natsjs.ErrorCode = 10002
	codeInsufficientResources  natsjs.ErrorCode = 10023
	codeStorageExceeded        natsjs.ErrorCode = 10047
	codeMessageTooLarge        natsjs.ErrorCode = 10054
	codeStoreFailed            natsjs.ErrorCode = 10077
)

// streamName replaces the dots, which a stream's name cannot hold, by a sign that no topic has.
func streamName(topic string) string { return strings.ReplaceAll(topic, ".", "~") }

// Declare implements bus.Bus.
func (b *Bus) Declare(ctx context.Context, topic, group string) error {
	return b.declare(ctx, topic, group)
}

func (b *Bus) declare(ctx context.Context, topic string, groups ...string) error {
	err := b.ensure(ctx, topic, groups)
	if errors.Is(err, natsjs.ErrJetStreamNotEnabled) || errors.Is(err, nats.ErrNoResponders) {
		return fmt.Errorf("the NATS server has no JetStream; start it with --jetstream: %w", err)
	}
	if err != nil {
		return fmt.Errorf("create topic %s: %w", topic, err)
	}
	return nil
}

// ensure leaves an existing stream's settings alone, since an operator may have changed them.
// A stream forgets a message that no consumer wants, so a new one gets its subject only after
// its consumers.
func (b *Bus) ensure(ctx context.Context, topic string, groups []string) error {
	stream, err := b.js.Stream(ctx, streamName(topic))
	if errors.Is(err, natsjs.ErrStreamNotFound) {
		stream, err = b.createStream(ctx, topic)
	}
	if err != nil {
		return err
	}
	for _, group := range groups {
		if err := b.ensureConsumer(ctx, stream, group); err != nil {
			return err
		}
	}
	config := stream.CachedInfo().Config
	if slices.Contains(config.Subjects, unopened+topic) {
		config.Subjects = []string{topic}
		config.MaxBytes /= 2
		_, err = b.js.UpdateStream(ctx, config)
	}
	return err
}

// createStream asks for less room until the server can promise it. It reserves twice what the
// topic will keep, so that a small server has some left for the topics that come later.
func (b *Bus) createStream(ctx context.Context, topic string) (natsjs.Stream, error) {
	config := natsjs.StreamConfig{
		Name: streamName(topic), Subjects: []string{unopened + topic}, Storage: natsjs.FileStorage,
		Retention: natsjs.InterestPolicy, Discard: natsjs.DiscardNew, MaxBytes: 2 * b.options.TopicBytes,
	}
	if topic == b.options.Topics.Responses() {
		config.MaxBytes = 2 * b.options.InputBytes
	}
	for ; ; config.MaxBytes /= 2 {
		stream, err := b.js.CreateStream(ctx, config)
		if errors.Is(err, natsjs.ErrStreamNameAlreadyInUse) {
			return b.js.Stream(ctx, config.Name)
		}
		noRoom := hasCode(err, codeStorageExceeded, codeAccountStorageExceeded, codeInsufficientResources)
		if !noRoom || config.MaxBytes/4 < int64(b.MaxMessage()) {
			return stream, err
		}
	}
}

func (b *Bus) ensureConsumer(ctx context.Context, stream natsjs.Stream, group string) error {
	_, err := stream.Consumer(ctx, group)
	if errors.Is(err, natsjs.ErrConsumerNotFound) {
		_, err = stream.CreateOrUpdateConsumer(ctx, natsjs.ConsumerConfig{
			Durable: group, AckPolicy: natsjs.AckExplicitPolicy, AckWait: b.options.Lease,
			MaxDeliver: -1, MaxAckPending: -1,
		})
	}
	return err
}

// StageTopics implements bus.Bus.
func (b *Bus) StageTopics(ctx context.Context) ([]string, error) {
	var topics []string
	streams := b.js.ListStreams(ctx)
	for info := range streams.Info() {
		for _, subject := range info.Config.Subjects {
			if b.options.Topics.IsStage(subject) && info.Config.Name == streamName(subject) {
				topics = append(topics, subject)
			}
		}
	}
	if err := streams.Err(); err != nil {
		return nil, fmt.Errorf("list topics: %w", err)
	}
	slices.Sort(topics)
	return topics, nil
}

func hasCode(err error, codes ...natsjs.ErrorCode) bool {
	refusal, ok := errors.AsType[*natsjs.APIError](err)
	return ok && slices.Contains(codes, refusal.ErrorCode)
}
