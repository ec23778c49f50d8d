package sink

import (
	"context"
	"errors"

	"plumbline/pkg/bus"
	"plumbline/pkg/record"
	"plumbline/pkg/store"
)

// adder puts one delivery into a batch. An error means that it can never be stored as it is.
type adder func(*store.Batch, bus.Delivery) error

func addReceived(batch *store.Batch, delivery bus.Delivery) error {
	if r, err := delivery.Event(); err == nil {
		batch.AddReceived(r.Event.Tenant, r.Event.ID)
	} else {
		batch.AddReceived(delivery.Identity()) // The worker gives its dead letter the same.
	}
	return nil
}

func addResult(batch *store.Batch, delivery bus.Delivery) error {
	r, err := delivery.Result()
	if err != nil {
		return err
	}
	return batch.AddResult(r)
}

func addDeadLetter(batch *store.Batch, delivery bus.Delivery) error {
	letter, err := delivery.DeadLetter()
	if err == nil {
		batch.AddDeadLetter(letter)
	}
	return err
}

// write stores the deliveries. One that cannot be stored becomes a dead letter, and the others are
// none the worse.
func (s *Sink) write(ctx context.Context, deliveries []bus.Delivery, add adder) error {
	var batch store.Batch
	for _, delivery := range deliveries {
		if err := add(&batch, delivery); err != nil {
			batch.AddDeadLetter(bury(delivery, err))
		}
	}
	err := s.store.Write(ctx, &batch)
	if !errors.Is(err, store.ErrRejected) {
		return err
	}
	if half := len(deliveries) / 2; half > 0 {
		if err := s.write(ctx, deliveries[:half], add); err != nil {
			return err
		}
		return s.write(ctx, deliveries[half:], add)
	}
	var grave store.Batch
	grave.AddDeadLetter(bury(deliveries[0], err))
	return s.store.Write(ctx, &grave)
}

// bury gives a result's dead letter the result's identity, so that its event stops being pending.
func bury(delivery bus.Delivery, cause error) record.DeadLetter {
	letter := delivery.Bury("sink", cause.Error())
	if r, err := delivery.Result(); err == nil {
		letter.ID, letter.Tenant, letter.Pipeline, letter.Role = r.Result.ID, r.Result.Tenant, r.Result.Pipeline, r.Result.Role
	}
	return letter
}
