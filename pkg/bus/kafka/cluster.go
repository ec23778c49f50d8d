package kafka

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"plumbline/internal/pause"
)

const (
	requestTimeout = 10 * time.Second
	// metadataAge is the longest that the transport keeps its picture of the topics and their leaders.
	metadataAge = 4 * time.Second
	// electionPatience outlasts a broker's restart and the loading of a group's offsets.
	electionPatience = time.Minute
	retryPause       = 200 * time.Millisecond

	readCommitted = int8(kafkago.ReadCommitted)
)

// cluster sends requests. The transport routes each to its broker, over a pool of connections.
type cluster struct {
	transport *kafkago.Transport
	seeds     net.Addr
}

func newCluster(life context.Context, brokers []string, options Options) *cluster {
	return &cluster{seeds: kafkago.TCP(brokers...), transport: &kafkago.Transport{
		Context: life, ClientID: "plumbline", TLS: options.TLS, SASL: options.SASL,
		DialTimeout: requestTimeout, MetadataTTL: metadataAge,
	}}
}

func (c *cluster) client(timeout time.Duration) *kafkago.Client {
	return &kafkago.Client{Addr: c.seeds, Transport: c.transport, Timeout: timeout}
}

func call[Response protocol.Message](ctx context.Context, c *cluster, request protocol.Message) (response Response, err error) {
	if c.transport.Context.Err() != nil {
		return response, net.ErrClosed
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	message, err := c.transport.RoundTrip(ctx, c.seeds, request)
	if err != nil {
		return response, err
	}
	return message.(Response), nil
}

// refusal is the error for a response's code, or nil.
func refusal(code int16) error {
	if code == 0 {
		return nil
	}
	return kafkago.Error(code)
}

// passing reports whether the same request can succeed later.
func passing(err error) bool {
	if err != nil && strings.Contains(err.Error(), "expecting TLS") { // kafka-go wraps io.ErrUnexpectedEOF in this advice.
		return false
	}
	if code, ok := errors.AsType[kafkago.Error](err); ok {
		return code.Temporary() || code == kafkago.BrokerNotAvailable || code == kafkago.ReplicaNotAvailable
	}
	if failure, ok := errors.AsType[*net.OpError](err); ok {
		return failure.Op != "remote error" // That is a TLS alert.
	}
	return hungUp(err) || errors.Is(err, context.DeadlineExceeded) || errors.Is(err, protocol.ErrNoLeader)
}

func hungUp(err error) bool {
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

// patiently repeats try while its failure is passing, for no longer than patience.
func patiently(ctx context.Context, patience time.Duration, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if err == nil || !passing(err) || time.Since(start) > patience || pause.For(ctx, retryPause) != nil {
			return err
		}
	}
}

// metadata comes from the transport's cache. With no topics named, it has all.
func (c *cluster) metadata(ctx context.Context, topics ...string) (*metadata.Response, error) {
	return call[*metadata.Response](ctx, c, &metadata.Request{TopicNames: topics})
}

// leaders gives the broker that leads each partition of the topic, or -1.
func (c *cluster) leaders(ctx context.Context, topic string) ([]int32, error) {
	response, err := c.metadata(ctx, topic)
	if err != nil {
		return nil, err
	}
	found := response.Topics[0]
	if err := refusal(found.ErrorCode); err != nil {
		return nil, err
	}
	if len(found.Partitions) == 0 {
		return nil, kafkago.LeaderNotAvailable
	}
	leaders := make([]int32, len(found.Partitions))
	for i, partition := range found.Partitions { // The transport sorts them.
		leaders[i] = partition.LeaderID
	}
	return leaders, nil
}

// offsetsRequest goes to one leader for all its partitions. The transport would split kafka-go's
// own type into a request, and so a connection, for each partition.
type offsetsRequest listoffsets.Request

// ownType is the key under which this package registers its request types.
const ownType protocol.OverrideTypeKey = 0x706c

func init() { protocol.RegisterOverride(&offsetsRequest{}, &listoffsets.Response{}, ownType) }

func (*offsetsRequest) ApiKey() protocol.ApiKey           { return protocol.ListOffsets } //nolint:revive // kafka-go's spelling.
func (*offsetsRequest) TypeKey() protocol.OverrideTypeKey { return ownType }
func (r *offsetsRequest) Broker(layout protocol.Cluster) (protocol.Broker, error) {
	return (*listoffsets.Request)(r).Broker(layout)
}

// edges gives each partition's kafkago.FirstOffset or kafkago.LastOffset. The last stops short of
// a transaction that is still open.
func (c *cluster) edges(ctx context.Context, topic string, edge int64) ([]int64, error) {
	leaders, err := c.leaders(ctx, topic)
	if err != nil {
		return nil, err
	}
	led := map[int32][]listoffsets.RequestPartition{}
	for i, leader := range leaders {
		led[leader] = append(led[leader], listoffsets.RequestPartition{Partition: int32(i), CurrentLeaderEpoch: -1, Timestamp: edge})
	}
	offsets := make([]int64, len(leaders))
	for _, partitions := range led {
		response, err := call[*listoffsets.Response](ctx, c, &offsetsRequest{
			ReplicaID: -1, IsolationLevel: readCommitted, Topics: []listoffsets.RequestTopic{{Topic: topic, Partitions: partitions}},
		})
		if err != nil {
			return nil, err
		}
		for _, found := range response.Topics {
			for _, partition := range found.Partitions {
				if err := refusal(partition.ErrorCode); err != nil {
					return nil, fmt.Errorf("partition %d: %w", partition.Partition, err)
				}
				offsets[partition.Partition] = partition.Offset
			}
		}
	}
	return offsets, nil
}
