package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"plumbline/pkg/store/embedded/internal/chdb"
)

// engine answers the part of ClickHouse's HTTP interface that clickhouse-go uses. Each request
// gets a session of its own, as on a server.
type engine struct {
	lib       *chdb.Library
	arguments []string

	mu sync.RWMutex // Requests hold it for reading.
	// anchor keeps chDB running between requests. It is nil once stopped.
	anchor *chdb.Conn
}

func startEngine(lib *chdb.Library, arguments ...string) (*engine, error) {
	anchor, err := lib.Connect(arguments...)
	if err != nil {
		return nil, err
	}
	return &engine{lib: lib, arguments: arguments, anchor: anchor}, nil
}

func (e *engine) stop() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.anchor.Close()
	e.anchor = nil
}

func (e *engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := newReply(w, r)
	if err := e.withSession(func(conn *chdb.Conn) error { return e.serve(conn, out, r) }); err != nil {
		out.fail(err)
	}
}

func (e *engine) withSession(use func(*chdb.Conn) error) error {
	e.mu.RLock()
	defer e.mu.RUnlock()
	if e.anchor == nil {
		return errors.New("the store is closed")
	}
	conn, err := e.lib.Connect(e.arguments...)
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(conn)
}

// maxStatement is far above ClickHouse's own limit on a query, to leave room for the rows of an INSERT.
const maxStatement = 64 << 20

func (e *engine) serve(conn *chdb.Conn, out *reply, r *http.Request) error {
	options := r.URL.Query()
	options.Set("log_comment", out.tag)
	parameters, err := applyOptions(conn, options)
	if err != nil {
		return err
	}
	if insert := insertStatement.FindStringSubmatch(options.Get("query")); insert != nil {
		return conn.Insert(insert[1], insert[2], r.Body)
	}
	sql, err := io.ReadAll(http.MaxBytesReader(out.w, r.Body, maxStatement))
	if err != nil {
		return err
	}
	query := chdb.Query{SQL: options.Get("query") + string(sql), Format: out.format, Parameters: parameters}
	defer e.killWhenGone(r.Context(), out.tag)()
	if streamedFormat.MatchString(query.Format) {
		return conn.Stream(query, out.write)
	}
	return conn.Run(query, out.write)
}

// killWhenGone stops the query with the given log_comment once ctx ends, until finished is called.
func (e *engine) killWhenGone(ctx context.Context, tag string) (finished func()) {
	done, killed := make(chan struct{}), make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(killed)
		conn, err := e.lib.Connect(e.arguments...)
		if err != nil {
			return
		}
		defer conn.Close()
		for { // The query may not have started yet.
			select {
			case <-done:
				return
			case <-time.After(50 * time.Millisecond):
				_ = conn.Exec("KILL QUERY WHERE Settings['log_comment'] = '" + tag + "' ASYNC")
			}
		}
	})
	return func() {
		close(done)
		if !stop() {
			<-killed
		}
	}
}

var (
	insertStatement = regexp.MustCompile(`(?is)^\s*(INSERT\s.*)\sFORMAT\s+(\w+)\s*$`)
	// chDB formats each piece of a stream as a whole reply, which suits only formats with no header or footer.
	streamedFormat = regexp.MustCompile(`(?i)^(Native|RowBinary|TSV|TSVRaw|TabSeparated|TabSeparatedRaw|CSV|JSONEachRow|JSONLines|NDJSON|JSONCompactEachRow)$`)
	sqlEscaper     = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "`", "\\`")
)

// applyOptions gives the session the URL's database and settings, and returns its query parameters.
func applyOptions(conn *chdb.Conn, options url.Values) (map[string]string, error) {
	parameters := map[string]string{}
	var statements, settings []string
	for name := range options {
		value := options.Get(name)
		switch name {
		case "query", "query_id", "default_format", "client_protocol_version":
		case "database":
			statements = append(statements, "USE `"+sqlEscaper.Replace(value)+"`")
		default:
			if parameter, ok := strings.CutPrefix(name, "param_"); ok {
				parameters[parameter] = value
			} else {
				settings = append(settings, fmt.Sprintf("`%s` = '%s'", sqlEscaper.Replace(name), sqlEscaper.Replace(value)))
			}
		}
	}
	if len(settings) > 0 {
		statements = append(statements, "SET "+strings.Join(settings, ", "))
	}
	for _, statement := range statements {
		if err := conn.Exec(statement); err != nil {
			return nil, err
		}
	}
	return parameters, nil
}
