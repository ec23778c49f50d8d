package cli

import (
	"context"
	"log/slog"
	"time"

	"plumbline/internal/pause"
)

// rollupEvery is the least pause between two passes over the store's rollups.
const rollupEvery = 15 * time.Second

// runRollups runs beside the sink until ctx ends. It rests four times as long as it has worked, up to
// five minutes, which leaves most of a busy store to the writes.
func (s *system) runRollups(ctx context.Context) error {
	for ctx.Err() == nil {
		begin := time.Now()
		if err := s.store.Load().RollUp(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("could not update the rollups; figures stay right, and get slower until that works", "error", err)
		}
		_ = pause.For(ctx, min(max(rollupEvery, 4*time.Since(begin)), 5*time.Minute))
	}
	return nil
}
