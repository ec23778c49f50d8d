package cli

import (
	"net/http"

	"plumbline/services/dashboard"
)

// newDashboard is called once the bus is open.
func (s *system) newDashboard() (http.Handler, error) {
	return dashboard.New(dashboard.Settings{Store: s.currentStore, Bus: s.bus, Queues: s.watched().Queues}), nil
}
