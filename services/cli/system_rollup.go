package cli

import "context"

// runRollups runs beside the sink until ctx ends.
func (s *system) runRollups(context.Context) error { return nil }
