package cli

import (
	"net/http"

	"plumbline/services/dashboard"
	"plumbline/services/internal/compare"
	"plumbline/services/internal/compare/referee"
)

// newDashboard is called once the bus is open.
func (s *system) newDashboard() (http.Handler, error) {
	choice, err := referee.Choose(s.Referee)
	return dashboard.New(dashboard.Settings{Referee: &compare.Ruler{Choice: choice}, Store: s.currentStore, Bus: s.bus, Queues: s.watched().Queues}), err
}
