package store

import (
	"context"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"plumbline/pkg/record"
)

// Stats counts the distinct live events within the retention.
// Received is always Finished + DeadLetters + SampledOut + Shed + Pending.
type Stats struct {
	Received    uint64 `json:"received"`
	Finished    uint64 `json:"finished"`
	Pending     uint64 `json:"pending"`
	DeadLetters uint64 `json:"dead_letters"`
	SampledOut  uint64 `json:"sampled_out"`
	Shed        uint64 `json:"shed"`
	// Verdicts divides Finished, and has every verdict.
	Verdicts map[record.Verdict]uint64 `json:"verdicts"`
}

// Stats counts live traffic. If tenant is not nil, it counts that tenant's alone.
func (s *Store) Stats(ctx context.Context, tenant *string) (Stats, error) {
	stats := Stats{Verdicts: map[record.Verdict]uint64{}}
	for _, verdict := range record.Verdicts() {
		stats.Verdicts[verdict] = 0
	}
	// Both counts must start at the same moment, or an event that expired between them would be in only one.
	start, err := s.retentionStart(ctx)
	if err != nil {
		return Stats{}, err
	}
	where, arguments := "first_seen >= toDateTime({start:UInt32})", []any{clickhouse.Named("start", start.Unix())}
	if tenant != nil {
		where, arguments = where+" AND tenant = {tenant:String}", append(arguments, clickhouse.Named("tenant", *tenant))
	}
	if err := s.countOutcomes(ctx, &stats, where, arguments); err != nil {
		return Stats{}, err
	}
	// Identities are written before their outcomes and counted after them, so they are never fewer.
	if err := s.conn.QueryRow(ctx, "SELECT count() FROM identities WHERE live AND "+where, arguments...).Scan(&stats.Received); err != nil {
		return Stats{}, withoutURL(err)
	}
	stats.Received = max(stats.Received, stats.Finished+stats.DeadLetters) // A person may have deleted rows.
	stats.Pending = stats.Received - stats.Finished - stats.DeadLetters
	return stats, nil
}

func (s *Store) countOutcomes(ctx context.Context, stats *Stats, where string, arguments []any) error {
	query := `SELECT dead, verdict, count() FROM outcomes
		WHERE role = 'live' AND failure NOT IN (SELECT supersedes FROM outcomes WHERE supersedes > 0) AND ` + where + `
		GROUP BY dead, verdict`
	return s.each(ctx, query, arguments, func(rows driver.Rows) error {
		var dead bool
		var verdict string
		var count uint64
		if err := rows.Scan(&dead, &verdict, &count); err != nil {
			return err
		}
		if dead {
			stats.DeadLetters += count
		} else {
			stats.Finished += count
			stats.Verdicts[record.Verdict(verdict)] += count
		}
		return nil
	})
}
