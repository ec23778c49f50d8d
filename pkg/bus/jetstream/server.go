package jetstream

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"golang.org/x/sys/unix"
)

// maxPayload is just under the 32 MiB that JetStream's file store takes for one message, so that
// whatever the server accepts can also be stored.
const maxPayload = 32<<20 - 64<<10

// ServerOptions configures an embedded server.
type ServerOptions struct {
	// Dir holds the streams. Only one server may use it at a time.
	Dir string
	// Listen is the host and port for other processes. Port 0 picks one. If Listen is empty, only
	// this process can connect.
	Listen string
	// Log hears the server's errors. The default is slog.Default.
	Log *slog.Logger
}

// Server is a NATS server with JetStream inside this process.
type Server struct {
	nats *server.Server
	dir  string
}

// StartServer returns once the server has recovered its streams and takes connections.
func StartServer(ctx context.Context, options ServerOptions) (*Server, error) {
	settings, err := options.settings()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the bus's folder: %w", err)
	}
	embedded, err := server.NewServer(settings)
	if err != nil {
		return nil, fmt.Errorf("configure the embedded NATS server: %w", err)
	}
	if options.Log == nil {
		options.Log = slog.Default()
	}
	log := &serverLog{log: options.Log, fatal: make(chan error, 1)}
	embedded.SetLogger(log, false, false)
	embedded.Start()

	s := &Server{nats: embedded, dir: options.Dir}
	for !embedded.ReadyForConnections(50 * time.Millisecond) {
		select {
		case err = <-log.fatal:
		case <-ctx.Done():
			err = ctx.Err()
		default:
			continue
		}
		s.Close()
		return nil, fmt.Errorf("start the embedded NATS server: %w", err)
	}
	return s, nil
}

func (o ServerOptions) settings() (*server.Options, error) {
	if o.Dir == "" {
		return nil, errors.New("the embedded NATS server needs a folder")
	}
	settings := &server.Options{
		ServerName: "plumbline", NoSigs: true, DontListen: o.Listen == "",
		JetStream: true, StoreDir: o.Dir,
		// Each stream has its own limit. The server's default follows the free disk, so it would
		// refuse to recover the same streams on a fuller one.
		JetStreamMaxStore: 1 << 50,
		MaxPayload:        maxPayload,
		MaxPending:        8 * maxPayload,
		// A publisher that awaits no confirmation can outrun the disk, and loses what overflows this queue.
		StreamMaxBufferedMsgs: 1_000_000,
		StreamMaxBufferedSize: 512 << 20,
	}
	if o.Listen == "" {
		return settings, nil
	}
	host, port, err := net.SplitHostPort(o.Listen)
	if err == nil {
		settings.Port, err = strconv.Atoi(port)
	}
	if err != nil {
		return nil, fmt.Errorf("the NATS address %q is not of the form 127.0.0.1:4222", o.Listen)
	}
	settings.Host = host
	if settings.Port == 0 {
		settings.Port = server.RANDOM_PORT
	}
	return settings, nil
}

// URL is where other processes connect. It is empty if the server does not listen.
func (s *Server) URL() string {
	if s.nats.Addr() == nil {
		return ""
	}
	return "nats://" + s.nats.Addr().String()
}

// Open connects from within this process. Unless options say otherwise, a new responses topic
// may fill at most half of the free disk.
func (s *Server) Open(ctx context.Context, options Options) (*Bus, error) {
	if options.InputBytes == 0 {
		var disk unix.Statfs_t
		if err := unix.Statfs(s.dir, &disk); err != nil {
			return nil, fmt.Errorf("measure the free disk: %w", err)
		}
		free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // The types differ by platform.
		options.InputBytes = max(minTopicBytes, min(defaultInputBytes, free/2))
	}
	options.Connect = []nats.Option{nats.InProcessServer(s.nats)}
	b, err := Open(ctx, "", options)
	if err == nil {
		b.embedded = true
	}
	return b, err
}

// Close writes the server's state and stops it.
func (s *Server) Close() {
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
}

// serverLog passes on the server's errors, and keeps the first that stops it.
type serverLog struct {
	log   *slog.Logger
	fatal chan error
}

func (l *serverLog) Fatalf(format string, args ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
		l.Errorf(format, args...)
	}
}

func (l *serverLog) Errorf(format string, args ...any) {
	l.log.Error("nats: " + fmt.Sprintf(format, args...))
}

func (l *serverLog) Warnf(format string, args ...any) {
	l.log.Debug("nats: " + fmt.Sprintf(format, args...))
}

func (*serverLog) Noticef(string, ...any) {}
func (*serverLog) Debugf(string, ...any)  {}
func (*serverLog) Tracef(string, ...any)  {}
