package traffic_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"plumbline/loadtest/internal/traffic"
	"plumbline/pkg/record"
)

func TestEventsAreSeededVariedAndOfRealSize(t *testing.T) {
	const count = 400
	seen := map[string]bool{}
	var n, structured, planted int
	for line := range bytes.Lines(traffic.Lines(1, 0, count)) {
		event, err := record.DecodeEvent(line)
		if err != nil || !reflect.DeepEqual(event, traffic.Event(1, n)) || event.Response == traffic.Event(2, n).Response {
			t.Fatalf("event %d does not follow from its seed: %v", n, err)
		}
		n++
		if event.Tags["planted"] != "none" {
			planted++
		}
		for _, context := range event.Contexts {
			if json.Valid([]byte(context.Text)) {
				structured++
			} else if strings.ContainsAny(context.Text+event.Response, "{}") {
				t.Fatalf("a slot was left open in %s", line)
			}
			if words := len(strings.Fields(context.Text)); seen[context.Text] || words < 130 || words > 280 {
				t.Fatalf("a context of %d words is repeated or of the wrong size: %s", words, context.Text)
			}
			seen[context.Text] = true
		}
	}
	if n != count || min(structured, planted) < count/6 || max(structured, planted) > count/3 {
		t.Errorf("of %d events, %d have JSON and %d are false; expected about a quarter of %d each", n, structured, planted, count)
	}
}

func TestASlowSendDoesNotDelayTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		schedule := traffic.Schedule{Start: time.Now(), Rate: 50, Count: 100}
		var mu sync.Mutex
		sent := make([]time.Time, schedule.Count)
		err := schedule.Run(t.Context(), func(_ context.Context, from, to int) error {
			mu.Lock()
			copy(sent[from:], slices.Repeat([]time.Time{time.Now()}, to-from))
			mu.Unlock()
			time.Sleep(time.Minute)
			return nil
		})
		for n, at := range sent {
			if err != nil || !at.Equal(schedule.Due(n)) {
				t.Fatalf("event %d was due at %s and sent at %s: %v", n, schedule.Due(n), at, err)
			}
		}
	})
}

func TestLateEventsAreEachSentOnceAndAnErrorEndsTheRun(t *testing.T) {
	late := traffic.Schedule{Start: time.Now().Add(-time.Hour), Rate: 1, Count: 1234}
	var sent atomic.Int64
	err := late.Run(t.Context(), func(_ context.Context, from, to int) error {
		sent.Add(int64(to - from))
		return nil
	})
	if err != nil || sent.Load() != 1234 {
		t.Errorf("sent %d: %v", sent.Load(), err)
	}
	refused := errors.New("refused")
	long := traffic.Schedule{Start: time.Now(), Rate: 0.001, Count: 2}
	if err := long.Run(t.Context(), func(context.Context, int, int) error { return refused }); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}

func TestPercentile(t *testing.T) {
	durations := []time.Duration{9, 1, 8, 2, 7, 3, 6, 4, 5, 10}
	for percent, want := range map[float64]time.Duration{0: 1, 50: 5, 90: 9, 99: 10, 100: 10} {
		if got := traffic.Percentile(durations, percent); got != want {
			t.Errorf("p%v is %d, not %d", percent, got, want)
		}
	}
}

func TestPostTriesAgainOnlyWhereThatCanHelp(t *testing.T) {
	statuses := make(chan int, 4)
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusAccepted, http.StatusBadRequest} {
		statuses <- status
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(<-statuses) }))
	defer server.Close()
	if err := traffic.Post(t.Context(), server.URL, nil); err != nil || len(statuses) != 1 {
		t.Fatalf("%d answers are left: %v", len(statuses), err)
	}
	if err := traffic.Post(t.Context(), server.URL, nil); err == nil || !strings.Contains(err.Error(), "400") {
		t.Errorf("got %v", err)
	}
}
