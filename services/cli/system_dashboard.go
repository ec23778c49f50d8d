package cli

import "net/http"

// newDashboard is called once the bus is open.
func (s *system) newDashboard() (http.Handler, error) { return nil, nil }
