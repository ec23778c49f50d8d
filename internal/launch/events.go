package launch

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"plumbline/pkg/record"
)

// facts pair a source's sentence with an answer's wording of it. Each takes a product and a number.
var facts = [][2]string{
	{"The %s can be returned within %d days of delivery, provided that it is unused and in its box.", "You have %[2]d days to return the %[1]s."},
	{"Standard shipping for the %s costs $%d, and orders leave the warehouse on the next working day.", "Shipping the %s costs $%d."},
	{"The warranty on the %s lasts %d months and covers faults in materials and workmanship.", "The %s has a warranty of %d months."},
	{"On a full charge the battery of the %s runs for %d hours under ordinary indoor conditions.", "The battery of the %s runs for %d hours."},
	{"With its stand and cable attached, the %s weighs %d ounces, not counting the packaging.", "The %s weighs %d ounces with its stand and cable."},
	{"Members of the loyalty scheme get a discount of %[2]d%% on spare parts for the %[1]s.", "Members save %[2]d%% on spare parts for the %[1]s."},
	{"The filter of the %s should be replaced every %d weeks, or sooner in dusty rooms.", "Replace the filter of the %s every %d weeks."},
}

// Event makes up the nth event of a run: three passages and an answer of four sentences, in about
// 2.5 kB. No two have the same text, and every fourth gets a number wrong.
func Event(n int) record.Event {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	brands := []string{"Alder", "Borealis", "Cinder", "Dunlin", "Ember", "Fennel", "Garnet", "Heron"}
	event := record.Event{ID: fmt.Sprint("e-", n), App: "load"}
	var answer []string
	for passage, brand := range random.Perm(len(brands))[:3] {
		product := fmt.Sprint(brands[brand], " ", 100+n)
		var source []string
		for i, fact := range random.Perm(len(facts)) {
			value := 2 + random.IntN(40)
			source = append(source, fmt.Sprintf(facts[fact][0], product, value))
			if i == 0 && n%4 == 0 {
				value += 45
			}
			if passage == 0 && i < 4 {
				event.Question = fmt.Sprintf("What should I know before I buy the %s?", product)
				answer = append(answer, fmt.Sprintf(facts[fact][1], product, value))
			}
		}
		event.Contexts = append(event.Contexts, record.Context{Text: strings.Join(source, " ")})
	}
	event.Response = strings.Join(answer, " ")
	return event
}
