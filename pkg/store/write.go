package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"plumbline/pkg/record"
)

// ErrRejected means that ClickHouse refused the values of some row. Writing the same batch again
// cannot help, but writing it in parts finds the row.
var ErrRejected = errors.New("the store rejected a row")

// rejections are the ClickHouse errors that blame a row: CANNOT_PARSE_TEXT, CANNOT_CONVERT_TYPE,
// INCORRECT_DATA, TOO_LARGE_ARRAY_SIZE, TOO_LARGE_STRING_SIZE, VALUE_IS_OUT_OF_RANGE_OF_DATA_TYPE
// and VIOLATED_CONSTRAINT.
var rejections = []int32{6, 70, 117, 128, 131, 321, 469}

// Batch is what one Write stores. The zero Batch is empty.
type Batch struct {
	// identities has each key once, in the order added; at gives its place there.
	identities []entry
	at         map[uuid.UUID]int
}

type entry struct {
	key     uuid.UUID
	live    bool
	tenant  string
	outcome *outcome // nil for an event that was only received
}

// AddReceived counts a live event as pending until it has a result or a dead letter.
func (b *Batch) AddReceived(tenant, id string) {
	b.entry(identityKey(tenant, id, record.RoleLive, ""), tenant, true)
}

// AddResult adds a finished record. An error means that it can never be stored, and leaves the
// batch as it was.
func (b *Batch) AddResult(rec *record.Record) error {
	row, err := resultOutcome(rec)
	if err == nil {
		b.add(row)
	}
	return err
}

// AddDeadLetter adds a message that ended with no result. With no role it counts as live.
func (b *Batch) AddDeadLetter(letter record.DeadLetter) { b.add(deadOutcome(letter)) }

func (b *Batch) add(row *outcome) {
	e := b.entry(row.Key, row.Tenant, row.Role == string(record.RoleLive))
	if e.outcome == nil || row.Grade > e.outcome.Grade {
		e.outcome = row
	}
}

func (b *Batch) entry(key uuid.UUID, tenant string, live bool) *entry {
	i, ok := b.at[key]
	if !ok {
		if b.at == nil {
			b.at = map[uuid.UUID]int{}
		}
		i = len(b.identities)
		b.at[key] = i
		b.identities = append(b.identities, entry{key: key, live: live, tenant: tenant})
	}
	return &b.identities[i]
}

// Write stores what is new in the batch. An identity's first outcome stands, except that a verdict
// supersedes an error or a dead letter, and a complete result a failed correction or recheck.
//
// After an error or a crash at any point, writing the same things again, grouped in any way, stores
// each once. Several Stores may write to one database only if no identity goes to two at a time.
func (s *Store) Write(ctx context.Context, batch *Batch) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	keys := make([]uuid.UUID, len(batch.identities))
	for i, e := range batch.identities {
		keys[i] = e.key
	}
	known, err := s.sightings(ctx, keys)
	if err != nil {
		return fmt.Errorf("look up ids: %w", err)
	}
	grades, err := s.storedGrades(ctx, batch, known)
	if err != nil {
		return fmt.Errorf("look up results: %w", err)
	}
	identities, outcomes := s.news(batch, known, grades)
	// Identities go first. One without its outcome is merely pending; an outcome without its
	// identity could not be found, and would be stored again.
	if err := insert(ctx, s.conn, "identities", identities); err != nil {
		return fmt.Errorf("write ids: %w", withoutURL(err))
	}
	if err := insert(ctx, s.conn, "outcomes", outcomes); err != nil {
		return fmt.Errorf("write results: %w", withoutURL(err))
	}
	return nil
}

// storedGrades returns the best stored grade of each identity that the batch has an outcome for.
func (s *Store) storedGrades(ctx context.Context, batch *Batch, known map[uuid.UUID]sighting) (map[uuid.UUID]uint8, error) {
	var keys []uuid.UUID
	for _, e := range batch.identities {
		if _, ok := known[e.key]; ok && e.outcome != nil {
			keys = append(keys, e.key)
		}
	}
	grades := map[uuid.UUID]uint8{}
	for chunk := range slices.Chunk(keys, keysPerQuery) {
		err := s.each(ctx, "SELECT key, grade FROM outcomes WHERE "+located, locate(chunk, known), func(rows driver.Rows) error {
			var key uuid.UUID
			var grade uint8
			err := rows.Scan(&key, &grade)
			grades[key] = max(grades[key], grade)
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return grades, nil
}

// news returns the rows that the store lacks.
func (s *Store) news(batch *Batch, known map[uuid.UUID]sighting, grades map[uuid.UUID]uint8) (identities []*identity, outcomes []*outcome) {
	now := s.now()
	for _, e := range batch.identities {
		seen, ok := known[e.key]
		if !ok {
			seen.firstSeen = now
			identities = append(identities, &identity{Key: e.key, FirstSeen: now, Live: e.live, Tenant: e.tenant})
		}
		grade, stored := grades[e.key]
		if e.outcome == nil || seen.expired || stored && e.outcome.Grade <= grade {
			continue
		}
		row := *e.outcome
		row.FirstSeen, row.Stored, row.Failure = seen.firstSeen, now, failureNumber(e.key, row.Grade)
		if stored {
			row.Supersedes = failureNumber(e.key, grade)
		}
		outcomes = append(outcomes, &row)
	}
	return identities, outcomes
}

// row is a row that can name itself. No name is ever meant to be in its table twice.
type row interface{ name() []byte }

func (i *identity) name() []byte { return i.Key[:] }
func (o *outcome) name() []byte  { return append(o.Key[:], o.Grade) }

func insert[Row row](ctx context.Context, conn driver.Conn, table string, rows []Row) error {
	if len(rows) == 0 {
		return nil
	}
	token := sha256.New()
	for _, r := range rows {
		token.Write(r.name())
	}
	batch, err := conn.PrepareBatch(clickhouse.Context(ctx, clickhouse.WithSettings(clickhouse.Settings{
		"async_insert": 0,
		// An insert whose reply was lost may land after the retry's lookup. ClickHouse then drops the second.
		"insert_deduplication_token": hex.EncodeToString(token.Sum(nil)),
		// Retried events go to the day on which they were first seen, and those may be many.
		"max_partitions_per_insert_block": 0,
	})), "INSERT INTO "+table)
	if err != nil {
		return err
	}
	defer batch.Close()
	for _, r := range rows {
		if err := batch.AppendStruct(r); err != nil {
			return err
		}
	}
	err = batch.Send()
	if hasCode(err, rejections...) {
		return fmt.Errorf("%w: %w", ErrRejected, err)
	}
	return err
}
