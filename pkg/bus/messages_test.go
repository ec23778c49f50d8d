package bus_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/record"
)

func TestResultMessageIsTheResultWithItsEvent(t *testing.T) {
	sent := record.New(record.Event{ID: "r-1", Tenant: "t", Response: "<b>45</b> days"}, time.Unix(1_800_000_000, 0).UTC())
	sent.Result.Verdict = record.Hallucinated
	message, err := bus.Topics{}.Result(sent)
	if err != nil {
		t.Fatal(err)
	}
	var top map[string]any
	if err := json.Unmarshal(message.Data, &top); err != nil {
		t.Fatal(err)
	}
	if message.Topic != "plumbline.results" || top["id"] != "r-1" || top["verdict"] != "hallucinated" {
		t.Errorf("got %s on %s", message.Data, message.Topic)
	}
	got, err := bus.Delivery{Data: message.Data, Time: sent.Ready}.Result()
	if err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("got %+v, %v; want %+v", got, err, sent)
	}
}

func TestEventKeepsItsIDOrGetsTheDeliverys(t *testing.T) {
	delivery := bus.Delivery{Position: "p"}
	for data, want := range map[string]string{`{"response": ""}`: delivery.ID(), `{"id": "mine", "response": ""}`: "mine"} {
		delivery.Data = []byte(data)
		if r, err := delivery.Event(); err != nil || r.Event.ID != want || r.Result.ID != want {
			t.Errorf("%s: got %+v, %v; want the ID %s", data, r, err, want)
		}
	}
}

func TestForeignMessagesAreRefused(t *testing.T) {
	for _, data := range []string{"", "{", "{}", "null", "[]"} {
		delivery := bus.Delivery{Data: []byte(data)}
		_, event := delivery.Event()
		_, rec := delivery.Record()
		_, result := delivery.Result()
		_, letter := delivery.DeadLetter()
		if event == nil || rec == nil || result == nil || letter == nil {
			t.Errorf("%q: got %v, %v, %v, %v; want four errors", data, event, rec, result, letter)
		}
	}
}

func TestUndecodableMessageKeepsWhatIdentityItHas(t *testing.T) {
	keyed, err := bus.Topics{}.Event(record.Event{Tenant: "a/b", ID: "c/d"})
	if err != nil {
		t.Fatal(err)
	}
	position := bus.Delivery{}.ID()
	for _, c := range []struct{ key, data, tenant, id string }{
		{keyed.Key, "junk", "a/b", "c/d"},
		{"someone/else", "junk", "", position},
		{"", `{"response": 5, "id": 7, "tenant": "t"}`, "t", "7"},
		{"", `{"id": "r-1"}`, "", "r-1"},
		{"", `{"id": "r-1", "tenant": []}`, "", position},
		{"", `{"id": "r-1", "response": "cut o`, "", position},
		{"", "null", "", position},
	} {
		if letter := (bus.Delivery{Key: c.key, Data: []byte(c.data)}).Bury("", ""); letter.Tenant != c.tenant || letter.ID != c.id {
			t.Errorf("%+v: got the tenant %q and the ID %q", c, letter.Tenant, letter.ID)
		}
	}
}
