package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"syscall"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"plumbline/pkg/bus/jetstream"
	"plumbline/pkg/model"
	"plumbline/pkg/native"
	"plumbline/pkg/pipeline"
	"plumbline/pkg/stage"
	"plumbline/pkg/store"
	"plumbline/pkg/store/embedded"
)

// system holds what up opens. A part is nil until it is open; nats and engine stay nil where the
// user has a server of their own.
type system struct {
	config
	stdout, stderr io.Writer

	lock   *flock.Flock
	front  *front
	nats   *jetstream.Server
	bus    *jetstream.Bus
	engine *embedded.Server
	store  *store.Store
	models *model.Library
	runner *pipeline.Runner
}

// open first does all that can fail at once, so that no mistake is reported after a long download.
func (s *system) open(ctx context.Context) error {
	s.models = model.NewLibrary(model.Options{})
	if _, err := pipeline.Load(cmp.Or(s.Pipeline, pipeline.Default), stage.Kinds(s.models)); err != nil {
		return err
	}
	if err := s.lockData(); err != nil {
		return err
	}
	listener, err := listen(ctx, s.Listen, "--listen")
	if err != nil {
		return err
	}
	s.front = newFront(listener)
	if s.Bus == "" {
		probe, err := listen(ctx, s.NATSListen, "--nats-listen")
		if err != nil {
			return err
		}
		_ = probe.Close() // The NATS server opens its own.
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return s.openBus(ctx) })
	group.Go(func() error { return s.openStore(ctx) })
	group.Go(func() (err error) {
		s.runner, err = openPipeline(ctx, s.Pipeline, stage.Kinds(s.models), s.stderr)
		return err
	})
	return group.Wait()
}

// lockData guards the embedded bus, which has no lock of its own.
func (s *system) lockData() error {
	if s.Bus != "" && s.ClickHouse != "" {
		return nil
	}
	lock := flock.New(s.lockPath())
	locked, err := false, os.MkdirAll(s.Data, 0o700)
	if err == nil {
		locked, err = lock.TryLock()
	}
	if err != nil {
		return fmt.Errorf("cannot use the data folder (%w): choose another with --data", err)
	}
	if !locked {
		return fmt.Errorf("the data folder %s %w", s.Data, embedded.ErrLocked)
	}
	s.lock = lock
	return nil
}

var errInUse = errors.New("is in use")

func listen(ctx context.Context, address, flag string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the address %s %w: stop the program that has it, or choose another with %s (port 0 picks a free one)", address, errInUse, flag)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot %w: choose another address with %s", err, flag)
	}
	return listener, nil
}

func (s *system) openBus(ctx context.Context) (err error) {
	options := jetstream.Options{Topics: s.topics()}
	if s.Bus != "" {
		if s.bus, err = jetstream.Open(ctx, s.Bus, options); err != nil {
			return fmt.Errorf("cannot use the server that --bus names: %w", err)
		}
		return nil
	}
	if s.nats, err = jetstream.StartServer(ctx, jetstream.ServerOptions{Dir: s.busDir(), Listen: s.NATSListen}); err != nil {
		return err
	}
	s.bus, err = s.nats.Open(ctx, options)
	return err
}

func (s *system) openStore(ctx context.Context) (err error) {
	options := store.Options{DSN: s.ClickHouse}
	if s.ClickHouse == "" {
		library, err := native.ChDB(ctx, native.Options{Progress: s.stderr})
		if err != nil {
			return err
		}
		if s.engine, err = embedded.Open(ctx, embedded.Options{Data: s.Data, Library: library}); err != nil {
			return err
		}
		options.Dial = s.engine.Dial
	}
	if s.store, err = store.Open(ctx, options); err != nil || s.Retention == "" {
		return err
	}
	retention, err := parseRetention(s.Retention)
	if err != nil {
		return err
	}
	return s.store.SetRetention(ctx, retention)
}

// builtInPipelines are those that /v1/check offers beside the live one. None is opened until it is asked for.
func (s *system) builtInPipelines() []*pipeline.Pipeline {
	var pipelines []*pipeline.Pipeline
	for _, name := range pipeline.BuiltIn() {
		loaded, err := pipeline.Load(name, stage.Kinds(s.models))
		if err != nil {
			slog.Warn("/v1/check cannot offer a built-in pipeline", "pipeline", name, "error", err)
			continue
		}
		pipelines = append(pipelines, loaded)
	}
	return pipelines
}

// close shuts each open part after those that use it.
func (s *system) close() {
	var errs []error
	if s.front != nil {
		s.front.close()
	}
	if s.bus != nil {
		errs = append(errs, s.bus.Close())
	}
	if s.nats != nil {
		s.nats.Close()
	}
	if s.store != nil {
		errs = append(errs, s.store.Close())
	}
	if s.engine != nil {
		errs = append(errs, s.engine.Close())
	}
	if s.runner != nil {
		errs = append(errs, s.runner.Close())
	}
	if s.models != nil {
		errs = append(errs, s.models.Close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	if err := errors.Join(errs...); err != nil {
		slog.Warn("a part did not close cleanly", "error", err)
	}
}
