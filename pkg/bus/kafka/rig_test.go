package kafka_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testkafka"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/kafka"
)

func TestMain(m *testing.M) { testkafka.Main(m) }

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

var rigs atomic.Int64

// rig is a topic prefix of its own on the shared broker.
type rig struct {
	testing.TB
	broker  *testkafka.Broker
	options kafka.Options
	input   string
}

func newRig(tb testing.TB) *rig {
	tb.Helper()
	topics := bus.Topics{Prefix: fmt.Sprint("team.checks", rigs.Add(1))}
	options := kafka.Options{Topics: topics, Partitions: 3, Lease: 4 * time.Second}
	return &rig{TB: tb, broker: testkafka.Shared(tb), options: options, input: topics.Responses()}
}

func (r *rig) open() *kafka.Bus {
	r.Helper()
	b, err := kafka.Open(r.Context(), []string{r.broker.Address}, r.options)
	must(r, err)
	r.Cleanup(func() { _ = b.Close() })
	return b
}

// client is a user's own. Each has fresh metadata.
func (r *rig) client() *kafkago.Client {
	transport := &kafkago.Transport{DialTimeout: time.Minute, MetadataTTL: time.Minute}
	r.Cleanup(transport.CloseIdleConnections)
	return &kafkago.Client{Addr: kafkago.TCP(r.broker.Address), Transport: transport, Timeout: time.Minute}
}

func (r *rig) createTopic(topic string, config ...kafkago.ConfigEntry) {
	r.Helper()
	response, err := r.client().CreateTopics(r.Context(), &kafkago.CreateTopicsRequest{
		Topics: []kafkago.TopicConfig{{Topic: topic, NumPartitions: 1, ReplicationFactor: 1, ConfigEntries: config}},
	})
	must(r, err)
	must(r, response.Errors[topic])
}

func (r *rig) foreignTopic() string {
	topic := fmt.Sprint("answers", rigs.Add(1))
	r.createTopic(topic)
	return topic
}

func (r *rig) produce(topic string, partition int, text string, headers ...kafkago.Header) {
	r.Helper()
	testenv.Eventually(r, "a user's write", func() bool {
		response, err := r.client().Produce(r.Context(), &kafkago.ProduceRequest{
			Topic: topic, Partition: partition, RequiredAcks: kafkago.RequireAll,
			Records: kafkago.NewRecordReader(kafkago.Record{Value: kafkago.NewBytes([]byte(text)), Headers: headers}),
		})
		return err == nil && response.Error == nil
	})
}

func (r *rig) join(b bus.Bus, topic, group string) bus.Subscription {
	r.Helper()
	subscription, err := b.Subscribe(r.Context(), topic, group)
	must(r, err)
	r.Cleanup(func() { _ = subscription.Close() })
	return subscription
}

// finish fetches and acknowledges n messages.
func (r *rig) finish(subscription bus.Subscription, n int) (all []bus.Delivery) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	for len(all) < n {
		batch, err := subscription.Fetch(ctx, n-len(all))
		must(r, err)
		must(r, subscription.Ack(ctx, batch))
		all = append(all, batch...)
	}
	return all
}

func (r *rig) awaitDrained(b bus.Bus, topic, group string) {
	r.Helper()
	testenv.Eventually(r, "a lag of 0", func() bool {
		lag, err := b.Lag(r.Context(), topic, group)
		return err == nil && lag == 0
	})
}

// numbered makes messages whose keys and texts count up.
func (r *rig) numbered(from, n int) []bus.Message {
	messages := make([]bus.Message, n)
	for i := range messages {
		text := fmt.Sprint(from + i)
		messages[i] = bus.Message{Topic: r.input, Key: text, Data: []byte(text)}
	}
	return messages
}
