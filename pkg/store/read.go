package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"plumbline/internal/plainjson"
	"plumbline/pkg/record"
)

// ErrNotFound means that the store has no result for an id. The error's text says why.
var ErrNotFound = errors.New("no result")

// Stored is a result with its event. In JSON, the result's fields are at the top level.
type Stored struct {
	record.Result
	Event record.Event `json:"event"`
}

// Result returns an event's live result. If pipeline is not empty, it returns the result that this
// pipeline gave: as the live one, else as a shadow, else in a replay.
func (s *Store) Result(ctx context.Context, tenant, id, pipeline string) (*Stored, error) {
	keys := []uuid.UUID{identityKey(tenant, id, record.RoleLive, "")}
	if pipeline != "" {
		keys = append(keys, identityKey(tenant, id, record.RoleShadow, pipeline), identityKey(tenant, id, record.RoleReplay, pipeline))
	}
	known, err := s.sightings(ctx, keys, 0)
	if err != nil {
		return nil, err
	}
	why := "no event with this id is known"
	for _, key := range keys {
		seen, ok := known[key]
		if !ok {
			continue
		}
		if seen.expired {
			why = "it is past the retention"
			continue
		}
		best, err := s.bestOutcome(ctx, key, seen.attempts)
		switch {
		case err != nil:
			return nil, err
		case best == nil:
			why = "it is still being checked"
		case best.kind == kindDead:
			why = "it became a dead letter: " + best.Reason
		case best.kind != kindResult:
			why = "it was left unchecked: " + best.Reason
		case pipeline != "" && best.Pipeline != pipeline:
			why = "it was checked by the pipeline " + best.Pipeline
		default:
			return decodeStored(best.resultJSON, best.eventJSON)
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNotFound, why)
}

// bestOutcome returns the row that the view standing has, at a fraction of that view's cost.
func (s *Store) bestOutcome(ctx context.Context, key uuid.UUID, attempts []uint64) (best *outcome, err error) {
	if len(attempts) == 0 {
		return nil, nil
	}
	query := "SELECT kind, reason, pipeline, result_json, event_json FROM outcomes PREWHERE " + located +
		" ORDER BY grade DESC, " + s.layout.Landing() + ", serial LIMIT 1"
	err = s.each(ctx, query, locate(attempts, []uuid.UUID{key}), func(rows driver.Rows) error {
		best = new(outcome)
		return rows.Scan(&best.kind, &best.Reason, &best.Pipeline, &best.resultJSON, &best.eventJSON)
	})
	return best, err
}

func decodeStored(resultJSON, eventJSON []byte) (*Stored, error) {
	stored := new(Stored)
	if err := errors.Join(plainjson.Unmarshal(resultJSON, &stored.Result), plainjson.Unmarshal(eventJSON, &stored.Event)); err != nil {
		return nil, fmt.Errorf("a stored result cannot be read: %w", err)
	}
	return stored, nil
}

const storedColumns = "result_json, event_json"

func scanStored(rows driver.Rows) (*Stored, error) {
	var resultJSON, eventJSON []byte
	if err := rows.Scan(&resultJSON, &eventJSON); err != nil {
		return nil, err
	}
	return decodeStored(resultJSON, eventJSON)
}

// Results calls visit on each result that the filter selects, the last stored first, and stops at its first
// error. Visit may take its time, and may write to the store. Memory does not grow with the number of results.
func (s *Store) Results(ctx context.Context, filter Filter, visit func(*Stored) error) error {
	return walk[*Stored]{where: filter.where(), limit: filter.Limit, columns: storedColumns, scan: scanStored}.run(ctx, s, visit)
}

// Export is a quicker Results, in no set order. It is one query, which stays open while visit runs.
func (s *Store) Export(ctx context.Context, filter Filter, visit func(*Stored) error) error {
	where := filter.where()
	query := "SELECT " + storedColumns + " FROM standing WHERE " + where.String()
	if filter.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", filter.Limit)
	}
	// Sorting, or more threads, would hold a block of every part in memory.
	query += " SETTINGS max_threads = 1, max_block_size = 512"
	return s.each(ctx, query, where.arguments, func(rows driver.Rows) error {
		stored, err := scanStored(rows)
		if err != nil {
			return err
		}
		return visit(stored)
	})
}
