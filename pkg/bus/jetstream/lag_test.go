package jetstream_test

import (
	"testing"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/jetstream"
)

func TestLagCountsAMessageAsSoonAsItIsConfirmed(t *testing.T) {
	server, err := jetstream.StartServer(t.Context(), jetstream.ServerOptions{Dir: t.TempDir(), Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	b, err := server.Open(t.Context(), jetstream.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	topic := b.Topics().Responses()
	for sent := int64(1); sent <= 1000; sent++ {
		if err := b.Publish(t.Context(), bus.Message{Topic: topic, Data: []byte("{}")}); err != nil {
			t.Fatal(err)
		}
		if lag, err := b.Lag(t.Context(), topic, bus.GroupSink); err != nil || lag != sent {
			t.Fatalf("lag is %d after %d confirmed messages: %v", lag, sent, err)
		}
	}
}
