package gateway_test

import (
	"testing"

	"plumbline/pkg/bus/jetstream"
)

func TestACheckThatCannotRunOrBeStoredStillSaysWhatToDeliver(t *testing.T) {
	r := newRig(t, jetstream.Options{})
	const event = `{"response": "Yes."}`
	r.want("POST /v1/check?mode=shout", event, 400, `"field":"mode"`, "silent, log, flag_response, block, correct")
	r.want("POST /v1/check?mode=Block", event, 200, `"delivery":{"action":"flag","text":"Yes.\n\nNote: `, `"cause":"unverifiable"`)
	r.must(r.bus.Close())
	r.want("POST /v1/check?mode=block", event, 503, `"action":"flag"`, `"cause":"unverifiable"`)
	r.gateway.SetBudgets(1<<20, 1<<10)
	r.want("POST /v1/check?mode=block", event, 429, `"action":"block"`, `"cause":"error"`)
}
