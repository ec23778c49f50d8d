// Package testnats runs real NATS servers inside a test, on loopback, with the options that a user's own would have.
package testnats

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"plumbline/internal/testenv"
)

// Server keeps its port and its data through Stop and Resume.
type Server struct {
	*server.Server
	tb      testing.TB
	options *server.Options
}

// Start runs a server on a free port until the test ends.
func Start(tb testing.TB, options *server.Options) *Server {
	tb.Helper()
	options.Host, options.Port, options.NoSigs, options.StoreDir = "127.0.0.1", server.RANDOM_PORT, true, tb.TempDir()
	s := &Server{tb: tb, options: options}
	s.Resume()
	tb.Cleanup(s.Stop)
	options.Port = s.Addr().(*net.TCPAddr).Port
	return s
}

// Cluster starts three servers with JetStream, and returns once they have a leader.
func Cluster(tb testing.TB) []*Server {
	tb.Helper()
	var ports []net.Listener
	var routes []string
	for range 3 {
		port, err := new(net.ListenConfig).Listen(tb.Context(), "tcp", "127.0.0.1:0")
		if err != nil {
			tb.Fatal(err)
		}
		ports, routes = append(ports, port), append(routes, "nats://"+port.Addr().String())
	}
	var servers []*Server
	for i, port := range ports {
		port.Close()
		servers = append(servers, Start(tb, &server.Options{
			JetStream: true, ServerName: fmt.Sprint("node", i), Routes: server.RoutesFromStr(strings.Join(routes, ",")),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: port.Addr().(*net.TCPAddr).Port},
		}))
	}
	testenv.Eventually(tb, "a leader that knows all three", func() bool {
		for _, s := range servers {
			if len(s.JetStreamClusterPeers()) == len(servers) {
				return true
			}
		}
		return false
	})
	return servers
}

// Address is the host and port for clients.
func (s *Server) Address() string { return fmt.Sprint("127.0.0.1:", s.options.Port) }

// URL is Address with the scheme nats.
func (s *Server) URL() string { return "nats://" + s.Address() }

// Stop ends the server.
func (s *Server) Stop() {
	s.Shutdown()
	s.WaitForShutdown()
}

// Resume starts a stopped server again.
func (s *Server) Resume() {
	s.tb.Helper()
	var err error
	if s.Server, err = server.NewServer(s.options.Clone()); err != nil {
		s.tb.Fatal(err)
	}
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		s.tb.Fatal("the NATS server did not start")
	}
}
