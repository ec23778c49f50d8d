package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/claim"
)

// The parts of a topic's large messages have a stream of their own, made when it is first needed.
// With one for all topics, a backlog could leave no room for the output of the stage that drains it.
const (
	partsSuffix = "+parts"
	// depositTimeout bounds the time from the first part to the confirmed check.
	depositTimeout = 45 * time.Second
	// partsGrace is how much older than its check a part can be, with room for clocks that differ.
	partsGrace = depositTimeout + 15*time.Second
	sweepEvery = 15 * time.Second
	partBytes  = 1 << 20
)

func (b *Bus) publishLarge(ctx context.Context, message bus.Message) error {
	stream, err := b.partsStream(ctx, message.Topic)
	if err == nil {
		err = b.deposit(ctx, stream, message)
	}
	if err != nil {
		return fmt.Errorf("publish a large message to %s: %w", message.Topic, classify(err))
	}
	return nil
}

func (b *Bus) partsStream(ctx context.Context, topic string) (natsjs.Stream, error) {
	subject := topic + partsSuffix
	stream, err := b.js.Stream(ctx, streamName(subject))
	if errors.Is(err, natsjs.ErrStreamNotFound) {
		room := max(b.room(topic)/4, defaultTopicBytes)
		return b.createStream(ctx, natsjs.StreamConfig{Name: streamName(subject), Subjects: []string{subject}, MaxBytes: room})
	}
	return stream, err
}

func (b *Bus) deposit(ctx context.Context, stream natsjs.Stream, message bus.Message) error {
	ctx, cancel := context.WithTimeout(ctx, depositTimeout)
	defer cancel()
	var stored []uint64
	check, err := claim.Deposit(message, min(b.payload(), partBytes)-headerBytes, func(parts [][]byte) (places []string, err error) {
		if err := fits(parts, stream.CachedInfo().Config); err != nil {
			return nil, err
		}
		for _, part := range parts {
			ack, err := b.js.Publish(ctx, message.Topic+partsSuffix, part)
			if err != nil {
				return nil, err
			}
			stored, places = append(stored, ack.Sequence), append(places, strconv.FormatUint(ack.Sequence, 10))
		}
		return places, nil
	})
	if err == nil {
		wrapped := wrap(bus.Message{Topic: message.Topic, Key: message.Key, Data: check})
		wrapped.Header.Set(claim.Header, "zstd")
		_, err = b.js.PublishMsg(ctx, wrapped)
	}
	// Only a refusal shows that no check names the parts. Otherwise they are left to the sweep.
	if errors.Is(classify(err), bus.ErrFull) {
		for _, sequence := range stored {
			_ = stream.DeleteMsg(ctx, sequence)
		}
	}
	return err
}

// fits refuses a message for which even an empty stream has no room.
func fits(parts [][]byte, config natsjs.StreamConfig) error {
	var size int64
	for _, part := range parts {
		size += int64(len(part) + headerBytes)
	}
	if config.MaxBytes > 0 && size > config.MaxBytes {
		return fmt.Errorf("%w: it takes %d bytes compressed, and the stream %s holds %d", bus.ErrTooLarge, size, config.Name, config.MaxBytes)
	}
	return nil
}

func (b *Bus) partLoader(topic string) func(context.Context, string) ([]byte, error) {
	return func(ctx context.Context, place string) ([]byte, error) {
		sequence, err := strconv.ParseUint(place, 10, 63)
		if err != nil || sequence == 0 {
			return nil, claim.ErrGone
		}
		var part *natsjs.RawStreamMsg
		stream, err := b.js.Stream(ctx, streamName(topic+partsSuffix))
		if err == nil {
			part, err = stream.GetMsg(ctx, sequence)
		}
		if errors.Is(err, natsjs.ErrStreamNotFound) || errors.Is(err, natsjs.ErrMsgNotFound) {
			return nil, claim.ErrGone
		}
		if err != nil {
			return nil, err
		}
		return part.Data, nil
	}
}

func (b *Bus) keepSweeping() {
	for tick := time.Tick(sweepEvery); ; {
		select {
		case <-b.closed:
			return
		case <-tick:
		}
		for topic := range b.swept.Range {
			_ = b.sweep(context.Background(), topic.(string), partsGrace) // The next round tries again.
		}
	}
}

// sweep deletes the parts that are more than grace older than everything in their topic. A topic
// keeps a check until every group has finished it, so nobody can still ask for those.
func (b *Bus) sweep(ctx context.Context, topic string, grace time.Duration) error {
	parts, err := b.js.Stream(ctx, streamName(topic+partsSuffix))
	if err != nil || parts.CachedInfo().State.Msgs == 0 {
		return err
	}
	checks, err := b.js.Stream(ctx, streamName(topic))
	if err != nil {
		return err
	}
	if cluster := checks.CachedInfo().Cluster; cluster != nil && cluster.Leader == "" {
		return nil // A replica without a leader may not have the newest checks.
	}
	oldest := parts.CachedInfo().TimeStamp
	if state := checks.CachedInfo().State; state.Msgs > 0 && state.FirstTime.Before(oldest) {
		oldest = state.FirstTime
	}
	keep, err := firstSince(ctx, parts, oldest.Add(-grace))
	if err != nil || keep <= parts.CachedInfo().State.FirstSeq {
		return err
	}
	return parts.Purge(ctx, natsjs.WithPurgeSequence(keep))
}

// firstSince finds the sequence before which all messages of the stream are older than since.
func firstSince(ctx context.Context, stream natsjs.Stream, since time.Time) (uint64, error) {
	state := stream.CachedInfo().State
	low, high := state.FirstSeq, state.LastSeq+1
	if !state.FirstTime.Before(since) {
		return low, nil
	}
	for low < high {
		middle := low + (high-low)/2
		next, err := stream.GetMsg(ctx, middle, natsjs.WithGetMsgSubject(stream.CachedInfo().Config.Subjects[0]))
		switch {
		case err == nil && next.Time.Before(since):
			low = next.Sequence + 1
		case err == nil || errors.Is(err, natsjs.ErrMsgNotFound):
			high = middle
		default:
			return 0, err
		}
	}
	return low, nil
}
