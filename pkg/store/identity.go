package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/google/uuid"

	"plumbline/pkg/record"
)

// keysPerQuery keeps a list of keys within ClickHouse's limit of 128 KiB on one parameter.
const keysPerQuery = 2000

// identityKey hashes an identity. A live one leaves out the pipeline, so that an event is not
// counted again after the pipeline has changed. Stored keys depend on these exact bytes.
func identityKey(tenant, id string, role record.Role, pipeline string) uuid.UUID {
	if role == record.RoleLive {
		pipeline = ""
	}
	hash := sha256.New()
	for _, part := range []string{tenant, id, string(role), pipeline} {
		_, _ = fmt.Fprintf(hash, "%d:%s", len(part), part)
	}
	return uuid.UUID(hash.Sum(nil)[:16])
}

// identity is a row of the table identities.
type identity struct {
	Key       uuid.UUID `ch:"key"`
	FirstSeen time.Time `ch:"first_seen"`
	Live      bool      `ch:"live"`
	Tenant    string    `ch:"tenant"`
}

// sighting is what the store remembers of an identity.
type sighting struct {
	firstSeen time.Time
	expired   bool
}

// sightings returns those of the keys that the store has met.
func (s *Store) sightings(ctx context.Context, keys []uuid.UUID) (map[uuid.UUID]sighting, error) {
	const query = "SELECT key, first_seen FROM identities WHERE key IN {keys:Array(UUID)}"
	start, err := s.retentionStart(ctx)
	if err != nil {
		return nil, err
	}
	found := make(map[uuid.UUID]sighting, len(keys))
	for chunk := range slices.Chunk(keys, keysPerQuery) {
		err := s.each(ctx, query, []any{keyList(chunk)}, func(rows driver.Rows) error {
			var key uuid.UUID
			var firstSeen time.Time
			err := rows.Scan(&key, &firstSeen)
			found[key] = sighting{firstSeen: firstSeen, expired: firstSeen.Before(start)}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// located is the condition that finds identities' outcomes by primary key; locate gives its parameters.
const located = "first_seen IN {seen:Array(DateTime('UTC'))} AND key IN {keys:Array(UUID)}"

func locate(keys []uuid.UUID, known map[uuid.UUID]sighting) []any {
	seconds := make([]int64, len(keys))
	for i, key := range keys {
		seconds[i] = known[key].firstSeen.Unix()
	}
	slices.Sort(seconds)
	return []any{keyList(keys), clickhouse.Named("seen", slices.Compact(seconds))}
}

func keyList(keys []uuid.UUID) driver.NamedValue {
	return clickhouse.Named("keys", uuid.UUIDs(keys).Strings())
}
