package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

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
	known, err := s.sightings(ctx, keys)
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
		best, err := s.bestOutcome(ctx, key, known)
		switch {
		case err != nil:
			return nil, err
		case best == nil:
			why = "it is still being checked"
		case best.Dead:
			why = "it became a dead letter: " + best.Reason
		case pipeline != "" && best.Pipeline != pipeline:
			why = "it was checked by the pipeline " + best.Pipeline
		default:
			return decodeStored(best.ResultJSON, best.EventJSON)
		}
	}
	return nil, fmt.Errorf("%w: %s", ErrNotFound, why)
}

func (s *Store) bestOutcome(ctx context.Context, key uuid.UUID, known map[uuid.UUID]sighting) (best *outcome, err error) {
	const query = "SELECT grade, dead, reason, pipeline, result_json, event_json FROM outcomes PREWHERE " + located
	err = s.each(ctx, query, locate([]uuid.UUID{key}, known), func(rows driver.Rows) error {
		row := new(outcome)
		err := rows.ScanStruct(row)
		if best == nil || row.Grade > best.Grade {
			best = row
		}
		return err
	})
	return best, err
}

func decodeStored(resultJSON, eventJSON string) (*Stored, error) {
	stored := new(Stored)
	err := errors.Join(json.Unmarshal([]byte(resultJSON), &stored.Result), json.Unmarshal([]byte(eventJSON), &stored.Event))
	if err != nil {
		return nil, fmt.Errorf("a stored result cannot be read: %w", err)
	}
	return stored, nil
}

// Filter selects results. A field left zero selects all, except that results are live ones
// unless Pipeline or Role is set.
type Filter struct {
	// Tenant points to the one tenant wanted, which is "" for events that name none.
	Tenant                                    *string
	Pipeline, Revision, App, Model, SessionID string
	Role                                      record.Role
	Verdict                                   record.Verdict
	Risk                                      record.Risk
	// Tags must all be present, with these values.
	Tags map[string]string
	// From is the earliest event time, and To the first that is left out.
	From, To time.Time
	// Limit is the most results to return.
	Limit uint64
}

// where returns the filter as a condition and its parameters.
func (f Filter) where() (string, []any) {
	conditions, arguments := []string{"true"}, []any{}
	add := func(condition, kind string, value any) {
		name := fmt.Sprint("p", len(arguments))
		conditions = append(conditions, fmt.Sprintf(condition, "{"+name+":"+kind+"}"))
		arguments = append(arguments, clickhouse.Named(name, value))
	}
	if f.Pipeline == "" && f.Role == "" {
		f.Role = record.RoleLive
	}
	equal := map[string]string{
		"pipeline": f.Pipeline, "revision": f.Revision, "app": f.App, "model": f.Model, "session_id": f.SessionID,
		"role": string(f.Role), "verdict": string(f.Verdict), "risk": string(f.Risk),
	}
	maps.DeleteFunc(equal, func(_, value string) bool { return value == "" })
	if f.Tenant != nil {
		equal["tenant"] = *f.Tenant
	}
	for column, value := range equal {
		add(column+" = %s", "String", value)
	}
	for name, value := range f.Tags {
		add("mapContains(tags, %s)", "String", name)
		add(fmt.Sprintf("tags[{p%d:String}] = %%s", len(arguments)-1), "String", value)
	}
	if !f.From.IsZero() {
		add("time >= fromUnixTimestamp64Nano(%s)", "Int64", clamp(f.From).UnixNano())
	}
	if !f.To.IsZero() && !f.To.After(latest) {
		add("time < fromUnixTimestamp64Nano(%s)", "Int64", clamp(f.To).UnixNano())
	}
	return strings.Join(conditions, " AND "), arguments
}

// Export calls visit on each result that the filter selects, in no set order, and stops at its
// first error. Memory does not grow with the number of results.
func (s *Store) Export(ctx context.Context, filter Filter, visit func(*Stored) error) error {
	where, arguments := filter.where()
	query := "SELECT result_json, event_json FROM all_results WHERE " + where
	if filter.Limit > 0 {
		query += fmt.Sprint(" LIMIT ", filter.Limit)
	}
	// Sorting, or more threads, would hold a block of every part in memory.
	query += " SETTINGS max_threads = 1, max_block_size = 512"
	return s.each(ctx, query, arguments, func(rows driver.Rows) error {
		var resultJSON, eventJSON string
		if err := rows.Scan(&resultJSON, &eventJSON); err != nil {
			return err
		}
		stored, err := decodeStored(resultJSON, eventJSON)
		if err != nil {
			return err
		}
		return visit(stored)
	})
}
