package kafka

import (
	"context"
	"errors"
	"fmt"

	kafkago "github.com/segmentio/kafka-go"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/claim"
	"plumbline/pkg/bus/internal/naming"
)

const (
	partBytes = 1_000_000
	// partPlace is a part's partition and offset.
	partPlace = "%d:%d"
)

// partsTopic holds the parts of all large messages. It has no groups: parts are read by their
// offsets, and expire a little later than the checks that name them.
func (b *Bus) partsTopic() string { return naming.Prefix(b.options.Topics) + ".parts" }

func (b *Bus) deposit(ctx context.Context, message bus.Message) ([]byte, error) {
	route, err := b.route(ctx, b.partsTopic())
	if err != nil {
		return nil, b.explainRefusal(b.partsTopic(), err)
	}
	// Each part is a batch of its own, since a batch is the least that can be fetched.
	route.limit = min(route.limit, partBytes)
	return claim.Deposit(message, max(route.limit-batchBytes-recordBytes, 1), func(parts [][]byte) ([]string, error) {
		writes := make([]*write, len(parts))
		for i, part := range parts {
			writes[i] = route.write("", part)
		}
		if err := b.store(ctx, writes); err != nil {
			return nil, b.explainRefusal(route.topic, err)
		}
		places := make([]string, len(writes))
		for i, w := range writes {
			places[i] = fmt.Sprintf(partPlace, w.partition, w.offset)
		}
		return places, nil
	})
}

func (b *Bus) loadPart(ctx context.Context, place string) ([]byte, error) {
	leaders, err := b.leaders(ctx, b.partsTopic())
	if err != nil {
		return nil, err
	}
	var partition uint16
	var offset int64
	if _, err := fmt.Sscanf(place, partPlace, &partition, &offset); err != nil || int(partition) >= len(leaders) {
		return nil, claim.ErrGone
	}
	var records []record
	// A new leader can take a moment to show what the old one had confirmed.
	err = patiently(ctx, metadataAge, func() (err error) {
		if records, err = b.batchAt(ctx, b.partsTopic(), int32(partition), offset); err == nil && len(records) == 0 {
			return errNoRecord
		}
		return err
	})
	switch {
	case errors.Is(err, kafkago.OffsetOutOfRange), errors.Is(err, errNoRecord):
		return nil, claim.ErrGone
	case err != nil:
		return nil, err
	}
	return records[0].value, nil
}

var errNoRecord = fmt.Errorf("no record is at that offset: %w", kafkago.OffsetNotAvailable)
