package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
)

func eventOf(bytes int) string { return `{"response": "` + strings.Repeat("a", bytes) + `"}` }

func TestBodiesShareABudget(t *testing.T) {
	r := newRig(t, jetstream.Options{})
	r.gateway.SetBudgets(1<<20, 1<<20)
	release, err := r.gateway.HoldBody(600 << 10)
	r.must(err)
	if got := r.want("POST /v1/events", eventOf(1500<<10), 429, "large bodies"); got.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	r.want("POST /v1/events", gzipped(eventOf(600<<10)), 429, "large bodies")
	r.want("POST /v1/events", good, 202)

	release()
	r.want("POST /v1/events", eventOf(900<<10), 202)
	if n := r.queued(); n != 2 {
		t.Errorf("%d events were taken, want 2", n)
	}
}

func TestInlineChecksShareABudget(t *testing.T) {
	r := newRig(t, jetstream.Options{})
	r.gateway.SetBudgets(1<<20, 2<<20)
	long := func(response, context int) string {
		return `{"response": "` + strings.Repeat("a", response) + `", "contexts": "` + strings.Repeat("a", context) + `"}`
	}
	r.want("POST /v1/check", long(0, 200<<10), 429, "inline checks")
	r.want("POST /v1/check", long(10<<10, 0), 429, "inline checks")
	for range 3 {
		r.want("POST /v1/check", long(0, 100<<10), 200)
	}
}

func TestAResponseThatOutweighsTheBudgetIsCheckedInline(t *testing.T) {
	newRig(t, jetstream.Options{}).want("POST /v1/check", `{"response": "`+strings.Repeat("a", 3<<19)+`"}`, 200)
}

// take finishes messages of the responses topic for one group until it has seen n distinct IDs.
func (r *rig) take(group string, n int) (ids []string) {
	subscription, err := r.bus.Subscribe(r.Context(), r.bus.Topics().Responses(), group)
	if err != nil {
		r.Error(err)
		return nil
	}
	defer subscription.Close()
	for len(ids) < n {
		batch, err := subscription.Fetch(r.Context(), n)
		if err != nil || subscription.Ack(r.Context(), batch) != nil {
			break
		}
		for _, delivery := range batch {
			if _, id := delivery.Identity(); !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func TestARequestThatAFullBusCutsShortSaysWhatToSendAgain(t *testing.T) {
	r := newRig(t, jetstream.Options{InputBytes: 4096})
	got := decode[struct{ IDs, Unconfirmed []string }](r, r.want("POST /v1/events", strings.Repeat(good, 100), 429))
	stored := r.take(bus.GroupWorker, int(r.queued()))
	if all := slices.Concat(stored, got.Unconfirmed); len(stored) == 0 || len(got.IDs) != 100 || !slices.Equal(all, got.IDs) {
		t.Errorf("%d stored and %d unconfirmed do not make the %d sent", len(stored), len(got.Unconfirmed), len(got.IDs))
	}
}

func TestARequestLargerThanTheRoomLeftIsTakenWholeAsRoomComes(t *testing.T) {
	r := newRig(t, jetstream.Options{InputBytes: 4096})
	const n = 100
	var consumers sync.WaitGroup
	for _, group := range []string{bus.GroupWorker, bus.GroupSink} {
		consumers.Go(func() { r.take(group, n) })
	}
	t.Cleanup(consumers.Wait)
	r.want("POST /v1/events", strings.Repeat(good, n), 202, fmt.Sprintf(`"accepted":%d`, n))
	consumers.Wait()
}
