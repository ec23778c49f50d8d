package llm_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
	"plumbline/pkg/record"
)

func open(t *testing.T, url string, settings llm.Settings) *llm.Client {
	t.Helper()
	return openIn(t, llm.NewQuickPool(time.Hour), url, settings)
}

func openIn(t *testing.T, pool *llm.Pool, url string, settings llm.Settings) *llm.Client {
	t.Helper()
	settings.Model, settings.BaseURL = "m", url
	client, err := pool.Open(settings)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func plain(reply llm.Reply) (string, error) { return reply.Text, nil }

func say(t *testing.T, client *llm.Client, user string) (string, error) {
	return llm.Ask(t.Context(), client, llm.Request{User: user}, plain)
}

// metered returns the input and output tokens that a request leaves on a record.
func metered(t *testing.T, client *llm.Client, request llm.Request) (text string, tokens [2]float64, err error) {
	var rec record.Record
	err = llm.Metered(func(ctx context.Context, _ *record.Record) (err error) {
		text, err = llm.Ask(ctx, client, request, plain)
		return err
	})(t.Context(), &rec)
	return text, [2]float64{rec.Result.Metrics[record.InputTokens], rec.Result.Metrics[record.OutputTokens]}, err
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func TestRequestsAreAsOpenAIDocumentsThem(t *testing.T) {
	server := testllm.Say(t, "ok")
	extra := map[string]any{"provider": map[string]any{"order": []any{"a"}}, "a.b": 1, "temperature": nil}
	client := open(t, server.URL+"/", llm.Settings{MaxTokens: 70, ExtraBody: extra})
	_, chatErr := llm.Ask(t.Context(), client, llm.Request{System: "s", User: "u", Top: 5}, plain)
	_, rawErr := llm.Ask(t.Context(), open(t, server.URL, llm.Settings{}), llm.Request{Prompt: "p", MaxTokens: 9}, plain)
	if err := errors.Join(chatErr, rawErr); err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{
		`{"a.b":1,"logprobs":true,"max_tokens":70,"messages":[{"content":"s","role":"system"},{"content":"u","role":"user"}],` +
			`"model":"m","provider":{"order":["a"]},"top_logprobs":5}`,
		`{"max_tokens":9,"model":"m","prompt":"p","temperature":0}`,
	} {
		if got := server.Requests()[i].Body.Get(`@pretty:{"sortKeys":true}|@ugly`).Raw; got != want {
			t.Errorf("sent %s\nwant %s", got, want)
		}
	}
}

func TestRepliesAndWhatTheyCost(t *testing.T) {
	reported, guessed := [2]float64{testllm.InputTokens, testllm.OutputTokens}, [2]float64{2, 0}
	for name, c := range map[string]struct {
		reply         testllm.Reply
		text, failure string
		tokens        [2]float64
		requests      int
	}{
		"plain":          {testllm.Reply{Text: "Yes"}, "Yes", "", reported, 1},
		"no usage":       {testllm.Reply{Text: "Yes, it is", NoUsage: true}, "Yes, it is", "", [2]float64{2, 3}, 1},
		"reasoning":      {testllm.Reply{Text: "<think>Maybe Yes.</think>\nNo"}, "No", "", reported, 1},
		"no opening tag": {testllm.Reply{Text: "Maybe Yes.</think>No"}, "No", "", reported, 1},
		"only reasoning": {testllm.Reply{Text: "<think>Yes"}, "", "only reasoning", reported, 1},
		"parts": {
			testllm.Reply{Body: `{"choices":[{"message":{"content":[{"type":"thinking","text":"Yes"},{"type":"text","text":"No"}]}}],
			"usage":{"prompt_tokens":5,"completion_tokens":1,"total_tokens":26}}`}, "No", "", [2]float64{5, 21}, 1,
		},
		"cut off":        {testllm.Reply{Text: "Yes", Finish: "length"}, "", "cut off by max_tokens (2000)", reported, 1},
		"filtered":       {testllm.Reply{Text: "Yes", Finish: "content_filter"}, "", "content filter", reported, 1},
		"refusal":        {testllm.Reply{Refusal: "I cannot"}, "", `refused: "I cannot"`, reported, 1},
		"empty":          {testllm.Reply{Text: " \n"}, "", "empty", reported, 1},
		"error in a 200": {testllm.Reply{Body: `{"error":{"code":402,"message":"no credit"}}`}, "", `402: "no credit"`, guessed, 1},
		"error in a choice": {
			testllm.Reply{Body: `{"choices":[{"message":{"content":"Yes"},"error":{"code":502,"message":"lost"}}]}`}, "", "lost", [2]float64{4, 2}, 2,
		},
		"a page":       {testllm.Reply{Body: "<h1>Log\nin</h1>"}, "", `server does: "<h1>Log in</h1>"`, [2]float64{4, 0}, 2},
		"proxy's page": {testllm.Reply{Status: 502, Body: "<h1>Down</h1>"}, "", `502: "<h1>Down</h1>" (attempt 2 of 2)`, [2]float64{}, 2},
		"ollama":       {testllm.Reply{Status: 404, Body: `{"error":"no such model"}`}, "", `"no such model"; check model`, [2]float64{}, 1},
		"vllm":         {testllm.Reply{Status: 400, Body: `{"message":"maximum context length is 8"}`}, "", llm.ErrTooLong.Error(), [2]float64{}, 1},
		"no quota":     {testllm.Reply{Status: 429, Body: `{"error":{"code":"insufficient_quota","message":"pay"}}`}, "", "pay", [2]float64{}, 1},
		"no key":       {testllm.Reply{Status: 401}, "", "set api_key_env", [2]float64{}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			server := testllm.Sequence(t, c.reply)
			text, tokens, err := metered(t, open(t, server.URL, llm.Settings{Limits: llm.Limits{Attempts: 2}}), llm.Request{User: "Is it?"})
			if c.failure != "" || err != nil {
				wantError(t, err, c.failure)
			}
			if requests := len(server.Requests()); text != c.text || tokens != c.tokens || requests != c.requests {
				t.Errorf("got %q for %v tokens in %d requests", text, tokens, requests)
			}
		})
	}
}

func TestAPromptThatTheServerCutIsAnError(t *testing.T) {
	for _, c := range []struct {
		piece            string
		pieces, requests int
		cut              bool
	}{{"word ", 3000, 1, true}, {"word ", 1800, 2, true}, {"字", 6000, 2, true}, {"word", 1024, 2, false}, {"word", 1100, 1, false}} {
		server := testllm.Script(t, func(r testllm.Request) testllm.Reply {
			return testllm.Reply{Text: "Yes", Input: min(len(r.User)/4, 2048)}
		})
		_, err := say(t, open(t, server.URL, llm.Settings{}), strings.Repeat(c.piece, c.pieces))
		if errors.Is(err, llm.ErrTooLong) != c.cut || (err != nil) != c.cut || len(server.Requests()) != c.requests {
			t.Errorf("%+v gave %v in %d requests", c, err, len(server.Requests()))
		}
	}
}

func TestAReasoningModelIsAskedInItsOwnTerms(t *testing.T) {
	server := testllm.Script(t, func(r testllm.Request) testllm.Reply {
		switch {
		case r.Body.Get("max_tokens").Exists():
			return testllm.Reply{Status: 400, Text: "Unsupported parameter: 'max_tokens' is not supported with this model."}
		case r.Body.Get("temperature").Exists():
			return testllm.Reply{Status: 400, Text: "Unsupported value: 'temperature' does not support 0 with this model."}
		}
		return testllm.Reply{Text: r.Body.Get("max_completion_tokens").Raw}
	})
	client := open(t, server.URL, llm.Settings{Limits: llm.Limits{Attempts: 1}})
	for _, user := range []string{"a", "b"} {
		if text, err := say(t, client, user); text != "2000" {
			t.Errorf("got %q, %v", text, err)
		}
	}
	if requests := len(server.Requests()); requests != 4 {
		t.Errorf("sent %d requests, so the wording was not remembered", requests)
	}
	// A raw completion has no other wording.
	_, err := llm.Ask(t.Context(), client, llm.Request{Prompt: "p"}, plain)
	wantError(t, err, "Unsupported parameter")
}

func TestTheKeyGoesToItsServerAndNowhereElse(t *testing.T) {
	const key = "sk-made/up-0123456789"
	t.Setenv("TEST_KEY", key+"\n")
	t.Setenv("OPENAI_API_KEY", "for-another-server")
	t.Setenv("OPENAI_CUSTOM_HEADERS", "X-Secret: for-another-server")
	other := testllm.Say(t, "ok")
	for _, reply := range []testllm.Reply{
		{Text: "You sent " + key}, {Refusal: key}, {Status: 401, Text: key[:15]}, {Status: 403, Text: strings.Repeat("x", 225) + key},
		{Status: 500, Body: `{"detail":"sk-made\/up-0123456789"}`}, {Body: key},
		{Status: 307, Header: http.Header{"Location": {other.URL + "/chat/completions"}}},
	} {
		server := testllm.Sequence(t, reply)
		text, err := say(t, open(t, server.URL, llm.Settings{APIKeyEnv: "TEST_KEY"}), "u")
		if err != nil {
			text = err.Error()
		}
		if sent := server.Requests()[0].Header.Get("Authorization"); strings.Contains(text, "sk-made") || sent != "Bearer "+key {
			t.Errorf("sent %q, and got %s", sent, text)
		}
	}
	if _, err := say(t, open(t, other.URL, llm.Settings{}), "u"); err != nil {
		t.Fatal(err)
	}
	if got := other.Requests(); len(got) != 1 || got[0].Header.Get("Authorization")+got[0].Header.Get("X-Secret") != "" {
		t.Errorf("a server with no key of its own got %+v", got)
	}
}

func TestMistakesAreNamedAtStartUp(t *testing.T) {
	const url = "http://127.0.0.1:1/v1"
	for want, settings := range map[string]llm.Settings{
		"base_url is missing":            {Model: "m"},
		"not an http":                    {Model: "m", BaseURL: "localhost:8080"},
		"cannot hold a user":             {Model: "m", BaseURL: "http://me:secret@127.0.0.1/v1"},
		"must end before":                {Model: "m", BaseURL: url + "/chat/completions"},
		"model is missing":               {BaseURL: url},
		"api.openai.com needs a key":     {Model: "m", BaseURL: "https://api.openai.com/v1"},
		"variable UNSET_KEY is not set":  {Model: "m", BaseURL: url, APIKeyEnv: "UNSET_KEY"},
		"not the key":                    {Model: "m", BaseURL: url, APIKeyEnv: "gsk_secretAbCdEf0123456789AbCdEf"},
		`extra_body cannot set "n"`:      {Model: "m", BaseURL: url, ExtraBody: map[string]any{"n": 9}},
		"limits: rps must be above zero": {Model: "m", BaseURL: url, Limits: llm.Limits{RPS: -1}},
		"per needs tokens":               {Model: "m", BaseURL: url, Budget: llm.Budget{Per: time.Hour}},
	} {
		_, err := llm.NewPool().Open(settings)
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%v shows the secret", err)
		}
	}
}

func TestVersionCoversWhatDecidesAReply(t *testing.T) {
	version := func(change func(*llm.Settings)) string {
		settings := llm.Settings{Model: "m", BaseURL: "http://127.0.0.1:1/v1"}
		change(&settings)
		v, err := settings.Version()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
	base := version(func(*llm.Settings) {})
	if version(func(s *llm.Settings) { s.APIKeyEnv, s.Limits.RPS, s.Budget.Tokens, s.MaxTokens = "KEY", 1, 1, 2000 }) != base {
		t.Error("the key or a limit changes the version")
	}
	if version(func(s *llm.Settings) { s.Model = "n" }) == base || version(func(s *llm.Settings) { s.ExtraBody = map[string]any{"seed": 1} }) == base {
		t.Error("the model or extra_body does not change the version")
	}
}
