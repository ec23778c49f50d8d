package store

import (
	"context"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// selection says which outcomes a figure is made of.
type selection struct {
	filter Filter
	// anyKind takes dead letters and skips too, in every role.
	anyKind bool
	// step is the length of the figure's buckets in seconds, or 0.
	step int64
	// tag is one that the figure divides by.
	tag string
}

// gather runs a query on cells, which stand for the selected outcomes.
func gather[Row any](ctx context.Context, s *Store, from selection, query string, scan func(driver.Rows) (Row, error)) ([]Row, error) {
	where := from.filter.where()
	if from.anyKind {
		where = from.filter.ofAnyKind()
	}
	cells := `(SELECT *, toUInt64(1) AS n, grade < 5 AS failed, changed AND recheck_verdict = 'supported' AS repaired,
		time AS first, time AS last, toInt64(floor(toDecimal128(time, 9))) AS at,
		[toUInt8(least(greatest(round(8 * log2(greatest(latency_ms, 0.001))) + 64, 0), 255))] AS latency_bins, [n] AS latency_counts,
		mapKeys(metrics) AS metric_names, mapValues(metrics) AS metric_sums, arrayMap(x -> n, metric_sums) AS metric_counts
		FROM standing WHERE ` + where.String() + ")"
	return collect(ctx, s, strings.Replace(query, "FROM cells", "FROM "+cells, 1), append(where.arguments, clickhouse.Named("tag", from.tag)), scan)
}

// collect runs a query and returns its rows.
func collect[Row any](ctx context.Context, s *Store, query string, arguments []any, scan func(driver.Rows) (Row, error)) (all []Row, err error) {
	err = s.each(ctx, query, arguments, func(rows driver.Rows) error {
		row, err := scan(rows)
		all = append(all, row)
		return err
	})
	return all, err
}
