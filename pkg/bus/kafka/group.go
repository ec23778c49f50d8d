package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/naming"
)

// group is a consumer group of one topic, so that a change in one stage rebalances no other.
type group struct {
	*cluster
	topic, name string
	// id is the name on the broker.
	id string
}

func (b *Bus) group(topic, name string) group {
	return group{cluster: b.cluster, topic: topic, name: name, id: naming.Group(b.options.Topics, topic, name)}
}

// checkpoint is what a group has committed for a partition.
type checkpoint struct {
	offset int64
	// marks is the commit's metadata; see partition.
	marks string
}

// generation names a member during one assignment. The broker refuses a commit under any other.
type generation struct {
	id     int32
	member string
}

// outsider can commit only while the group has no members.
var outsider = generation{id: -1}

var errUndeclared = errors.New("the group has not been declared")

// declare commits a start for every partition, unless the group has begun.
func (g group) declare(ctx context.Context, start bus.Start) error {
	edge := kafkago.LastOffset
	if start == bus.Oldest {
		edge = kafkago.FirstOffset
	}
	err := patiently(ctx, electionPatience, func() error {
		if _, err := g.checkpoints(ctx); !errors.Is(err, errUndeclared) {
			return err
		}
		offsets, err := g.edges(ctx, g.topic, edge)
		if err != nil {
			return err
		}
		starts := map[int32]checkpoint{}
		for i, offset := range offsets {
			starts[int32(i)] = checkpoint{offset: offset}
		}
		return g.commit(ctx, outsider, starts)
	})
	if err != nil && !errors.Is(err, kafkago.UnknownMemberId) { // Then another process came first.
		return fmt.Errorf("create group %s: %w", g.id, err)
	}
	return nil
}

// checkpoints has no entry for a partition that was added after the group began.
func (g group) checkpoints(ctx context.Context) (map[int32]checkpoint, error) {
	response, err := call[*offsetfetch.Response](ctx, g.cluster, &offsetfetch.Request{GroupID: g.id})
	if err != nil {
		return nil, err
	}
	if err := refusal(response.ErrorCode); err != nil {
		return nil, err
	}
	checkpoints := map[int32]checkpoint{}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err := refusal(partition.ErrorCode); err != nil {
				return nil, err
			}
			if topic.Name == g.topic && partition.CommittedOffset >= 0 {
				checkpoints[partition.PartitionIndex] = checkpoint{partition.CommittedOffset, partition.Metadata}
			}
		}
	}
	if len(checkpoints) == 0 {
		return nil, errUndeclared
	}
	return checkpoints, nil
}

func (g group) commit(ctx context.Context, as generation, checkpoints map[int32]checkpoint) error {
	topic := offsetcommit.RequestTopic{Name: g.topic}
	for id, c := range checkpoints {
		topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
			PartitionIndex: id, CommittedOffset: c.offset, CommittedMetadata: c.marks, CommittedLeaderEpoch: -1,
		})
	}
	response, err := call[*offsetcommit.Response](ctx, g.cluster, &offsetcommit.Request{
		GroupID: g.id, GenerationID: as.id, MemberID: as.member, RetentionTimeMs: -1, Topics: []offsetcommit.RequestTopic{topic},
	})
	if err != nil {
		return err
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			err = cmp.Or(err, refusal(partition.ErrorCode))
		}
	}
	return err
}

// span is the offsets from one up to, but not including, another.
type span struct{ from, to int64 }

// unfinished gives what the group has yet to finish, for each partition where there is any.
func (g group) unfinished(ctx context.Context) (map[int32]span, error) {
	checkpoints, err := g.checkpoints(ctx)
	if err != nil {
		return nil, err
	}
	ends, err := g.edges(ctx, g.topic, kafkago.LastOffset)
	if err != nil {
		return nil, err
	}
	spans := map[int32]span{}
	for i, end := range ends {
		if from := checkpoints[int32(i)].offset; from < end {
			spans[int32(i)] = span{from, end}
		} else if from > end {
			spans[int32(i)] = span{0, end} // The partition was made anew, and will be read from its start.
		}
	}
	if len(spans) == 0 {
		return spans, nil
	}
	starts, err := g.edges(ctx, g.topic, kafkago.FirstOffset)
	if err != nil {
		return nil, err
	}
	for id, s := range spans {
		spans[id] = span{max(s.from, starts[id]), s.to}
	}
	maps.DeleteFunc(spans, func(_ int32, s span) bool { return s.from >= s.to })
	return spans, nil
}

// Lag implements bus.Bus. It counts offsets from the committed ones on, so it includes finished
// messages that follow an unfinished one, and a user's transaction markers.
func (b *Bus) Lag(ctx context.Context, topic, group string) (lag int64, err error) {
	var spans map[int32]span
	if err := patiently(ctx, metadataAge, func() (err error) {
		spans, err = b.group(topic, group).unfinished(ctx)
		return err
	}); err != nil {
		return 0, fmt.Errorf("look up group %s of %s: %w", group, topic, err)
	}
	for _, s := range spans {
		lag += s.to - s.from
	}
	return lag, nil
}

// Age implements bus.Bus.
func (b *Bus) Age(ctx context.Context, topic, group string) (time.Duration, error) {
	var times []time.Time
	if err := patiently(ctx, metadataAge, func() error {
		spans, err := b.group(topic, group).unfinished(ctx)
		if err != nil {
			return err
		}
		for id, s := range spans {
			records, err := b.batchAt(ctx, topic, id, s.from)
			if err != nil && !errors.Is(err, kafkago.OffsetOutOfRange) {
				return err
			}
			if len(records) > 0 {
				times = append(times, records[0].time)
			}
		}
		return nil
	}); err != nil {
		return 0, fmt.Errorf("read the oldest message of group %s of %s: %w", group, topic, err)
	}
	if len(times) == 0 {
		return 0, nil
	}
	return max(time.Since(slices.MinFunc(times, time.Time.Compare)), time.Nanosecond), nil
}
