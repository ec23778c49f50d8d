package notify

import (
	"encoding/json"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"plumbline/internal/testenv/testhook"
)

func receiver(t *testing.T, format, address string) *Receiver {
	t.Helper()
	parsed, err := url.Parse(address)
	if err != nil {
		t.Fatal(err)
	}
	return &Receiver{Format: format, URL: parsed}
}

func TestEitherSecretOfARotationVerifies(t *testing.T) {
	hook, other := testhook.Start(t, nil), "whsec_"+strings.Repeat("A", 32)
	for _, secrets := range []string{other + " " + testhook.Secret, testhook.Secret + "  " + other} {
		r := receiver(t, Webhook, hook.URL)
		if err := r.AddSecrets(secrets); err != nil {
			t.Fatal(err)
		}
		if err := r.Send(t.Context(), Notice{Summary: "<é>"}.As(Test, time.Now())); err != nil {
			t.Error(err)
		}
	}
	if notices := hook.Await(2); notices[0].Summary != "<é>" || notices[0].ID == notices[1].ID {
		t.Errorf("got %+v", notices)
	}
}

type slackText struct {
	Type, Text string
	Verbatim   bool
}

type slackPayload struct {
	Text   string
	Mrkdwn *bool
	Blocks []struct {
		Text     *slackText
		Elements []slackText
	}
}

// This server stands in for Slack, and the test holds a message to the rules of Slack's reference.
func TestUsersTextStaysTextInSlack(t *testing.T) {
	messages := make(chan []byte, 1)
	slack := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		messages <- body
	}))
	defer slack.Close()
	to, link := receiver(t, Slack, slack.URL), regexp.MustCompile(`^<https://quality\.example\.com/\?app=[^<>|]*\|Open the \w+>$`)
	pieces := rapid.SampledFrom([]string{"<!channel>", "<@U1>", "@here", "*bold*", "<https://example.com|x>", "&lt;", "é\n", strings.Repeat("&", 700)})
	rapid.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 1, 4).Draw(rt, "text"), "")
		address := "https://quality.example.com/?app=" + url.QueryEscape(text)
		n := Notice{Rule: "r", Summary: text, Link: address, Answers: []Answer{{ID: text, App: text, Quote: text, Reason: text, Link: address}}}
		if err := to.Send(t.Context(), n.As(rapid.SampledFrom([]Type{Firing, HighRisk, Digest}).Draw(rt, "type"), time.Now())); err != nil {
			rt.Fatal(err)
		}
		var message slackPayload
		if err := json.Unmarshal(<-messages, &message); err != nil || *message.Mrkdwn || strings.ContainsAny(message.Text, "<>") {
			rt.Fatalf("%v: %+v", err, message)
		}
		if shown := html.UnescapeString(message.Blocks[1].Text.Text); !strings.HasPrefix(shown, text) && !strings.HasSuffix(shown, "…") {
			rt.Fatalf("it shows %q", shown)
		}
		for _, block := range message.Blocks {
			if block.Text != nil {
				block.Elements = []slackText{*block.Text}
			}
			part := block.Elements[0]
			inert := part.Type == "plain_text" && !strings.ContainsAny(part.Text, "<>") || part.Verbatim && link.MatchString(part.Text)
			if !inert || utf8.RuneCountInString(part.Text) > 3000 {
				rt.Fatalf("got %+v", part)
			}
		}
	})
}

func TestErrorsHoldNoPartOfTheURL(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hush" {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, r.URL.String(), http.StatusNotFound)
	}))
	defer echo.Close()
	untrusted := httptest.NewTLSServer(nil)
	defer untrusted.Close()
	for _, c := range []struct{ address, token, want string }{
		{echo.URL, "hush", "it answered 404 Not Found"},
		{echo.URL, "", "no HTTP reply"},
		{untrusted.URL, "", "its certificate"},
		{strings.Replace(echo.URL, "http", "https", 1), "", "HTTP response to HTTPS client"},
	} {
		r := receiver(t, Alertmanager, c.address+"/hush?key=hush")
		r.Token = c.token
		err := r.Send(t.Context(), Notice{}.As(Test, time.Now()))
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hush") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
