package llm_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
)

func TestOnlyRepliesThatParseAreCached(t *testing.T) {
	server := testllm.Sequence(t, testllm.Reply{Text: "bad"}, testllm.Reply{Text: "good"}, testllm.Reply{Text: "fresh"})
	client, request := open(t, server.URL, llm.Settings{Cache: llm.Cache{Entries: 1}}), llm.Request{User: "u"}
	_, err := llm.Ask(t.Context(), client, request, func(r llm.Reply) (int, error) { return 1, llm.Unreadable(r, "is no use") })
	wantError(t, err, `m: the reply is no use: "bad"`)
	for i, c := range []struct {
		request llm.Request
		text    string
		paid    bool
	}{
		{request, "good", true}, {request, "good", false},
		{llm.Request{User: "u", Temperature: 1}, "fresh", true}, {llm.Request{User: "u", Temperature: 1}, "fresh", true},
		{llm.Request{System: "u"}, "fresh", true}, {request, "fresh", true},
	} {
		if text, tokens, err := metered(t, client, c.request); text != c.text || tokens[0] > 0 != c.paid {
			t.Errorf("call %d got %q for %v tokens, %v", i, text, tokens, err)
		}
	}
}

func TestTheDiskCacheOutlivesTheProcess(t *testing.T) {
	server, dir := testllm.Sequence(t, testllm.Reply{Text: "first"}, testllm.Reply{Text: "later"}), filepath.Join(t.TempDir(), "new")
	check := func(settings llm.Settings, want string) {
		t.Helper()
		settings.Cache.Dir = dir
		if text, err := say(t, open(t, server.URL, settings), "u"); text != want {
			t.Errorf("got %q, %v", text, err)
		}
	}
	check(llm.Settings{}, "first")
	check(llm.Settings{}, "first")
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	check(llm.Settings{ExtraBody: map[string]any{"seed": 2}}, "later")
	if err := os.Truncate(files[0], 12); err != nil {
		t.Fatal(err)
	}
	check(llm.Settings{}, "later")
}

func TestTheDiskCacheKeepsToItsSize(t *testing.T) {
	dir := t.TempDir()
	own := filepath.Join(dir, "notes.reply")
	err := os.WriteFile(own, nil, 0o600)
	client := open(t, testllm.Say(t, strings.Repeat("x", 200_000)).URL, llm.Settings{Cache: llm.Cache{Dir: dir, Megabytes: 1}})
	for i := range 7 {
		_, askErr := say(t, client, fmt.Sprint(i))
		err = errors.Join(err, askErr)
	}
	_, statErr := os.Stat(own)
	if files, _ := os.ReadDir(dir); errors.Join(err, statErr) != nil || len(files) != 1+5 {
		t.Errorf("%d files are left; %v, %v", len(files), err, statErr)
	}
}
