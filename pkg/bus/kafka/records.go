package kafka

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"plumbline/pkg/bus/internal/claim"
)

// record is a message as a partition holds it.
type record struct {
	offset     int64
	time       time.Time
	key, value []byte
	// large means that the value is a claim check.
	large bool
}

// fetch reads partitions of one leader. The first that has anything gives at least one batch, however long.
func (c *cluster) fetch(ctx context.Context, topic string, wanted []fetch.RequestPartition, wait time.Duration) ([]fetch.ResponsePartition, error) {
	response, err := call[*fetch.Response](ctx, c, &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1, IsolationLevel: readCommitted,
		MaxWaitTime: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: claim.BatchBytes,
		Topics: []fetch.RequestTopic{{Topic: topic, Partitions: wanted}},
	})
	if err != nil {
		return nil, err
	}
	if len(response.Topics) == 0 { // A client over its quota gets nothing.
		return nil, refusal(response.ErrorCode)
	}
	return response.Topics[0].Partitions, nil
}

func fetchFrom(partition int32, offset int64, bytes int32) fetch.RequestPartition {
	return fetch.RequestPartition{Partition: partition, FetchOffset: offset, PartitionMaxBytes: bytes, CurrentLeaderEpoch: -1, LogStartOffset: -1}
}

// batchAt reads one batch, from the offset on.
func (c *cluster) batchAt(ctx context.Context, topic string, partition int32, offset int64) ([]record, error) {
	fetched, err := c.fetch(ctx, topic, []fetch.RequestPartition{fetchFrom(partition, offset, 1)}, 0)
	if err != nil || len(fetched) == 0 {
		return nil, err
	}
	records, _, err := decode(fetched[0], offset)
	return records, err
}

// decode returns the messages from an offset on, and the offset to fetch next. It leaves out
// transaction markers, the records of aborted transactions, and tombstones.
func decode(fetched fetch.ResponsePartition, from int64) (records []record, next int64, err error) {
	stream, _ := fetched.RecordSet.Records.(*protocol.RecordStream)
	if fetched.ErrorCode != 0 || stream == nil {
		return nil, from, refusal(fetched.ErrorCode)
	}
	// Compaction can leave a batch with nothing at the offset that it was fetched for.
	next = from + 1
	aborted := newAborts(fetched.AbortedTransactions)
	for _, batch := range stream.Records {
		void := aborted.voids(batch)
		for {
			raw, err := batch.ReadRecord()
			if errors.Is(err, io.EOF) {
				break
			}
			if err != nil {
				return nil, from, err
			}
			next = max(next, raw.Offset+1)
			if !void && raw.Offset >= from && raw.Value != nil {
				r, err := copyRecord(raw)
				if err != nil {
					return nil, from, err
				}
				records = append(records, r)
			}
			release(raw.Key)
			release(raw.Value)
		}
	}
	return records, next, nil
}

func copyRecord(raw *protocol.Record) (record, error) {
	key, keyErr := protocol.ReadAll(raw.Key)
	value, valueErr := protocol.ReadAll(raw.Value)
	large := slices.ContainsFunc(raw.Headers, func(h protocol.Header) bool { return h.Key == claim.Header })
	return record{offset: raw.Offset, time: raw.Time, key: key, value: value, large: large}, cmp.Or(keyErr, valueErr)
}

// release returns a buffer to kafka-go's pool.
func release(b protocol.Bytes) {
	if b != nil {
		b.Close()
	}
}

// aborts follows the aborted transactions through the batches of one fetch. The broker lists where
// each began, and its producer's next marker ends it.
type aborts struct {
	ahead []fetch.ResponseTransaction
	open  map[int64]bool // by producer
}

func newAborts(transactions []fetch.ResponseTransaction) aborts {
	slices.SortFunc(transactions, func(a, b fetch.ResponseTransaction) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	return aborts{ahead: transactions, open: map[int64]bool{}}
}

// voids reports whether the batch, which must be the next in order, holds no messages.
func (a *aborts) voids(batch protocol.RecordReader) bool {
	switch batch := batch.(type) {
	case *protocol.ControlBatch:
		a.reach(batch.BaseOffset)
		delete(a.open, batch.ProducerID)
		return true
	case *protocol.RecordBatch:
		a.reach(batch.BaseOffset)
		return batch.Attributes.Transactional() && a.open[batch.ProducerID]
	}
	return false
}

func (a *aborts) reach(offset int64) {
	for ; len(a.ahead) > 0 && a.ahead[0].FirstOffset <= offset; a.ahead = a.ahead[1:] {
		a.open[a.ahead[0].ProducerID] = true
	}
}
