package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// wire is a toxiproxy between the services and a server.
type wire struct{ *toxiproxy.Proxy }

// newWire serves until ctx ends. What clients send passes the trap, if there is one.
func newWire(ctx context.Context, listen, server string, trap *ackTrap) (*wire, error) {
	w := &wire{toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), server, listen, server)}
	if trap != nil {
		added, err := w.add("ack_trap", "upstream", "{}")
		if err != nil {
			return nil, err
		}
		added.Toxic = trap
	}
	context.AfterFunc(ctx, w.Stop)
	return w, w.Start()
}

func init() {
	toxics.Register("ack_trap", new(ackTrap))
	zerolog.SetGlobalLevel(zerolog.Disabled) // Some toxics ignore the proxy's logger.
}

func (w *wire) add(kind, direction, attributes string) (*toxics.ToxicWrapper, error) {
	return w.Toxics.AddToxicJson(strings.NewReader(fmt.Sprintf(`{"type": %q, "stream": %q, "attributes": %s}`, kind, direction, attributes)))
}

// withToxic calls during while one of toxiproxy's toxics acts on both directions of the wires.
func withToxic(ctx context.Context, wires []*wire, kind, attributes string, during func() error) error {
	for _, w := range wires {
		for _, direction := range []string{"upstream", "downstream"} {
			added, err := w.add(kind, direction, attributes)
			if err != nil {
				return err
			}
			defer func() { _ = w.Toxics.RemoveToxic(ctx, added.Name) }() // It fails only for an unknown name.
		}
	}
	return during()
}

// cut closes every connection.
func (w *wire) cut() error {
	w.Stop()
	return w.Start()
}
