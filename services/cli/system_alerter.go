package cli

import (
	"context"
	"errors"
	"slices"

	"plumbline/services/alerter"
	"plumbline/services/internal/monitor"
)

// loadAlerter reads the rules before anything is open, and adds the alerter to s.tasks.
func (s *system) loadAlerter() error {
	if s.Alerts == "" {
		if s.runs == alerterService {
			return errors.New("name a file of rules with --alerts; deploy/config/alerts.yaml is an example")
		}
		return nil
	}
	config, err := alerter.Load(s.Alerts)
	if err != nil {
		return err
	}
	s.tasks = append(s.tasks, func(ctx context.Context) error {
		settings := alerter.Settings{
			Config: config, Store: s.currentStore, Bus: s.bus, Metrics: s.monitor.Registry,
			Queues: slices.DeleteFunc(s.watched().Queues, func(q monitor.Queue) bool { return q.Aside }),
		}
		if s.runs.has(dashboardService) {
			settings.Dashboard = s.front.url()
		}
		return alerter.New(settings).Run(ctx)
	})
	return nil
}
