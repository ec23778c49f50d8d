package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	kafkago "github.com/segmentio/kafka-go"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/claim"
	"plumbline/pkg/bus/internal/naming"
)

// Publish implements bus.Publisher. It returns once all in-sync replicas have the messages, and
// sends nothing if one is too large or its topic is full.
func (b *Bus) Publish(ctx context.Context, messages ...bus.Message) error {
	if err := claim.CheckSizes(messages); err != nil || len(messages) == 0 {
		return err
	}
	writes, err := b.address(ctx, messages)
	if err != nil {
		return &bus.PublishError{Unconfirmed: messages, Err: err}
	}
	if err = b.store(ctx, writes); err == nil {
		return nil
	}
	var unconfirmed []bus.Message
	for i, w := range writes {
		if w.err != nil {
			unconfirmed = append(unconfirmed, messages[i])
		}
	}
	return &bus.PublishError{Unconfirmed: unconfirmed, Err: b.explainRefusal(unconfirmed[0].Topic, err)}
}

// explainRefusal also has the topic's limit read again if an operator may have lowered it.
func (b *Bus) explainRefusal(topic string, err error) error {
	if errors.Is(err, kafkago.MessageSizeTooLarge) {
		b.outlet(topic).limit.Store(0)
	}
	return fmt.Errorf("publish to %s: %w", topic, err)
}

// address makes a write for each message. The parts of a large one are stored on the way.
func (b *Bus) address(ctx context.Context, messages []bus.Message) ([]*write, error) {
	counts := map[string]int64{}
	for _, message := range messages {
		counts[message.Topic]++
	}
	routes := map[string]route{}
	for topic, count := range counts {
		err := naming.CheckOurs(b.options.Topics, topic)
		if err == nil {
			routes[topic], err = b.route(ctx, topic)
		}
		if err == nil {
			err = b.admit(ctx, topic, count)
		}
		if err != nil {
			return nil, fmt.Errorf("publish to %s: %w", topic, err)
		}
	}
	writes := make([]*write, len(messages))
	for i, message := range messages {
		w := routes[message.Topic].write(message.Key, message.Data)
		if w.size()+batchBytes > w.limit {
			check, err := b.deposit(ctx, message)
			if err != nil {
				return nil, err
			}
			w.value, w.large = check, true
		}
		writes[i] = w
	}
	return writes, nil
}

// route is what it takes to write to a topic.
type route struct {
	topic      string
	partitions []int
	limit      int
}

func (b *Bus) route(ctx context.Context, topic string) (route, error) {
	r, limit := route{topic: topic}, &b.outlet(topic).limit
	err := patiently(ctx, requestTimeout, func() error {
		leaders, err := b.leaders(ctx, topic)
		if err != nil {
			return err
		}
		if r.limit = int(limit.Load()); r.limit == 0 {
			if r.limit, err = b.batchLimit(ctx, topic); err != nil {
				return err
			}
			r.limit = min(r.limit, requestBytes)
			limit.Store(int64(r.limit))
		}
		r.partitions = slices.Grow(r.partitions, len(leaders))
		for i := range leaders {
			r.partitions = append(r.partitions, i)
		}
		return nil
	})
	return r, err
}

// write picks the partition as Kafka's Java client does for the key, and at random without one.
func (r route) write(key string, value []byte) *write {
	w := &write{record: record{value: value}, limit: r.limit, err: errUnanswered}
	if key != "" {
		w.key = []byte(key)
	}
	w.place = place{r.topic, int32(kafkago.Murmur2Balancer{}.Balance(kafkago.Message{Key: w.key}, r.partitions...))}
	return w
}
