package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
)

// ack is a service's word to the broker that it has finished a message.
type ack struct {
	topic, group string
	// attempt is 1 for the message's first delivery.
	attempt int
}

// ackReader knows a broker's protocol. read finds the acknowledgements in what a client sends at
// once, and passed is told of all that reached the broker.
type ackReader interface {
	read(data []byte) []ack
	passed(data []byte)
}

// ackTrap is a toxic that keeps acknowledgements from the broker. A service acknowledges only what
// it has written, so one whose acknowledgement is caught stands between the two.
type ackTrap struct {
	reader ackReader

	mu sync.Mutex
	// sprung is nil while the trap is not set.
	sprung chan struct{}
	bait   ack
	caught bool
}

// catch waits for an acknowledgement of the bait's topic and group, with at least its attempt, and
// then calls kill. From that one on, no acknowledgement of the group arrives on any topic, nor anything that
// follows on its connection.
func (t *ackTrap) catch(ctx context.Context, bait ack, kill func()) error {
	sprung := make(chan struct{})
	t.mu.Lock()
	t.sprung, t.bait, t.caught = sprung, bait, false
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.sprung = nil
	}()
	select {
	case <-sprung:
		kill()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (t *ackTrap) stops(data []byte) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.sprung != nil {
		acks := t.reader.read(data)
		if !t.caught && slices.ContainsFunc(acks, func(a ack) bool {
			return a.topic == t.bait.topic && a.group == t.bait.group && a.attempt >= t.bait.attempt
		}) {
			t.caught = true
			close(t.sprung)
		}
		if t.caught && slices.ContainsFunc(acks, func(a ack) bool { return a.group == t.bait.group }) {
			return true
		}
	}
	t.reader.passed(data)
	return false
}

// NewState gives each connection the note of whether it has been stopped.
func (*ackTrap) NewState() any { return new(bool) }

// Pipe implements toxics.Toxic.
func (t *ackTrap) Pipe(stub *toxics.ToxicStub) {
	for stopped := stub.State.(*bool); ; {
		select {
		case <-stub.Interrupt:
			return
		case chunk := <-stub.Input:
			if chunk == nil {
				stub.Close()
				return
			}
			if *stopped = *stopped || t.stops(chunk.Data); !*stopped {
				stub.Output <- chunk
			}
		}
	}
}

type natsAcks struct{}

// natsAck takes the stream, the consumer and the count of deliveries from the subject. Four more numbers follow those.
var natsAck = regexp.MustCompile(`PUB \$JS\.ACK\.(?:\S+\.)?([^.\s]+~[^.\s]+)\.(\w+)\.(\d+)(?:\.\d+){4}[^\r]*\r\n\+ACK`)

func (natsAcks) read(data []byte) (acks []ack) {
	for _, match := range natsAck.FindAllSubmatch(data, -1) {
		attempt, _ := strconv.Atoi(string(match[3])) // They are digits.
		acks = append(acks, ack{strings.ReplaceAll(string(match[1]), "~", "."), string(match[2]), attempt})
	}
	return acks
}

func (natsAcks) passed([]byte) {}

// kafkaAcks holds the last commit of each place. A commit acknowledges only if it moves the offset:
// the others add a mark, of which there is one for each attempt at the message that the offset names.
type kafkaAcks map[place]offsetcommit.RequestPartition

type place struct {
	topic, group string
	partition    int32
}

func (last kafkaAcks) read(data []byte) (acks []ack) {
	for at, commit := range commits(data) {
		if before, known := last[at]; known && commit.CommittedOffset > before.CommittedOffset {
			acks = append(acks, ack{at.topic, at.group, len(strings.Fields(before.CommittedMetadata))})
		}
	}
	return acks
}

func (last kafkaAcks) passed(data []byte) { maps.Copy(last, commits(data)) }

// commits is empty unless data is one whole request to commit offsets.
func commits(data []byte) kafkaAcks {
	if len(data) < 6 || int(binary.BigEndian.Uint32(data)) != len(data)-4 || protocol.ApiKey(binary.BigEndian.Uint16(data[4:])) != protocol.OffsetCommit {
		return nil
	}
	_, _, _, message, _ := protocol.ReadRequest(bytes.NewReader(data))
	request, ok := message.(*offsetcommit.Request)
	if !ok {
		return nil
	}
	found := kafkaAcks{}
	for _, topic := range request.Topics {
		for _, commit := range topic.Partitions {
			found[place{topic.Name, strings.TrimPrefix(request.GroupID, topic.Name+"."), commit.PartitionIndex}] = commit
		}
	}
	return found
}
