// Package demo makes up the traffic of a few RAG applications, for `up --demo`. The companies, products and
// medicines are fictional. About a quarter of the answers hold a planted fault, and nothing in an event says which.
package demo

import (
	"fmt"
	"math/rand/v2"

	"plumbline/pkg/record"
)

// The models differ in how often they err, so that a breakdown by model has something to show.
var models = []struct {
	name      string
	faultRate float64
}{
	{"general-large", 0.16},
	{"general-medium", 0.28},
	{"general-small", 0.44},
}

var (
	prompts = []string{"v11", "v12"}
	regions = []string{"us-east", "us-west", "eu-west"}
	// tenants has the customers of the apps that serve several.
	tenants = map[string][]string{
		"docs-assistant":  {"alder-labs", "brightwell", "corvid-io"},
		"filings-copilot": {"dunmore-capital", "eastlake-fund"},
	}
)

// Generator is an endless source of events. It is not safe for concurrent use.
type Generator struct {
	random    *rand.Rand
	scenarios []scenario
	// round holds the scenarios that are still to come before any repeats.
	round []int
}

// New returns a Generator. Equal seeds give equal events.
func New(seed uint64) *Generator {
	return &Generator{random: rand.New(rand.NewPCG(seed, 0)), scenarios: scenarios()}
}

// Next returns the next event, and whether a fault was planted in it. It has no ID or time, so it is a new
// event each time that it is sent.
func (g *Generator) Next() (record.Event, bool) {
	if len(g.round) == 0 {
		g.round = g.random.Perm(len(g.scenarios))
	}
	s := g.scenarios[g.round[0]]
	g.round = g.round[1:]

	model := pick(g.random, models)
	response, faulty := s.Response, false
	if faults := s.faults(); len(faults) > 0 && g.random.Float64() < model.faultRate {
		response, faulty = pick(g.random, faults), true
	}
	event := s.event(response, s.draw(g.random))
	event.Model = model.name
	if customers := tenants[event.App]; customers != nil {
		event.Tenant = pick(g.random, customers)
	}
	event.TraceID = fmt.Sprintf("%016x%016x", g.random.Uint64(), g.random.Uint64())
	event.Tags = map[string]string{"topic": s.Topic, "prompt": pick(g.random, prompts), "region": pick(g.random, regions)}
	if len(event.History) > 0 {
		event.SessionID = fmt.Sprintf("chat-%08x", g.random.Uint32())
	}
	return event, faulty
}

func pick[T any](random *rand.Rand, choices []T) T {
	return choices[random.IntN(len(choices))]
}
