package llm_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
	"plumbline/pkg/record"
)

func TestMediaArePassedOnAndNeverFetched(t *testing.T) {
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a medium was fetched") }))
	defer host.Close()
	server := testllm.Say(t, "A kite.")
	client := open(t, server.URL, llm.Settings{})
	request := llm.Request{User: "What is this?", Media: []record.Medium{
		{Type: "image", URL: host.URL + "/a.png"}, {Type: "audio", URL: host.URL + "/a.wav"}, {Type: "video", URL: host.URL + "/a.mp4"},
		{Type: "audio", URL: "data:audio/mpeg;base64,AAAA"}, {Type: "image", URL: "data:image/png;base64,AAAA"},
	}}
	for range 2 {
		if _, err := llm.Ask(t.Context(), client, request, plain); err != nil {
			t.Fatal(err)
		}
	}
	var want any
	if err := json.Unmarshal([]byte(strings.ReplaceAll(`[{"type": "image_url", "image_url": {"url": "HOST/a.png"}},
		{"type": "audio_url", "audio_url": {"url": "HOST/a.wav"}}, {"type": "video_url", "video_url": {"url": "HOST/a.mp4"}},
		{"type": "input_audio", "input_audio": {"data": "AAAA", "format": "mp3"}},
		{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}, {"type": "text", "text": "What is this?"}]`, "HOST", host.URL)), &want); err != nil {
		t.Fatal(err)
	}
	sent := server.Requests()
	if content := sent[0].Body.Get("messages.0.content"); !reflect.DeepEqual(content.Value(), want) {
		t.Errorf("sent %s", content.Raw)
	}
	if len(sent) != 2 {
		t.Error("a reply was cached, though what its links show may have changed")
	}
}

func TestMediaThatCannotBePassedOn(t *testing.T) {
	server := testllm.Say(t, "A kite.")
	client := open(t, server.URL, llm.Settings{})
	for url, want := range map[string]string{
		"file:///photos/kite.png":     "has no http, https or base64 data: URL",
		"kite.png":                    "has no http",
		"data:image/png,AAAA":         "has no http",
		"data:audio/wav;base64,AAAA":  `holds data of the type "audio/wav"`,
		"data:image/png;base64,":      "holds data that is empty",
		"data:image/png;base64,AA*&^": "holds data that is empty or not base64",
	} {
		_, err := llm.Ask(t.Context(), client, llm.Request{User: "?", Media: []record.Medium{{Type: "image", URL: url}}}, plain)
		wantError(t, err, "media[0] (image) "+want)
	}
	if len(server.Requests()) > 0 {
		t.Error("a request was sent")
	}
}

func TestAnUnreadableMediumIsNamedAndLeavesTheServerUp(t *testing.T) {
	const signed = "https://media.invalid/kite.png?signature=0123456789"
	server := testllm.Script(t, func(r testllm.Request) testllm.Reply {
		if r.User == "" {
			return testllm.Reply{Status: http.StatusInternalServerError, Text: "cannot load " + signed}
		}
		return testllm.Reply{Text: "Hello."}
	})
	client := open(t, server.URL, llm.Settings{Limits: llm.Limits{Attempts: 1}})
	for range 6 {
		_, err := llm.Ask(t.Context(), client, llm.Request{User: "?", Media: []record.Medium{{Type: "image", URL: signed}}}, plain)
		wantError(t, err, `with media[0] (image), `+server.URL+` answered 500: "cannot load media[0]"`)
	}
	if _, err := say(t, client, "Hi"); err != nil {
		t.Error(err)
	}
}
