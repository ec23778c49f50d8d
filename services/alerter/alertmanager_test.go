package alerter

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"plumbline/internal/testenv"
)

// alertmanager is the real one, behind an address that outlasts its restarts.
type alertmanager struct {
	t *testing.T
	// URL takes alerts, and paged is what Alertmanager has sent on to its own receiver.
	URL     string
	paged   testenv.Buffer
	current atomic.Pointer[url.URL]
	kill    func()
}

func startAlertmanager(t *testing.T) *alertmanager {
	t.Helper()
	m := &alertmanager{t: t, kill: func() {}}
	front := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(m.current.Load()) }})
	t.Cleanup(front.Close)
	m.URL = front.URL
	m.restart()
	return m
}

func (m *alertmanager) restart() {
	t, tools := m.t, os.Getenv("PLUMBLINE_TEST_DEPLOY")
	t.Helper()
	if tools == "" {
		testenv.Unavailable(t, "needs Alertmanager: export PLUMBLINE_TEST_DEPLOY=$(.ci/install-deploy-tools)")
	}
	m.kill()
	pager := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&m.paged, r.Body) }))
	t.Cleanup(pager.Close)
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "config.yml"), fmt.Appendf(nil, `
route: {receiver: pager, group_by: [alertname], group_wait: 0s, group_interval: 1s}
receivers: [{name: pager, webhook_configs: [{url: %q}]}]`, pager.URL), 0o600))
	cmd := exec.CommandContext(t.Context(), filepath.Join(tools, "alertmanager"), "--config.file", filepath.Join(dir, "config.yml"),
		"--storage.path", dir, "--web.listen-address=127.0.0.1:0", "--cluster.listen-address=")
	var log testenv.Buffer
	cmd.Dir, cmd.Stderr = tools, &log
	must(t, cmd.Start())
	m.kill = func() { _, _ = cmd.Process.Kill(), cmd.Wait() }
	t.Cleanup(m.kill)
	listening := regexp.MustCompile(`Listening on" address=(\S+)\s`)
	testenv.Eventually(t, "Alertmanager", func() bool { return listening.MatchString(log.String()) })
	m.current.Store(&url.URL{Scheme: "http", Host: listening.FindStringSubmatch(log.String())[1]})
}

type activeAlert struct {
	Labels, Annotations map[string]string
	EndsAt              time.Time
	GeneratorURL        string
}

// await returns the active alerts of one name once there are n.
func (m *alertmanager) await(name string, n int) (alerts []activeAlert) {
	m.t.Helper()
	testenv.Eventually(m.t, fmt.Sprint(n, " alerts named ", name), func() bool {
		request, err := http.NewRequestWithContext(m.t.Context(), http.MethodGet, m.URL+"/api/v2/alerts?filter=alertname="+name, nil)
		must(m.t, err)
		response, err := http.DefaultClient.Do(request)
		must(m.t, err)
		defer response.Body.Close()
		alerts = nil
		must(m.t, json.NewDecoder(response.Body).Decode(&alerts))
		return len(alerts) == n
	})
	return alerts
}

func TestTheRealAlertmanager(t *testing.T) {
	m, r := startAlertmanager(t), newRig(t)
	receiver := fmt.Sprintf("{name: on-call, type: alertmanager, url: %q}", m.URL+"/")
	a := r.run(receiver, `{name: rate, type: rate, by: [tenant, tags.a-b, tags.a.b, "tags.größe}"], above: 20%, min_count: 2, resolve_after: 0s},`+riskyRule)
	must(t, Config{a.file}.Test(t.Context(), io.Discard))
	m.await("test", 1)

	some := bad(2, "shop")
	some.tags = map[string]string{"a-b": `"},{{ x }}`, "a.b": "é\n", "größe}": "XL"}
	r.write(some)
	want := `map[alertname:rate service:plumbline severity:warning tags_a_b:"},{{ x }} tags_a_b_:é` + "\n" + ` tags_gr__e_:XL]`
	alert := m.await("rate", 1)[0]
	if fmt.Sprint(alert.Labels) != want || time.Until(alert.EndsAt) < 24*time.Hour || r.linked(alert.GeneratorURL) != 2 {
		t.Errorf("got %+v", alert)
	}
	if answer := m.await("risky", 2)[0]; !strings.Contains(answer.Annotations["description"], "45 days") {
		t.Errorf("got %+v", answer)
	}

	pages := func(status string) int {
		return len(regexp.MustCompile(`"status":"`+status+`","labels":\{"alertname":"rate"`).FindAllString(m.paged.String(), -1))
	}
	testenv.Eventually(t, "a page", func() bool { return pages("firing") == 1 })
	m.restart()
	m.await("rate", 1)
	testenv.Eventually(t, "the new process's page", func() bool { return pages("firing") == 2 })
	fine := good(50, "shop")
	fine.tags = some.tags
	r.write(fine)
	m.await("rate", 0)
	testenv.Eventually(t, "the resolved page", func() bool { return pages("resolved") == 1 })
	if failures := a.metric("notices_total", "dropped"); failures != 0 {
		t.Errorf("%v notices were dropped", failures)
	}
}

func TestAlertmanagerHearsThatTheStoreIsBackFromTheNextProcess(t *testing.T) {
	t.Parallel()
	m, r := startAlertmanager(t), newRig(t)
	receiver := fmt.Sprintf("{name: on-call, type: alertmanager, url: %q}", m.URL)
	r.write(bad(10, "shop"))
	a := r.run(receiver, rateRule)
	a.settle()
	r.away.Store(true)
	m.await("cannot-check", 1)
	a.stop()
	r.away.Store(false)
	r.run(receiver, rateRule)
	m.await("cannot-check", 0)
	m.await("rate", 1)
}
