package jetstream

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"plumbline/internal/pause"
)

const (
	healthInterval = 2 * time.Second
	// roomToRestart lets the server write its state as it stops, and a block of each stream afterwards.
	roomToRestart = 64 << 20
)

// keepMending restarts the server after a failed write, since NATS refuses all further writes to
// that stream for as long as it runs.
func (s *Server) keepMending(ctx context.Context) {
	for pause.For(ctx, healthInterval) == nil {
		// The error has no code of its own.
		if problem := s.problem(); strings.Contains(problem, "write error") {
			s.log.Warn(fmt.Sprintf("the bus cannot write, and starts again once its disk has %d MB free", roomToRestart>>20), "error", problem)
			s.mend(ctx)
		}
	}
}

// problem is empty while the server is sound.
func (s *Server) problem() string { return s.nats.Load().Healthz(nil).Error }

// mend returns once the server is sound again, or ctx has ended.
func (s *Server) mend(ctx context.Context) {
	for backoff := healthInterval; ctx.Err() == nil; _ = pause.For(ctx, backoff) {
		if free, err := s.freeBytes(); err == nil && free < roomToRestart {
			continue
		}
		shutDown(s.nats.Load())
		err := s.start(ctx)
		if err == nil {
			if problem := s.problem(); problem != "" {
				err = errors.New(problem)
			}
		}
		if err == nil {
			s.log.Info("the bus has started again")
			return
		}
		if ctx.Err() == nil {
			s.log.Warn("could not start the bus again; trying again", "error", err)
		}
		backoff = min(2*backoff, time.Minute)
	}
}

func (s *Server) freeBytes() (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(s.settings.StoreDir, &disk); err != nil {
		return 0, fmt.Errorf("measure the free disk: %w", err)
	}
	return int64(disk.Bavail) * int64(disk.Bsize), nil //nolint:unconvert // The types differ by platform.
}
