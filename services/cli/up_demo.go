package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"plumbline/internal/pause"
	"plumbline/pkg/record"
	"plumbline/pkg/store"
	"plumbline/services/cli/internal/demo"
	"plumbline/services/worker"
)

const (
	demoInterval    = 200 * time.Millisecond
	summaryInterval = 3 * time.Second
	demoQuery       = "SELECT app, response, corrected FROM results WHERE verdict = 'hallucinated' ORDER BY time DESC LIMIT 3 FORMAT Vertical"
)

// runDemo sends an event whenever the pipeline is idle, up to five a second, so it builds no
// backlog on any machine.
func (s *system) runDemo(ctx context.Context, workers *worker.Worker) error {
	fmt.Fprintf(s.stderr, "\nSending made-up answers, some of them false, with the tag demo=true. In another terminal, try:\n  %s\n\n", s.demoCommand())
	events := demo.New(uint64(time.Now().UnixNano()))
	var shown string
	var shownAt time.Time
	for pause.For(ctx, demoInterval) == nil {
		err := s.feedDemo(ctx, workers, events)
		if err == nil && time.Since(shownAt) >= summaryInterval {
			var stats store.Stats
			if stats, err = s.store.Load().Stats(ctx, nil); err == nil && stats.Finished > 0 && summarize(stats) != shown {
				shown, shownAt = summarize(stats), time.Now()
				fmt.Fprintln(s.stdout, shownAt.Format(time.TimeOnly), shown)
			}
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("the demo is held up", "error", err)
			_ = pause.For(ctx, summaryInterval)
		}
	}
	return nil
}

func (s *system) feedDemo(ctx context.Context, workers *worker.Worker, events *demo.Generator) error {
	if backlog, err := workers.Backlog(ctx); err != nil || backlog > 0 {
		return err
	}
	event := events.Next()
	if event.Tags == nil {
		event.Tags = map[string]string{}
	}
	event.Tags["demo"] = "true"
	message, err := s.bus.Topics().Event(event)
	if err != nil {
		return err
	}
	return s.bus.Publish(ctx, message)
}

func summarize(stats store.Stats) string {
	hallucinated, supported := stats.Verdicts[record.Hallucinated], stats.Verdicts[record.Supported]
	judged := hallucinated + supported
	line := fmt.Sprintf("%d checked: %d supported, %d hallucinated", stats.Finished, supported, hallucinated)
	if judged > 0 {
		line += fmt.Sprintf(" (rate %.0f%%, leaving out %.0f%% with another verdict)",
			100*float64(hallucinated)/float64(judged), 100*float64(stats.Finished-judged)/float64(stats.Finished))
	}
	if failed := stats.Verdicts[record.Error]; failed+stats.DeadLetters > 0 {
		line += fmt.Sprintf("; errors: %d, dead letters: %d", failed, stats.DeadLetters)
	}
	return line
}

// demoCommand is a command line that can be pasted as it is.
func (s *system) demoCommand() string {
	command := os.Args[0] + " sql"
	if strings.Contains(os.Args[0], "go-build") {
		command = "go run . sql"
	}
	switch {
	case s.ClickHouse != "":
		command += " --clickhouse DSN"
	case s.Data != defaultDataDir():
		command += " --data '" + strings.ReplaceAll(s.Data, "'", `'\''`) + "'"
	}
	return printable(command + ` "` + demoQuery + `"`)
}
