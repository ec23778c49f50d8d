package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"plumbline/pkg/record"
)

// Counts divides a set of results.
type Counts struct {
	Total uint64
	// Verdicts divides Total. It lacks the verdicts that no result has.
	Verdicts map[record.Verdict]uint64
	// Corrected, HighRisk and Failed count what the Filter fields Corrected, Risk and Failed select.
	Corrected, HighRisk, Failed uint64
	// Repaired counts the corrected results whose recheck was supported.
	Repaired uint64
}

// countColumns are what Counts.scan reads from cells.
const countColumns = `CAST(sumMap([toString(verdict)], [n]), 'Map(String, UInt64)'),
	sumIf(n, changed), sumIf(n, risk = 'high'), sumIf(n, failed), sumIf(n, repaired)`

// scan reads a row that starts with countColumns.
func (c *Counts) scan(rows driver.Rows, rest ...any) error {
	var verdicts map[string]uint64
	err := rows.Scan(append([]any{&verdicts, &c.Corrected, &c.HighRisk, &c.Failed, &c.Repaired}, rest...)...)
	c.Verdicts = make(map[record.Verdict]uint64, len(verdicts))
	for verdict, n := range verdicts {
		c.Verdicts[record.Verdict(verdict)] = n
		c.Total += n
	}
	return err
}

func (c *Counts) add(other Counts) {
	if c.Verdicts == nil {
		c.Verdicts = map[record.Verdict]uint64{}
	}
	for verdict, n := range other.Verdicts {
		c.Verdicts[verdict] += n
	}
	c.Total, c.Corrected, c.HighRisk = c.Total+other.Total, c.Corrected+other.Corrected, c.HighRisk+other.HighRisk
	c.Failed, c.Repaired = c.Failed+other.Failed, c.Repaired+other.Repaired
}

// Latency holds percentiles of latency_ms, each rounded to a power of 2^(1/8), so within 5%.
// They are zero where there are no results.
type Latency struct{ P50, P95, P99 float64 }

// histogram counts results by round(8 * log2(latency_ms)) + 64.
type histogram [256]uint64

func (h *histogram) latency(total uint64) Latency {
	percentile := func(p uint64) float64 {
		var seen uint64
		for bin, n := range h {
			if seen += n; seen > total*p/100 {
				return math.Exp2(float64(bin-64) / 8)
			}
		}
		return 0
	}
	return Latency{percentile(50), percentile(95), percentile(99)}
}

// Bucket is one step of a series, by event time.
type Bucket struct {
	Start time.Time
	Counts
	Latency Latency
}

// RevisionMark is the first result of a revision that the bucket before did not have.
type RevisionMark struct {
	Time               time.Time
	Pipeline, Revision string
}

// Summary describes the results that a filter selects.
type Summary struct {
	Counts
	Latency Latency
	// First and Last are the earliest and the latest event time, or zero if Total is.
	First, Last time.Time
	// Series has the buckets that hold results, in order.
	Series []Bucket
	// Revisions are the changes of revision, in order. The revision of the first result is no change.
	Revisions []RevisionMark
}

// ErrTooBroad means that a filter has Text, and selects too many results without it to count the matches quickly.
var ErrTooBroad = errors.New("too many answers to search")

// Summary adds up the results that the filter selects, whatever its Limit. Buckets start at multiples of
// step, in whole seconds, since 1970 UTC. With a step of 0 there is no series. A long range of time is
// quickest in steps of whole hours. The error can match ErrTooBroad.
func (s *Store) Summary(ctx context.Context, filter Filter, step time.Duration) (Summary, error) {
	seconds := int64(step / time.Second)
	parts, err := gather(ctx, s, selection{filter: filter, step: seconds},
		"SELECT "+countColumns+", "+bucketOf(seconds)+` AS bucket, pipeline, revision, min(first), max(last),
			(sumMap(latency_bins, latency_counts) AS latencies).1, latencies.2
		FROM cells GROUP BY bucket, pipeline, revision ORDER BY bucket, min(first), pipeline, revision`,
		func(rows driver.Rows) (p summaryPart, err error) {
			err = p.scan(rows, &p.bucket, &p.mark.Pipeline, &p.mark.Revision, &p.mark.Time, &p.last, &p.bins, &p.counts)
			return p, err
		})
	if err != nil {
		return Summary{}, err
	}
	summary := summarize(parts)
	if seconds <= 0 {
		summary.Series = nil
	}
	return summary, nil
}

// bucketOf is the start of a cell's bucket, in seconds.
func bucketOf(step int64) string {
	if step <= 0 {
		return "toInt64(0)"
	}
	return fmt.Sprintf("toInt64(at - positiveModulo(at, toInt64(%d)))", step)
}

// summaryPart is one revision's share of a bucket.
type summaryPart struct {
	Counts
	bucket int64
	mark   RevisionMark
	last   time.Time
	bins   []uint8
	counts []uint64
}

// summarize takes parts in the order of their first results.
func summarize(parts []summaryPart) (summary Summary) {
	var all histogram
	var before []summaryPart
	for len(parts) > 0 {
		size := slices.IndexFunc(parts, func(p summaryPart) bool { return p.bucket != parts[0].bucket })
		if size < 0 {
			size = len(parts)
		}
		bucket, own := Bucket{Start: time.Unix(parts[0].bucket, 0).UTC()}, histogram{}
		for _, p := range parts[:size] {
			known := slices.ContainsFunc(before, func(b summaryPart) bool { return b.mark.Revision == p.mark.Revision })
			if summary.Total == 0 {
				summary.First, summary.Last = p.mark.Time, p.last
			} else if !known {
				summary.Revisions = append(summary.Revisions, p.mark)
			}
			summary.Last = slices.MaxFunc([]time.Time{summary.Last, p.last}, time.Time.Compare)
			summary.add(p.Counts)
			bucket.add(p.Counts)
			for i, bin := range p.bins {
				own[bin] += p.counts[i]
				all[bin] += p.counts[i]
			}
		}
		bucket.Latency = own.latency(bucket.Total)
		summary.Series = append(summary.Series, bucket)
		before, parts = parts[:size], parts[size:]
	}
	summary.Latency = all.latency(summary.Total)
	return summary
}

// Dimension is what Slices divides results by.
type Dimension string

// The dimensions.
const (
	ByApp    Dimension = "app"
	ByModel  Dimension = "model"
	ByTenant Dimension = "tenant"
	// ByTags divides by each tag in turn. It leaves out a tag that has had more than 100 values, such as a user's id.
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
	// Metrics has each number in the results' metrics.
	Metrics map[string]Mean
}

// Mean is the average of Count numbers.
type Mean struct {
	Value float64
	Count uint64
}

// Slices divides the results that the filter selects, the largest slice first. The filter's Limit is
// the most slices to return, and 1000 if it is zero. The error can match ErrTooBroad.
func (s *Store) Slices(ctx context.Context, filter Filter, by Dimension) ([]Slice, error) {
	from := selection{filter: filter}
	tag, value, source, narrow := "''", string(by), "cells", ""
	switch {
	case by == ByApp, by == ByModel, by == ByTenant:
	case by == ByTags:
		tag, value, source = "pair.1", "pair.2", "cells ARRAY JOIN CAST(tags, 'Array(Tuple(String, String))') AS pair"
		narrow = "QUALIFY count() OVER (PARTITION BY tag) <= 100"
	case len(by) > len(ByTags) && by[:len(ByTags)] == ByTags:
		from.tag = string(by[len(ByTags):])
		tag, value, source = "{tag:String}", "tags[tag]", "cells WHERE mapContains(tags, tag)"
	default:
		return nil, fmt.Errorf("results cannot be divided by %q", by)
	}
	return gather(ctx, s, from, fmt.Sprintf(`SELECT %s, %s AS tag, toString(%s) AS value,
			CAST(sumMap(metric_names, metric_sums), 'Map(String, Float64)'), CAST(sumMap(metric_names, metric_counts), 'Map(String, UInt64)')
		FROM %s GROUP BY tag, value %s ORDER BY sum(n) DESC, tag, value LIMIT %d`,
		countColumns, tag, value, source, narrow, cmp.Or(filter.Limit, 1000)),
		func(rows driver.Rows) (slice Slice, err error) {
			var sums map[string]float64
			var counts map[string]uint64
			err = slice.scan(rows, &slice.Tag, &slice.Value, &sums, &counts)
			slice.Metrics = make(map[string]Mean, len(counts))
			for name, n := range counts {
				slice.Metrics[name] = Mean{sums[name] / float64(n), n}
			}
			return slice, err
		})
}
