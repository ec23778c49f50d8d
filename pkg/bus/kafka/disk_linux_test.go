package kafka_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"plumbline/pkg/bus"
)

// A limit on the size of the broker's files makes its writes fail as on a full disk.
func TestFullDiskLosesNothingConfirmed(t *testing.T) {
	r := newRig(t)
	r.options.Partitions = 1
	b := r.open()
	const room = 16 << 20
	must(t, unix.Prlimit(r.broker.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: room}, nil))
	confirmed := 0
	for ; confirmed < 100; confirmed++ {
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		err := b.Publish(ctx, bus.Message{Topic: r.input, Key: fmt.Sprint(confirmed), Data: make([]byte, 900_000)})
		if cancel(); err != nil {
			break
		}
	}
	r.broker.Kill()
	must(t, r.broker.Resume(t.Context()))
	if confirmed == 0 || confirmed == 100 {
		t.Fatalf("%d messages were confirmed, where 18 fit", confirmed)
	}
	for i, got := range r.finish(r.join(b, r.input, bus.GroupWorker), confirmed) {
		if got.Key != fmt.Sprint(i) {
			t.Fatalf("message %d is %s", i, got.Key)
		}
	}
}
