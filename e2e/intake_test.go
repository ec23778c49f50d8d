package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/internal/launch"
	"plumbline/internal/testenv"
	"plumbline/pkg/store"
)

// fillUsersStream leaves a stream of the user's own in the data folder's bus.
func fillUsersStream(t *testing.T, data string, messages ...string) {
	t.Helper()
	server := startNATS(t, filepath.Join(data, "bus"), "127.0.0.1:0")
	defer server.Close()
	conn, err := nats.Connect(server.URL())
	must(t, err)
	defer conn.Close()
	js, err := natsjs.New(conn)
	must(t, err)
	_, err = js.CreateStream(t.Context(), natsjs.StreamConfig{Name: "CHAT", Subjects: []string{"chat"}})
	must(t, err)
	for _, message := range messages {
		_, err := js.Publish(t.Context(), "chat", []byte(message))
		must(t, err)
	}
}

func (s system) awaitFunnel(want store.Stats) {
	s.t.Helper()
	testenv.Eventually(s.t, fmt.Sprintf("the funnel %+v", want), func() bool {
		got, err := s.Stats(s.t.Context())
		must(s.t, err)
		got.Verdicts = nil
		return fmt.Sprint(got) == fmt.Sprint(want)
	})
}

func TestTheFunnelAddsUpFromTheUsersTopicAndAfterARetry(t *testing.T) {
	t.Parallel()
	data := t.TempDir()
	write := func(name, content string) string {
		must(t, os.WriteFile(filepath.Join(data, name), []byte(content), 0o600))
		return filepath.Join(data, name)
	}
	fillUsersStream(t, data, `{"kind":"request","n":1}`, `{"n":1,"text":"A"}`, `{"n":2,"app":"off","text":"A"}`,
		`{"n":3,"reply":"B"}`, `{"reply":"no id"}`, `{"kind":"ping"}`, `{"n":4,`)
	write("mapping.yaml", "where: kind != 'request'\nid: n\napp: app\nresponse: text")
	config := write("plumbline.yaml", "pipeline: passthrough\ninput: {topic: chat, start: oldest, mapping: mapping.yaml}\nsampling: {apps: {off: 0}}")
	s := up(t, data, "--config", config)
	send(t, s.HTTP, `{"id":"5","app":"off","response":"A"}`)
	s.awaitFunnel(store.Stats{Received: 8, Finished: 1, DeadLetters: 4, Filtered: 1, SampledOut: 2})

	write("mapping.yaml", "where: kind == nil\nid: n\napp: app\nresponse: text ?? reply")
	output, status := run(t, launch.Command(t.Context(), binary(t), "dead", "retry", "--all", "--data", data, "--config", config))
	if contains(t, output, "Sent 2 events", "filters out 1 message", "cut off", "1 of 4 could not"); status != 1 {
		t.Errorf("dead retry exited %d", status)
	}
	s.awaitFunnel(store.Stats{Received: 8, Finished: 3, DeadLetters: 1, Filtered: 2, SampledOut: 2})
	contains(t, s.get("/v1/results/3"), `"response":"B"`)
}
