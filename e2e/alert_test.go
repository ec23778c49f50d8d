package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/launch"
	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testhook"
)

// hookPath is the secret part of a receiver's URL.
const hookPath = "/made-up-path"

func alertsFile(t *testing.T, hook *testhook.Hook, rules string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{
		"url": hook.URL + hookPath, "secret": testhook.Secret,
		"alerts.yaml": "interval: 500ms\nreceivers: [{name: hook, type: webhook, url: {file: url}, secret: {file: secret}}]\nrules: [" + rules + "]",
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	return filepath.Join(dir, "alerts.yaml")
}

func wrongAnswers(app string, n int) (lines string) {
	for i := range n {
		lines += fmt.Sprintf(`{"id": "%s/%d", "tenant": "a&b", "app": %[1]q, "contexts": ["Returns take 30 days."], "response": "Returns take 45 days."}`+"\n", app, i)
	}
	return lines
}

func TestUpAlertsAndLinksToItsDashboard(t *testing.T) {
	t.Parallel()
	hook := testhook.Start(t, nil)
	file := alertsFile(t, hook, "{name: risky, type: high_risk, min_score: 0.5}, {name: rate, type: rate, by: app, above: 50%, min_count: 1}, "+
		"{name: dead, type: dead_letters}, {name: behind, type: lag, above: 1h}")
	for command, want := range map[string]string{"check": "rate (rate, warning) goes to hook", "test": "hook took the notice"} {
		if output, status := run(t, launch.Command(t.Context(), binary(t), "alerts", command, file)); status != 0 || !strings.Contains(output, want) {
			t.Errorf("alerts %s exited %d: %s", command, status, output)
		}
	}
	s := up(t, t.TempDir(), "--pipeline", "fast", "--alerts", file)
	s.awaitMetric(`plumbline_alerter_checked_timestamp_seconds\{rule="behind"\} .+`)
	send(t, s.HTTP, wrongAnswers("shop", 1))
	for _, notice := range hook.Await(3)[1:] {
		link, err := url.Parse(notice.Link)
		must(t, err)
		if page := s.get(link.RequestURI()); !strings.HasPrefix(notice.Link, s.HTTP+"/") || !strings.Contains(page, "shop") {
			t.Errorf("%+v leads to:\n%.2000s", notice, page)
		}
	}
	s.get("/pipeline")
	s.interrupt(os.Interrupt)
}

func TestTwoAlertersRepeatNothingThroughAKill(t *testing.T) {
	t.Parallel()
	// The third notice gets no reply, so its sender dies between sending and recording.
	hook := testhook.Start(t, func(attempt int, _ http.ResponseWriter, r *http.Request) {
		if attempt == 2 {
			<-r.Context().Done()
		}
	})
	file := alertsFile(t, hook, "{name: rate, type: rate, by: app, above: 50%, min_count: 3}")
	servers := []string{"--bus", startNATS(t, t.TempDir(), "127.0.0.1:0").URL(), "--pipeline", "fast",
		"--clickhouse", storeDSN(serveStore(t, "127.0.0.1:0").HTTP, storePassword)}
	all := up(t, t.TempDir(), servers...)
	alerter := func() system { return start(t, serveCommand(t, "alerter", append(servers, "--alerts", file)...)) }
	acts := func(s system) bool { return strings.Contains(s.get("/metrics"), "\nplumbline_alerter_acting 1\n") }
	a, b := alerter(), alerter()

	send(t, all.HTTP, wrongAnswers("one", 3)+wrongAnswers("two", 3))
	hook.Await(2)
	send(t, all.HTTP, wrongAnswers("three", 3))
	hook.Await(3)
	if acts(b) {
		a, b = b, a
	}
	a.Stop(os.Kill)
	hook.Await(4)

	c := alerter()
	c.answers("/readyz", http.StatusOK)
	b.awaitMetric(`plumbline_alerter_queued\{receiver="hook"\} 0`)
	b.interrupt(os.Interrupt)
	testenv.Eventually(t, "the third replica to act", func() bool { return acts(c) })
	send(t, all.HTTP, wrongAnswers("four", 3))
	notices := hook.Await(5)
	c.awaitMetric(`plumbline_alerter_firing\{rule="rate"\} 4`)
	c.interrupt(os.Interrupt)

	ids := map[string]string{}
	for _, n := range hook.Notices() {
		ids[n.ID] = n.Labels["app"]
	}
	if len(hook.Notices()) != 5 || len(ids) != 4 || notices[2].ID != notices[3].ID || notices[4].Labels["app"] != "four" {
		t.Errorf("got %+v", hook.Notices())
	}
	if logs := a.Output() + b.Output() + c.Output(); strings.Contains(logs, hookPath) || strings.Contains(logs, testhook.Secret) {
		t.Errorf("a secret is in the log:\n%s", logs)
	}
}
