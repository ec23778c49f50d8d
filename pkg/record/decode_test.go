package record_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"plumbline/pkg/record"
)

// with is an event that has the given members beside its response.
func with(members string) string { return `{"response":"r",` + members + `}` }

func repeated(item string, n int) string { return strings.TrimSuffix(strings.Repeat(item+",", n), ",") }

var accepted = []struct {
	name, json string
	want       record.Event
}{
	{"empty response", `{"response":""}`, record.Event{}},
	{"white space", " {\r\n \"response\" : \"r\" }\n", record.Event{Response: "r"}},
	{"unknown fields", with(`"spans":[{"start":1}],"label":null,"corrected":"x"`), record.Event{Response: "r"}},
	{"long numeric id", with(`"id":12345678901234567890123,"tenant":1.50`), record.Event{Response: "r", ID: "12345678901234567890123", Tenant: "1.50"}},
	{"nulls", with(`"id":null,"time":null,"contexts":null,"tags":null,"history":null`), record.Event{Response: "r"}},
	{"lone context", with(`"contexts":"c"`), record.Event{Response: "r", Contexts: []record.Context{{Text: "c"}}}},
	{
		"mixed contexts", with(`"contexts":["a",{"id":7,"text":"","title":null,"url":"u","score":0.3}]`),
		record.Event{Response: "r", Contexts: []record.Context{{Text: "a"}, {ID: "7", URL: "u"}}},
	},
	{
		"samples", with(`"samples":["a",{"model":"m","text":"b"}]`),
		record.Event{Response: "r", Samples: []record.Sample{{Text: "a"}, {Model: "m", Text: "b"}}},
	},
	{
		"tags", with(`"tags":{"a":"x","b":1.0,"c":true,"d":null,"e" : { "k": [1, "a b"] }}`),
		record.Event{Response: "r", Tags: map[string]string{"a": "x", "b": "1.0", "c": "true", "e": `{"k":[1,"a b"]}`}},
	},
	{"half an emoji is one code point", `{"response":"a\ud83d\u0062\ud83d\ude00"}`, record.Event{Response: "a\ufffdb😀"}},
	{"half an emoji in a tag", with(`"tags":{"a":["\ud83d"]}`), record.Event{Response: "r", Tags: map[string]string{"a": `["\ud83d"]`}}},
	{"longest id", with(`"id":"` + strings.Repeat("é", 1024) + `"`), record.Event{Response: "r", ID: strings.Repeat("é", 1024)}},
}

var refused = []struct {
	json, want string
	// beyondSchema marks a rule that JSON Schema cannot state.
	beyondSchema bool
}{
	{json: `{}`, want: "response: missing"},
	{json: `{"Answer":"x"}`, want: `response: missing; expected the answer to check, as a string (rename "Answer"`},
	{json: `{"response":null}`, want: "response: expected a string, got null"},
	{json: `{"response":42}`, want: "response: expected a string, got a number"},
	{json: `["x"]`, want: "expected an event, which is a JSON object, got an array"},
	{json: with(`"contexts":["a","b",{"page_content":"c"}]`), want: "contexts[2].text: missing"},
	{json: with(`"contexts":[{"text":null}]`), want: "contexts[0].text: expected a string, got null"},
	{json: with(`"contexts":["a",null]`), want: `contexts[1]: expected a string or an object with "text", got null`},
	{json: with(`"contexts":{"text":"a"}`), want: "contexts: expected an array, got an object"},
	{json: with(`"history":[{"role":"user","content":"a"}]`), want: "history[0].text: missing"},
	{json: with(`"history":[{"text":"a"}]`), want: "history[0].role: missing"},
	{json: with(`"samples":[{}]`), want: "samples[0].text: missing"},
	{json: with(`"media":[{"type":"pdf","url":"u"}]`), want: `media[0].type: expected "image"`},
	{json: with(`"media":[{"type":"image"}]`), want: "media[0].url: missing"},
	{json: with(`"tags":["a"]`), want: "tags: expected an object"},
	{json: with(`"id":true`), want: "id: expected a string or a number, got true"},
	{json: with(`"id":"` + strings.Repeat("x", 1025) + `"`), want: "id: longer than the limit of 1024"},
	{json: with(`"contexts":[` + repeated(`""`, 10_001) + `]`), want: "contexts: more entries than the limit of 10000"},
	{with(`"x":` + strings.Repeat("[", 100) + strings.Repeat("]", 100)), "x: nested deeper than the limit of 100", true},
	{with(`"response":"again"`), `the key "response" is given twice`, true},
	{with("\"contexts\":[\"caf\xe9\"]"), "contexts[0]: the byte 0xE9 is not UTF-8", true},
	{with(`"time":"01/02/2024"`), "time: expected a time such as", true},
	{with(`"time":"Fri, 25 Dec 2026 10:00:00 CST"`), "time: expected a time such as", true},
	{with(`"time":20261225`), "time: expected a time such as", true},
	{with(`"time":1e99`), "time: expected a time such as", true},
	{with(`"time":"1969-12-31T23:59:59Z"`), "time: expected a time in the years", true},
	{with(`"time":"2100-01-01"`), "time: expected a time in the years", true},
	{``, "empty", true},
	{`{"response":"cut`, "response: the JSON is cut off", true},
	{with(`"score":NaN`), "score: not valid JSON", true},
	{`{"response":"r"} x`, "not valid JSON", true},
}

func TestDecodeEventAccepts(t *testing.T) {
	for _, c := range accepted {
		if got, err := record.DecodeEvent([]byte(c.json)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v; want %+v", c.name, got, err, c.want)
		}
	}
}

func TestDecodeEventNamesTheFault(t *testing.T) {
	for _, c := range refused {
		_, err := record.DecodeEvent([]byte(c.json))
		if _, ok := errors.AsType[*record.FieldError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%.80s: got %v, want %s", c.json, err, c.want)
		}
	}
}

func TestDecodeEventSizeLimit(t *testing.T) {
	text := strings.Repeat("x", record.MaxEventBytes-len(`{"response":""}`))
	if event, err := record.DecodeEvent([]byte(`{"response":"` + text + `"}`)); err != nil || event.Response != text {
		t.Errorf("at the limit: %v", err)
	}
	if _, err := record.DecodeEvent([]byte(`{"response":"x` + text + `"}`)); !errors.Is(err, record.ErrTooLarge) {
		t.Errorf("past the limit: %v", err)
	}
}

func TestTimeSpellings(t *testing.T) {
	ten := time.Date(2026, 12, 25, 10, 0, 0, 0, time.UTC)
	for want, spellings := range map[time.Time][]string{
		ten: {
			`"2026-12-25T10:00:00Z"`, `"2026-12-25t10:00:00z"`, `"2026-12-25 10:00:00"`, `"2026-12-25T11:00:00+01:00"`,
			`"2026-12-25T05:00:00-0500"`, `"2026-12-25 12:00:00+02"`, `"2026-12-25 10:00:00 UTC"`, `"2026-12-25T10:00"`,
			`"2026-12-25 11:00:00 +0100 CET"`, `"Fri, 25 Dec 2026 10:00:00 GMT"`, `"20261225T100000Z"`,
			`1798192800`, `"1798192800"`, `1798192800000`, `1798192800000000`, `1798192800000000000`, `1.7981928e9`,
		},
		ten.Add(123 * time.Millisecond): {`"2026-12-25T10:00:00.123Z"`, `"2026-12-25 10:00:00,123"`, `1798192800.123`, `1798192800123`},
		ten.Add(-10 * time.Hour):        {`"2026-12-25"`},
		{}:                              {`""`, `"0001-01-01T00:00:00Z"`},
	} {
		for _, spelling := range spellings {
			if event, err := record.DecodeEvent([]byte(with(`"time":` + spelling))); err != nil || !event.Time.Equal(want) {
				t.Errorf("%s: got %v, %v; want %v", spelling, event.Time, err, want)
			}
		}
	}
}

func TestNewIDsDiffer(t *testing.T) {
	if a, b := record.NewID(), record.NewID(); a == b || len(a) < 20 {
		t.Errorf("got %q and %q", a, b)
	}
}

// FuzzDecodeEvent checks that what is accepted is JSON that the schema allows, holds the response
// that the standard library reads, and decodes to the same event when written out again.
func FuzzDecodeEvent(f *testing.F) {
	for _, c := range accepted {
		f.Add([]byte(c.json))
	}
	for _, c := range refused {
		f.Add([]byte(c.json[:min(len(c.json), 300)]))
	}
	schema := eventSchema(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		event, err := record.DecodeEvent(data)
		if err != nil {
			if message := err.Error(); !utf8.ValidString(message) || strings.ContainsAny(message, "\n\x1b") {
				t.Fatalf("the message is not one plain line: %q", message)
			}
			return
		}
		var members map[string]json.RawMessage
		var response string
		if err := errors.Join(json.Unmarshal(data, &members), json.Unmarshal(members["response"], &response)); err != nil || response != event.Response {
			t.Fatalf("response %q; encoding/json gives %q, %v", event.Response, response, err)
		}
		if err := validate(schema, string(data)); err != nil {
			t.Fatal(err)
		}
		if again, err := record.DecodeEvent([]byte(marshal(t, event))); err != nil || !reflect.DeepEqual(again, event) {
			t.Fatalf("%+v came back as %+v, %v", event, again, err)
		}
	})
}

func BenchmarkDecodeEvent(b *testing.B) {
	passage := `"` + strings.Repeat(`Returns are accepted within 30 days.\n`, 30) + `"`
	data := []byte(with(`"id":"r-1","time":"2026-12-25T10:00:00Z","tags":{"a":"b"},"contexts":[` + repeated(passage, 4) + `]`))
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := record.DecodeEvent(data); err != nil {
			b.Fatal(err)
		}
	}
}
