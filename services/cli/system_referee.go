package cli

import (
	"context"

	"plumbline/pkg/bus"
	"plumbline/pkg/judge"
	"plumbline/pkg/llm"
	"plumbline/services/internal/backlog"
	"plumbline/services/internal/compare"
	"plumbline/services/internal/compare/referee"
	"plumbline/services/sink"
	"plumbline/services/worker"
)

// refereeLag is the most live work that may be waiting while the referee of up works.
const refereeLag = 4

// loadReferee checks the setting before anything is open, and adds the referee to s.tasks.
func (s *system) loadReferee() error {
	choice, err := referee.Choose(s.Referee)
	if err != nil {
		return err
	}
	// It reads one pair at a time, so a local judge takes one core.
	if choice.Judge.Judge == judge.NLI || choice.Judge.Judge == judge.HHEM || choice.Judge.Judge == judge.MiniCheck {
		choice.Judge.Threads = 1
	}
	ruler := &compare.Ruler{Choice: choice, Open: judge.NewPool(s.models, llm.NewPool()).Open}
	s.tasks = append(s.tasks, func(ctx context.Context) error {
		if s.runs.has(workerService) {
			topics := s.bus.Topics()
			live := backlog.Limit{Topics: worker.Inputs(s.live, topics), Group: bus.GroupWorker, Lag: refereeLag}
			ruler.Wait = (&backlog.Calm{Bus: s.bus, Limits: []backlog.Limit{live, sink.LowLag(topics)}}).Wait
		}
		ruler.Watch(ctx, s.currentStore)
		return nil
	})
	return nil
}
