package kafka

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"plumbline/pkg/bus/internal/claim"
)

const (
	// producers is how many requests each broker may have to answer at a time. A lone write goes at
	// once, and those that come while all are busy go together.
	producers = 4
	// requestBytes is where a request stops growing.
	requestBytes = 8 << 20
	// recordBytes and batchBytes are ample for what the format adds to a record and to a batch.
	recordBytes = 64
	batchBytes  = 128
)

// errUnanswered is the outcome of a write until the broker has given another.
var errUnanswered = errors.New("the broker did not answer for this partition")

// place is a partition of a topic.
type place struct {
	topic     string
	partition int32
}

// write is one record on its way to a partition.
type write struct {
	place
	record
	// limit is the topic's limit for a batch.
	limit int
	// err and the record's offset are the outcome.
	err error
}

func (w *write) size() int { return len(w.key) + len(w.value) + recordBytes }

// job is the writes of one caller.
type job struct {
	writes []write
	done   chan struct{}
}

// store sets the outcome of each write, and tries again for a while after a passing failure.
func (b *Bus) store(ctx context.Context, writes []*write) error {
	return patiently(ctx, requestTimeout, func() error {
		j := &job{done: make(chan struct{})}
		for _, w := range writes {
			j.writes = append(j.writes, *w) // The job gets copies, since it can outlast this call.
		}
		if err := b.await(ctx, j); err != nil {
			return err
		}
		var failed []*write
		for i, w := range writes {
			if *w = j.writes[i]; w.err != nil {
				failed = append(failed, w)
			}
		}
		if writes = failed; len(failed) > 0 {
			return failed[0].err
		}
		return nil
	})
}

func (b *Bus) await(ctx context.Context, j *job) error {
	for jobs := b.jobs; ; jobs = nil {
		select {
		case jobs <- j:
		case <-j.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-b.life.Done():
			return b.life.Err()
		}
	}
}

func (b *Bus) produceJobs() {
	for {
		var jobs []*job
		select {
		case <-b.life.Done():
			return
		case j := <-b.jobs:
			jobs = append(jobs, j)
		}
		for more := true; more; {
			select {
			case j := <-b.jobs:
				jobs = append(jobs, j)
			default:
				more = false
			}
		}
		b.produce(jobs)
		for _, j := range jobs {
			close(j.done)
		}
	}
}

// produce sends each leader the writes for its partitions.
func (b *Bus) produce(jobs []*job) {
	queues := map[place][]*write{}
	for _, j := range jobs {
		for i := range j.writes {
			w := &j.writes[i]
			w.err, queues[w.place] = errUnanswered, append(queues[w.place], w)
		}
	}
	led := map[int32]map[place][]*write{}
	leaders := map[string][]int32{}
	for at, queue := range queues {
		if leaders[at.topic] == nil {
			leaders[at.topic], _ = b.leaders(b.life, at.topic) // A partition with no leader is reported below.
		}
		if int(at.partition) >= len(leaders[at.topic]) {
			fail(queue, kafkago.UnknownTopicOrPartition)
			continue
		}
		leader := leaders[at.topic][at.partition]
		if led[leader] == nil {
			led[leader] = map[place][]*write{}
		}
		led[leader][at] = queue
	}
	var sending sync.WaitGroup
	for _, queues := range led {
		sending.Go(func() {
			for len(queues) > 0 {
				b.produceOnce(queues)
			}
		})
	}
	sending.Wait()
}

// produceOnce sends one request, with a batch from the front of each queue that it has room for.
// A failure ends its queue, so that nothing overtakes the failed writes.
func (b *Bus) produceOnce(queues map[place][]*write) {
	request, batches := nextRequest(queues)
	response, err := call[*produce.Response](b.life, b.cluster, request)
	if err != nil {
		for _, queue := range queues {
			fail(queue, err)
		}
		clear(queues)
		return
	}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			for i, w := range batches[place{topic.Topic, partition.Partition}] {
				w.offset, w.err = partition.BaseOffset+int64(i), refusal(partition.ErrorCode)
			}
		}
	}
	for at, batch := range batches {
		queues[at] = queues[at][len(batch):]
		if batch[0].err != nil || len(queues[at]) == 0 {
			fail(queues[at], batch[0].err)
			delete(queues, at)
		}
	}
}

func nextRequest(queues map[place][]*write) (*produce.Request, map[place][]*write) {
	request := &produce.Request{Acks: int16(kafkago.RequireAll), Timeout: int32(requestTimeout.Milliseconds() / 2)}
	batches, total := map[place][]*write{}, 0
	for at, queue := range queues {
		var records []protocol.Record
		size := batchBytes
		for _, w := range queue {
			if size += w.size(); size > w.limit && len(records) > 0 {
				break
			}
			records = append(records, w.encode())
		}
		batches[at] = queue[:len(records)]
		i := slices.IndexFunc(request.Topics, func(t produce.RequestTopic) bool { return t.Topic == at.topic })
		if i < 0 {
			i, request.Topics = len(request.Topics), append(request.Topics, produce.RequestTopic{Topic: at.topic})
		}
		request.Topics[i].Partitions = append(request.Topics[i].Partitions, produce.RequestPartition{
			Partition: at.partition, RecordSet: protocol.RecordSet{Records: protocol.NewRecordReader(records...)},
		})
		if total += size; total > requestBytes {
			break
		}
	}
	return request, batches
}

func (r record) encode() protocol.Record {
	// An empty message must not become a tombstone.
	encoded := protocol.Record{Key: protocol.NewBytes(r.key), Value: cmp.Or(protocol.NewBytes(r.value), protocol.NewBytes([]byte{}))}
	if r.large {
		encoded.Headers = []protocol.Header{{Key: claim.Header, Value: []byte("zstd")}}
	}
	return encoded
}

func fail(writes []*write, err error) {
	for _, w := range writes {
		w.err = err
	}
}
