package store

import "time"

// SetClock changes the time that the store gives to what it writes.
func (s *Store) SetClock(now func() time.Time) { s.now = now }

// SimulateReplicas makes the store look things up in the databases that match a pattern, as if
// they were a cluster's replicas.
func (s *Store) SimulateReplicas(pattern string, quorum uint64) {
	s.layout.quorum, s.layout.replica = quorum, "_database"
	s.layout.copies = func(table string) string { return "merge(REGEXP('" + pattern + "'), '^" + table + "$')" }
}

// ClusterStatements returns a migration as it runs on a cluster.
func ClusterStatements(file string) ([]string, error) {
	return replicated("plumbline", "main", 3).statements(file)
}
