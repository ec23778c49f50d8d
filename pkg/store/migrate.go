package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"plumbline/schemas/migrations"
)

// ErrNewer means that a newer version of Plumbline wrote the store.
var ErrNewer = errors.New("the store was written by a newer version of Plumbline")

const createMigrationLog = `CREATE TABLE IF NOT EXISTS migrations (version UInt32, applied DateTime('UTC') DEFAULT now())
	ENGINE = MergeTree ORDER BY version`

// migrate runs the migrations that the store lacks. Each is recorded after its last statement.
func (s *Store) migrate(ctx context.Context) error {
	files, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return err
	}
	var version uint32
	err = s.conn.QueryRow(ctx, "SELECT max(version) FROM migrations").Scan(&version)
	if hasCode(err, codeUnknownTable) {
		err = s.conn.Exec(ctx, createMigrationLog)
	}
	if err != nil {
		return fmt.Errorf("cannot read the store's version: %w", withoutURL(err))
	}
	if int(version) > len(files) {
		return fmt.Errorf("%w (schema %d, and this version knows %d): upgrade, or use another data folder or database",
			ErrNewer, version, len(files))
	}
	for i := int(version); i < len(files); i++ {
		if err := s.apply(ctx, files[i], i+1); err != nil {
			return fmt.Errorf("migration %s: %w", files[i], withoutURL(err))
		}
	}
	return nil
}

func (s *Store) apply(ctx context.Context, file string, version int) error {
	script, err := migrations.Files.ReadFile(file)
	if err != nil {
		return err
	}
	for statement := range strings.SplitSeq(strings.ReplaceAll(string(script), "\r\n", "\n"), ";\n") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := s.conn.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return s.conn.Exec(ctx, "INSERT INTO migrations (version) SELECT ?", version)
}
