package subject

import (
	"cmp"
	"strings"

	"plumbline/pkg/llm"
	"plumbline/pkg/record"
)

// Request gives a model all that the event's own model had, and never the response. The chat so far goes in the one user
// message, because chat templates differ in the roles and the order that they accept. asks is false if neither the event
// nor the fallback has a question.
func Request(event *record.Event, fallback string) (request llm.Request, asks bool) {
	question, history := Question(event)
	question = cmp.Or(question, strings.TrimSpace(fallback))
	var parts []string
	for _, source := range event.Contexts {
		parts = append(parts, llm.Quote("source", strings.TrimSpace(source.Title+"\n"+source.Text)))
	}
	for _, turn := range history {
		parts = append(parts, llm.Quote("earlier-message", turn.Role+": "+turn.Text))
	}
	return llm.Request{System: event.System, User: strings.Join(append(parts, question), "\n\n"), Media: event.Media}, question != ""
}
