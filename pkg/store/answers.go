package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"plumbline/pkg/record"
)

// Answer is a result as a list shows it.
type Answer struct {
	Tenant, ID           string
	Time                 time.Time
	App, Model, Pipeline string
	Verdict              record.Verdict
	Score                *float64
	Risk                 record.Risk
	Corrected            bool
	LatencyMS            float64
	// Question, Response and Span, which is the first false span's text, end in "…" after 240 code points.
	Question, Response, Span string

	key uuid.UUID
}

// AnswerPage is one page of a list.
type AnswerPage struct {
	Answers []Answer
	// Next is the cursor of the following page, safe in a URL. It is empty on the last one.
	Next string
	// SearchedTo is set if a text search stopped before the page was full. It has covered the event times
	// from this one on, and Next goes on with the earlier ones.
	SearchedTo time.Time
}

// ErrCursor means that a cursor is not the Next of any page.
var ErrCursor = errors.New("the cursor is not one that a page of answers gave")

// Answers returns one page of the results that the filter selects, the latest event time first. The cursor is
// empty for the first. The filter's Limit is the size of the page: 50 if it is zero, and at most 1000.
func (s *Store) Answers(ctx context.Context, filter Filter, cursor string) (page AnswerPage, err error) {
	size, where := int(min(cmp.Or(filter.Limit, 50), 1000)), filter.where()
	if cursor != "" {
		var nanoseconds int64
		var key string
		if _, err := fmt.Sscanf(cursor, "%d.%s", &nanoseconds, &key); err != nil || uuid.Validate(key) != nil {
			return page, ErrCursor
		}
		where.add("(time, key) < (fromUnixTimestamp64Nano(%s), %s)", where.value("Int64", nanoseconds), where.value("UUID", key))
	}
	short := func(text string) string {
		return fmt.Sprintf("if(lengthUTF8(%[1]s) > 240, leftUTF8(%[1]s, 240) || '…', %[1]s)", text)
	}
	query := fmt.Sprintf(`SELECT key, tenant, id, time, app, model, pipeline, verdict, score, risk, changed, latency_ms, %s, %s, %s
		FROM standing WHERE %s ORDER BY time DESC, key DESC LIMIT %d`, short("question"), short("response"), short("spans.text[1]"), where, size+1)
	page.Answers, err = collect(ctx, s, query, where.arguments, func(rows driver.Rows) (a Answer, err error) {
		err = rows.Scan(&a.key, &a.Tenant, &a.ID, &a.Time, &a.App, &a.Model, &a.Pipeline, (*string)(&a.Verdict), &a.Score,
			(*string)(&a.Risk), &a.Corrected, &a.LatencyMS, &a.Question, &a.Response, &a.Span)
		return a, err
	})
	if len(page.Answers) > size {
		page.Answers = page.Answers[:size]
		page.Next = fmt.Sprintf("%d.%s", page.Answers[size-1].Time.UnixNano(), page.Answers[size-1].key)
	}
	return page, err
}

// Outcome is how an event stands with one pipeline in one role.
type Outcome struct {
	Role     record.Role
	Pipeline string
	// Stored is nil if there is no result, and Why then says so in a clause such as "it is still being checked".
	Stored *Stored
	Why    string
}

// ResultsOf returns an event's outcomes: always the live one first, then those of the shadows and the replays
// that have one, by name. If the store has never met the event, the error matches ErrNotFound.
func (s *Store) ResultsOf(ctx context.Context, tenant, id string) ([]Outcome, error) {
	live, err := s.Result(ctx, tenant, id, "")
	outcomes := []Outcome{{Role: record.RoleLive, Stored: live}}
	if err == nil {
		outcomes[0].Pipeline = live.Pipeline
	} else if outcomes[0].Why = err.Error()[min(len(err.Error()), len("no result: ")):]; !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	where := Filter{Tenant: &tenant, ID: id}.ofAnyKind()
	others, err := collect(ctx, s, "SELECT role, pipeline, kind, reason, result_json, event_json FROM standing WHERE role != 'live' AND "+
		where.String()+" ORDER BY role DESC, pipeline", where.arguments, func(rows driver.Rows) (o Outcome, err error) {
		var row outcome
		if err = rows.Scan((*string)(&o.Role), &o.Pipeline, &row.kind, &row.Reason, &row.resultJSON, &row.eventJSON); err != nil {
			return o, err
		}
		switch row.kind {
		case kindResult:
			o.Stored, err = decodeStored(row.resultJSON, row.eventJSON)
		case kindDead:
			o.Why = "it became a dead letter: " + row.Reason
		default:
			o.Why = "it was left unchecked: " + row.Reason
		}
		return o, err
	})
	if err == nil && len(others) == 0 && outcomes[0].Why == "no event with this id is known" {
		err = fmt.Errorf("%w: %s", ErrNotFound, outcomes[0].Why)
	}
	return append(outcomes, others...), err
}
