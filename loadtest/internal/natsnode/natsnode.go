// Package natsnode runs a NATS server, as its makers ship it, in a child process of the calling program.
package natsnode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	variable = "LOADTEST_NATS_NODE"
	loopback = "127.0.0.1"
)

// Node is one server with JetStream.
type Node struct {
	Dir string
	// Port is for clients. 0 picks one.
	Port int
	// A member of a cluster has a Name, a ClusterPort, and the cluster ports of all members as Peers.
	Name        string
	ClusterPort int
	Peers       []int
}

// Command is for launch.Start, which gives the server's URL as NATS and its monitoring routes as HTTP.
func (n Node) Command(ctx context.Context) *exec.Cmd {
	self, err := os.Executable()
	if err != nil {
		return &exec.Cmd{Err: err}
	}
	encoded, _ := json.Marshal(n)         // Text and numbers always encode.
	cmd := exec.CommandContext(ctx, self) //nolint:gosec // It is this program.
	cmd.Env = append(os.Environ(), variable+"="+string(encoded))
	return cmd
}

// ServeIfChild must come first in main. In a process that Command started, it does not return.
func ServeIfChild() {
	encoded := os.Getenv(variable)
	if encoded == "" {
		return
	}
	var node Node
	err := json.Unmarshal([]byte(encoded), &node)
	if err == nil {
		err = node.serve()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "nats:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (n Node) serve() error {
	options := &server.Options{
		ServerName: n.Name, Host: loopback, Port: cmp.Or(n.Port, server.RANDOM_PORT), HTTPHost: loopback, HTTPPort: server.RANDOM_PORT, Logtime: true,
		// The default limit follows the free disk, so a start on a fuller one would leave streams out.
		JetStream: true, StoreDir: n.Dir, JetStreamMaxStore: 1 << 40,
	}
	if n.ClusterPort != 0 {
		var routes []string
		for _, port := range n.Peers {
			routes = append(routes, fmt.Sprintf("nats://%s:%d", loopback, port))
		}
		options.Cluster = server.ClusterOpts{Name: "loadtest", Host: loopback, Port: n.ClusterPort}
		options.Routes = server.RoutesFromStr(strings.Join(routes, ","))
	}
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	if !s.ReadyForConnections(time.Minute) {
		return errors.New("the server did not start")
	}
	fmt.Printf("  Bus  %s\n  HTTP http://%s\n", s.ClientURL(), s.MonitorAddr()) // As in the banner of "up".
	s.WaitForShutdown()
	return nil
}
