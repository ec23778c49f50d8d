package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Dimension is what Slices divides results by.
type Dimension string

// The dimensions.
const (
	ByApp    Dimension = "app"
	ByModel  Dimension = "model"
	ByTenant Dimension = "tenant"
	// ByTags divides by each tag in turn. It leaves out a tag, such as a user's id, that has more than 100 values
	// among the selected results, or among all those of a rollup that holds some of their times.
	ByTags Dimension = "tag:"
)

// ByTag divides by the values of one tag, however many it has. Results that lack the tag are left out.
func ByTag(name string) Dimension { return ByTags + Dimension(name) }

// Slice is the results that share an app, a model, a tenant or a tag's value.
type Slice struct {
	// Tag is the tag's name, and empty in the other dimensions.
	Tag   string
	Value string
	Counts
}

// division is a Dimension in SQL: the cells to read, and a slice's tag and value in them.
type division struct {
	selection
	cells, tag, value string
}

func (by Dimension) divide(filter Filter) (division, error) {
	from := selection{filter: filter}
	name, isTag := strings.CutPrefix(string(by), string(ByTags))
	switch {
	case by == ByApp, by == ByModel, by == ByTenant:
		return division{from, "cells", "''", string(by)}, nil
	case by == ByTags:
		return division{from, "cells ARRAY JOIN mapKeys(tags) AS tag_name, mapValues(tags) AS tag_value", "tag_name", "tag_value"}, nil
	case isTag:
		from.tag, from.arguments = name, []any{clickhouse.Named("tag", name)}
		return division{from, "cells WHERE mapContains(tags, {tag:String})", "{tag:String}", "tags[{tag:String}]"}, nil
	default:
		return division{}, fmt.Errorf("results cannot be divided by %q", by)
	}
}

// gatherSlices runs a query for the columns, and then the tag and the value, of each slice, in the given order.
func gatherSlices[Row any](ctx context.Context, s *Store, d division, columns, order string, scan func(driver.Rows) (Row, error)) ([]Row, error) {
	narrow := ""
	if d.tag == "tag_name" {
		narrow = fmt.Sprintf("QUALIFY count() OVER (PARTITION BY tag) <= %d AND tag NOT IN wide_tags", s.sizes.tagValues)
	}
	return gather(ctx, s, d.selection, fmt.Sprintf("SELECT %s, %s AS tag, %s AS value FROM %s GROUP BY tag, value %s ORDER BY %s, tag, value LIMIT %d",
		columns, d.tag, d.value, d.cells, narrow, order, cmp.Or(d.filter.Limit, 1000)), scan)
}

// Slices divides the results that the filter selects, the largest slice first. The filter's Limit is
// the most slices to return, and 1000 if it is zero. The error can match ErrTooBroad.
func (s *Store) Slices(ctx context.Context, filter Filter, by Dimension) ([]Slice, error) {
	d, err := by.divide(filter)
	if err != nil {
		return nil, err
	}
	return gatherSlices(ctx, s, d, countColumns, "sum(n) DESC", func(rows driver.Rows) (slice Slice, err error) {
		err = slice.scan(rows, &slice.Tag, &slice.Value)
		return slice, err
	})
}

// Mean is the average of a metric over the Count results of a slice that have it.
type Mean struct {
	Tag, Value string
	Mean       float64
	Count      uint64
}

// Means is Slices for one of the numbers in the results' metrics. It leaves out the slices in which no result has it.
func (s *Store) Means(ctx context.Context, filter Filter, by Dimension, metric string) ([]Mean, error) {
	d, err := by.divide(filter)
	if err != nil {
		return nil, err
	}
	d.arguments = append(d.arguments, clickhouse.Named("metric", metric))
	const columns = "sum(metric_sums[{metric:String}]) / measured, sum(metric_counts[{metric:String}]) AS measured"
	means, err := gatherSlices(ctx, s, d, columns, "measured DESC", func(rows driver.Rows) (m Mean, err error) {
		err = rows.Scan(&m.Mean, &m.Count, &m.Tag, &m.Value)
		return m, err
	})
	return slices.DeleteFunc(means, func(m Mean) bool { return m.Count == 0 }), err
}
