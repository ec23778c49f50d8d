package store

import "time"

// SetClock changes the time that the store gives to what it writes.
func (s *Store) SetClock(now func() time.Time) { s.now = now }
