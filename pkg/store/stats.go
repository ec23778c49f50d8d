package store

import (
	"context"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"plumbline/pkg/record"
)

// Stats counts the distinct live events within the retention.
// Received is always Finished + DeadLetters + SampledOut + Shed + Filtered + Pending.
type Stats struct {
	Received    uint64 `json:"received"`
	Finished    uint64 `json:"finished"`
	Pending     uint64 `json:"pending"`
	DeadLetters uint64 `json:"dead_letters"`
	SampledOut  uint64 `json:"sampled_out"`
	Shed        uint64 `json:"shed"`
	Filtered    uint64 `json:"filtered"`
	// Verdicts divides Finished, and has every verdict.
	Verdicts map[record.Verdict]uint64 `json:"verdicts"`
}

// Stats counts live traffic. If tenant is not nil, it counts that tenant's alone.
func (s *Store) Stats(ctx context.Context, tenant *string) (Stats, error) {
	return s.Funnel(ctx, Filter{Tenant: tenant})
}

// Funnel is Stats for the filter's Tenant, App, From and To, and ignores its other fields. As in the view
// funnel, an event counts under the app with which, and the UTC day on which, the store first met it.
// The days that the range of time touches count whole.
func (s *Store) Funnel(ctx context.Context, filter Filter) (Stats, error) {
	stats := Stats{Verdicts: map[record.Verdict]uint64{}}
	for _, verdict := range record.Verdicts() {
		stats.Verdicts[verdict] = 0
	}
	// Both counts must start at the same moment, or an event that expired between them would be in only one.
	start, err := s.retentionStart(ctx)
	if err != nil {
		return Stats{}, err
	}
	c := within(filter.Tenant, time.Time{}, time.Time{})
	c.add("toInt64(first_seen) >= %s", c.value("Int64", max(start.Unix(), filter.From.Truncate(24*time.Hour).Unix())))
	if !filter.To.IsZero() {
		c.add("toInt64(first_seen) < %s", c.value("Int64", filter.To.Add(-1).Truncate(24*time.Hour).Unix()+86400))
	}
	c.equal(map[string]string{"first_app": filter.App})
	where, arguments := c.String(), c.arguments
	ended, err := s.countOutcomes(ctx, &stats, where, arguments)
	if err != nil {
		return Stats{}, err
	}
	// Identities are written before their outcomes and counted after them, so only a replica that lags has fewer.
	if err := s.conn.QueryRow(ctx, "WITH app AS first_app SELECT count() FROM identities FINAL WHERE live AND "+where, arguments...).Scan(&stats.Received); err != nil {
		return Stats{}, withoutURL(err)
	}
	stats.Received = max(stats.Received, ended)
	stats.Pending = stats.Received - ended
	return stats, nil
}

func (s *Store) countOutcomes(ctx context.Context, stats *Stats, where string, arguments []any) (ended uint64, err error) {
	query := `SELECT kind, verdict, count() FROM outcomes
		WHERE role = 'live' AND serial NOT IN (SELECT loser FROM outranked) AND ` + where + `
		GROUP BY kind, verdict SETTINGS enable_shared_storage_snapshot_in_query = 1`
	totals := map[string]*uint64{
		kindResult: &stats.Finished, kindDead: &stats.DeadLetters,
		string(record.SampledOut): &stats.SampledOut, string(record.Shed): &stats.Shed, string(record.Filtered): &stats.Filtered,
	}
	err = s.each(ctx, query, arguments, func(rows driver.Rows) error {
		var kind, verdict string
		var count uint64
		if err := rows.Scan(&kind, &verdict, &count); err != nil {
			return err
		}
		*totals[kind] += count
		ended += count
		if kind == kindResult {
			stats.Verdicts[record.Verdict(verdict)] += count
		}
		return nil
	})
	return ended, err
}
