package kafka

import (
	"context"

	"github.com/segmentio/kafka-go/protocol"
)

// truncateRequest is Kafka's DeleteRecords, which kafka-go lacks.
type truncateRequest struct {
	Topics    []truncateTopic `kafka:"min=v0,max=v1"`
	TimeoutMs int32           `kafka:"min=v0,max=v1"`
}

type truncateTopic struct {
	Name       string              `kafka:"min=v0,max=v1"`
	Partitions []truncatePartition `kafka:"min=v0,max=v1"`
}

type truncatePartition struct {
	Partition int32 `kafka:"min=v0,max=v1"`
	Offset    int64 `kafka:"min=v0,max=v1"`
}

type truncateResponse struct {
	ThrottleTimeMs int32 `kafka:"min=v0,max=v1"`
	Topics         []struct {
		Name       string `kafka:"min=v0,max=v1"`
		Partitions []struct {
			Partition    int32 `kafka:"min=v0,max=v1"`
			LowWatermark int64 `kafka:"min=v0,max=v1"`
			ErrorCode    int16 `kafka:"min=v0,max=v1"`
		} `kafka:"min=v0,max=v1"`
	} `kafka:"min=v0,max=v1"`
}

func init() { protocol.Register(&truncateRequest{}, &truncateResponse{}) }

func (*truncateRequest) ApiKey() protocol.ApiKey  { return protocol.DeleteRecords } //nolint:revive // kafka-go's spelling.
func (*truncateResponse) ApiKey() protocol.ApiKey { return protocol.DeleteRecords } //nolint:revive // kafka-go's spelling.

func (r *truncateRequest) Broker(layout protocol.Cluster) (protocol.Broker, error) {
	topic := r.Topics[0]
	partition, known := layout.Topics[topic.Name].Partitions[topic.Partitions[0].Partition]
	if leader, ok := layout.Brokers[partition.Leader]; known && ok {
		return leader, nil
	}
	return protocol.Broker{}, protocol.ErrNoLeader
}

// deleteBefore moves the start of each partition up to its offset.
func (c *cluster) deleteBefore(ctx context.Context, topic string, offsets map[int32]int64) error {
	leaders, err := c.leaders(ctx, topic)
	if err != nil {
		return err
	}
	led := map[int32][]truncatePartition{}
	for id, leader := range leaders {
		if offset, ok := offsets[int32(id)]; ok {
			led[leader] = append(led[leader], truncatePartition{int32(id), offset})
		}
	}
	for _, partitions := range led {
		request := &truncateRequest{Topics: []truncateTopic{{topic, partitions}}, TimeoutMs: int32(requestTimeout.Milliseconds() / 2)}
		response, err := call[*truncateResponse](ctx, c, request)
		if err != nil {
			return err
		}
		for _, found := range response.Topics {
			for _, partition := range found.Partitions {
				if err := refusal(partition.ErrorCode); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
