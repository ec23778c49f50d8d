// Package store keeps results and dead letters in ClickHouse, each exactly once.
//
// An identity is a tenant, an id and a role, and for a shadow or a replay also its pipeline.
// It ends as one outcome: a result or a dead letter. docs/sql.md describes the views.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// Options says where the store is. Set either DSN or Dial.
type Options struct {
	// DSN names a ClickHouse server, 25.8 or later: clickhouse://user:password@host:9000/database,
	// or the same with http:// or https://.
	DSN string
	// Dial connects to an embedded server.
	Dial func(ctx context.Context) (net.Conn, error)
	// Database is used unless the DSN names one. The default is "plumbline".
	Database string
	// Cluster names a ClickHouse cluster of one shard. A new store then gets replicated tables on
	// each of its servers.
	Cluster string
	// Wait makes Open try again until its context ends while the server is away. A wrong address,
	// password or certificate still fails at once.
	Wait bool
}

// Store is a connection to the store. Its methods may be called from several goroutines.
type Store struct {
	conn driver.Conn
	now  func() time.Time
	// writing makes a write's lookups and inserts one step.
	writing sync.Mutex
	start   atomic.Pointer[cachedStart]
}

// Open connects, creates the database if it is missing, and brings its tables up to date.
// A store written by a newer version is left untouched, and the error matches ErrNewer.
func Open(ctx context.Context, options Options) (*Store, error) {
	settings, err := options.driverOptions()
	if err != nil {
		return nil, err
	}
	conn, err := connect(ctx, settings)
	if hasCode(err, codeUnknownDatabase) {
		if err = createDatabase(ctx, *settings); err == nil {
			conn, err = connect(ctx, settings)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open ClickHouse at %s: %w", settings.Addr[0], withoutURL(err))
	}
	s := &Store{conn: conn, now: time.Now}
	s.start.Store(new(cachedStart))
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Ping reports whether the store answers.
func (s *Store) Ping(ctx context.Context) error { return withoutURL(s.conn.Ping(ctx)) }

// Close ends the connection.
func (s *Store) Close() error { return s.conn.Close() }

var databaseName = regexp.MustCompile(`^[\w-]+$`)

func (o Options) driverOptions() (*clickhouse.Options, error) {
	if (o.DSN == "") == (o.Dial == nil) {
		return nil, errors.New("store.Options needs either DSN or Dial")
	}
	settings, err := clickhouse.ParseDSN(cmp.Or(o.DSN, "http://embedded"))
	if err != nil {
		return nil, fmt.Errorf("the ClickHouse address must look like clickhouse://user:password@host:9000/database: %w", withoutURL(err))
	}
	if o.Dial != nil {
		settings.DialContext = func(ctx context.Context, _ string) (net.Conn, error) { return o.Dial(ctx) }
		settings.TransportFunc = func(transport *http.Transport) (http.RoundTripper, error) {
			transport.Proxy = nil
			return transport, nil
		}
	}
	settings.Auth.Database = cmp.Or(settings.Auth.Database, o.Database, "plumbline")
	if !databaseName.MatchString(settings.Auth.Database) {
		return nil, fmt.Errorf("the database name %q may hold only letters, digits, _ and -", settings.Auth.Database)
	}
	settings.MaxOpenConns = cmp.Or(settings.MaxOpenConns, 32)
	return settings, nil
}

func connect(ctx context.Context, settings *clickhouse.Options) (driver.Conn, error) {
	conn, err := clickhouse.Open(settings)
	if err != nil {
		return nil, err
	}
	if err := conn.Ping(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func createDatabase(ctx context.Context, settings clickhouse.Options) error {
	name := settings.Auth.Database
	settings.Auth.Database = ""
	conn, err := connect(ctx, &settings)
	if err != nil {
		return err
	}
	return errors.Join(conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS `"+name+"`"), conn.Close())
}

// ClickHouse's numbers for the errors that the store acts on.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
)

func hasCode(err error, codes ...int32) bool {
	exception, ok := errors.AsType[*clickhouse.Exception](err)
	return ok && slices.Contains(codes, exception.Code)
}

// withoutURL drops the request's URL from an error: it can hold a password and users' text.
func withoutURL(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	}
	return err
}

// each runs a query and calls visit on each row, stopping at its first error.
func (s *Store) each(ctx context.Context, sql string, arguments []any, visit func(driver.Rows) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	rows, err := s.conn.Query(ctx, sql, arguments...)
	if err != nil {
		return withoutURL(err)
	}
	for rows.Next() {
		if err := visit(rows); err != nil {
			cancel() // Close would otherwise read the rest.
			_ = rows.Close()
			return err
		}
	}
	return cmp.Or(rows.Err(), rows.Close())
}
