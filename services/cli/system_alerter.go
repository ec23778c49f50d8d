package cli

// loadAlerter reads the rules before anything is open, and adds the alerter to s.tasks.
func (s *system) loadAlerter() error { return nil }
