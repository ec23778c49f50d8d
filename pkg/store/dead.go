package store

import (
	"context"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"plumbline/pkg/record"
)

// DeadFilter selects dead letters. A field left zero selects all, in every role.
type DeadFilter struct {
	// Tenant points to the one tenant wanted, which is "" for events that name none.
	Tenant              *string
	ID, Stage, Pipeline string
	Role                record.Role
	// From is the earliest time of a letter, and To the first that is left out.
	From, To time.Time
	// Limit is the most letters to return.
	Limit uint64
	// OmitPayload leaves each letter's Payload empty, which makes a list much cheaper.
	OmitPayload bool
}

// DeadLetters calls visit on each dead letter that the filter selects and no result has superseded,
// in the order in which they were stored, and stops at its first error. Visit may take its time,
// and may write to the store. Memory does not grow with the number of letters.
func (s *Store) DeadLetters(ctx context.Context, filter DeadFilter, visit func(record.DeadLetter) error) error {
	where, arguments := Filter{Tenant: filter.Tenant, From: filter.From, To: filter.To, Role: filter.Role, Pipeline: filter.Pipeline}.where()
	return s.each(ctx, "SELECT id, tenant, time, role, pipeline, topic, stage, reason, payload FROM dead_letters WHERE "+where+" ORDER BY stored", arguments, func(rows driver.Rows) error {
		var l record.DeadLetter
		var role, payload string
		if err := rows.Scan(&l.ID, &l.Tenant, &l.Time, &role, &l.Pipeline, &l.Topic, &l.Stage, &l.Reason, &payload); err != nil {
			return err
		}
		if l.Role = record.Role(role); !filter.OmitPayload {
			l.Payload = []byte(payload)
		}
		if filter.ID != "" && l.ID != filter.ID || filter.Stage != "" && l.Stage != filter.Stage {
			return nil
		}
		return visit(l)
	})
}

// DeadLetter returns a live event's dead letter. If it has none, the error matches ErrNotFound.
func (s *Store) DeadLetter(ctx context.Context, tenant, id string) (letter record.DeadLetter, err error) {
	err = s.DeadLetters(ctx, DeadFilter{Tenant: &tenant, ID: id}, func(l record.DeadLetter) error { letter = l; return nil })
	if err == nil && letter.ID == "" {
		err = fmt.Errorf("%w: no dead letter has this id", ErrNotFound)
	}
	return letter, err
}
