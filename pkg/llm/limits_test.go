package llm_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"plumbline/internal/testenv"
	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
)

// flood puts distinct requests at once, to the clients in turn.
func flood(t *testing.T, count int, clients ...*llm.Client) []error {
	errs := make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { _, errs[i] = say(t, clients[i%len(clients)], fmt.Sprintf("%03d", i)) })
	}
	group.Wait()
	return errs
}

func TestASilentServerRunsOutOfTime(t *testing.T) {
	client := open(t, testllm.Sequence(t, testllm.Reply{Hang: true}).URL, llm.Settings{Limits: llm.Limits{Timeout: 20 * time.Millisecond}})
	_, err := say(t, client, "u")
	wantError(t, err, "limits: timeout is 20ms (attempt 3 of 3)")
}

func TestACancelledCallEndsAndIsCounted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := testllm.Script(t, func(testllm.Request) testllm.Reply {
		cancel()
		return testllm.Reply{Hang: true}
	})
	client := open(t, server.URL, llm.Settings{Budget: llm.Budget{Tokens: 3000}})
	if _, err := llm.Ask(ctx, client, llm.Request{User: "u"}, plain); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := say(t, client, "u"); !errors.Is(err, llm.ErrBudget) {
		t.Errorf("the server may have written a whole reply, but the next call got %v", err)
	}
}

func TestRetryAfterIsWaitedOut(t *testing.T) {
	server := testllm.Sequence(t, testllm.Reply{Status: 429, Header: http.Header{"Retry-After": {"0.1"}}}, testllm.Reply{Text: "ok"})
	start := time.Now()
	if _, err := say(t, open(t, server.URL, llm.Settings{}), "u"); err != nil || time.Since(start) < 100*time.Millisecond {
		t.Errorf("got %v after %s", err, time.Since(start))
	}
}

func TestALongRetryAfterFailsEveryCallAtOnce(t *testing.T) {
	for _, after := range []string{"3600", "1e300", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)} {
		server, pool := testllm.Sequence(t, testllm.Reply{Status: 503, Header: http.Header{"Retry-After": {after}}}), llm.NewPool()
		for range 2 {
			_, err := say(t, openIn(t, pool, server.URL, llm.Settings{}), "u")
			wantError(t, err, "asked not to be called")
		}
		if requests := len(server.Requests()); requests != 1 {
			t.Errorf("sent %d requests after Retry-After: %s", requests, after)
		}
	}
}

func TestStagesShareTheStrictestLimits(t *testing.T) {
	var running, most atomic.Int32
	var paired sync.WaitGroup
	paired.Add(2)
	server := testllm.Script(t, func(testllm.Request) testllm.Reply {
		defer running.Add(-1)
		if now := running.Add(1); now > 2 {
			t.Errorf("%d requests ran at once", now)
		}
		if most.Add(1) <= 2 { // The first two must be let in together.
			paired.Done()
			paired.Wait()
		}
		return testllm.Reply{Text: "ok"}
	})
	pool, start := llm.NewPool(), time.Now()
	errs := flood(t, 11,
		openIn(t, pool, server.URL, llm.Settings{Limits: llm.Limits{Concurrency: 2}}),
		openIn(t, pool, server.URL, llm.Settings{Limits: llm.Limits{Concurrency: 9, RPS: 100}}))
	if err := errors.Join(errs...); err != nil || time.Since(start) < 100*time.Millisecond {
		t.Errorf("got %v after %s", err, time.Since(start))
	}
}

func TestTheBreakerOpensAndCloses(t *testing.T) {
	down, once := testllm.Reply{Status: 500}, llm.Settings{Limits: llm.Limits{Attempts: 1, Concurrency: 1}}
	server := testllm.Sequence(t, down)
	client := open(t, server.URL, once)
	for range 5 {
		_, err := say(t, client, "u")
		wantError(t, err, "answered 500")
	}
	for _, err := range flood(t, 10, client) {
		wantError(t, err, "left alone")
	}
	if requests := len(server.Requests()); requests != 5 {
		t.Errorf("sent %d requests", requests)
	}

	server = testllm.Sequence(t, down, down, down, down, down, testllm.Reply{Text: "ok"})
	client = openIn(t, llm.NewQuickPool(10*time.Millisecond), server.URL, once)
	testenv.Eventually(t, "the breaker to close", func() bool { return errors.Join(flood(t, 4, client)...) == nil })

	client = open(t, testllm.Sequence(t, testllm.Reply{Status: 400}).URL, once)
	for _, err := range flood(t, 10, client) {
		wantError(t, err, "answered 400")
	}
}

func TestConcurrentCallsCannotOverrunTheBudget(t *testing.T) {
	const budget, most, mostInput = 2000, 50, 3 + 128
	for name, c := range map[string]struct {
		reply testllm.Reply
		want  int
	}{
		"the dearest replies": {testllm.Reply{Text: "ok", Input: mostInput, Output: most}, budget / (mostInput + most)},
		"no usage":            {testllm.Reply{Text: "ok", NoUsage: true}, budget / (mostInput + most)},
		"cheap replies":       {testllm.Reply{Text: "ok", Input: 55, Output: 5}, (budget-mostInput-most)/60 + 1},
	} {
		server, pool := testllm.Sequence(t, c.reply), llm.NewPool()
		errs := flood(t, 40,
			openIn(t, pool, server.URL, llm.Settings{MaxTokens: most, Budget: llm.Budget{Tokens: budget}, Limits: llm.Limits{Concurrency: 40}}),
			openIn(t, pool, server.URL, llm.Settings{MaxTokens: most}))
		refused := 0
		for _, err := range errs {
			if errors.Is(err, llm.ErrBudget) {
				refused++
			}
		}
		if sent := len(server.Requests()); sent != c.want || refused != len(errs)-sent {
			t.Errorf("%s: sent %d and refused %d, want %d sent", name, sent, refused, c.want)
		}
	}
}

func TestABudgetForAPeriodIsRenewed(t *testing.T) {
	server := testllm.Say(t, "ok")
	client := open(t, server.URL, llm.Settings{MaxTokens: 10, Budget: llm.Budget{Tokens: 150, Per: 50 * time.Millisecond}, Cache: llm.Cache{Disable: true}})
	testenv.Eventually(t, "the budget to run out", func() bool {
		_, err := say(t, client, "u")
		return errors.Is(err, llm.ErrBudget)
	})
	testenv.Eventually(t, "a new period", func() bool {
		_, err := say(t, client, "u")
		return err == nil
	})
}
