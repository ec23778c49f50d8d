package store

import (
	"context"
	"encoding/json"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"plumbline/pkg/record"
)

func unreplayed(run string, filter Filter) (string, []any) {
	filter.Role = record.RoleLive
	where, arguments := filter.where()
	return where + " AND (tenant, id) NOT IN (SELECT tenant, id FROM all_results WHERE role = 'replay' AND pipeline = {run:String} AND verdict != 'error')",
		append(arguments, clickhouse.Named("run", run))
}

// Unreplayed calls visit on the event of each live result that the filter selects and that the
// replay named run has not yet checked, or failed on. An event has the time of its live result.
// It stops at visit's first error. Visit may take its time, and may write to the store.
func (s *Store) Unreplayed(ctx context.Context, run string, filter Filter, visit func(record.Event) error) error {
	where, arguments := unreplayed(run, filter)
	return s.each(ctx, "SELECT event_json FROM results WHERE "+where, arguments, func(rows driver.Rows) error {
		var text string
		var event record.Event
		if err := rows.Scan(&text); err != nil {
			return err
		}
		if err := json.Unmarshal([]byte(text), &event); err != nil {
			return err
		}
		return visit(event)
	})
}

// CountUnreplayed returns how many events Unreplayed would visit.
func (s *Store) CountUnreplayed(ctx context.Context, run string, filter Filter) (count uint64, err error) {
	where, arguments := unreplayed(run, filter)
	return count, s.conn.QueryRow(ctx, "SELECT count() FROM results WHERE "+where, arguments...).Scan(&count)
}
