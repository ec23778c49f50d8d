package dataset

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/bench/internal/row"
)

// reference keeps the input's own corrected text, which a corrector would overwrite.
const reference = "reference"

var knownColumns = []string{
	row.Claim, row.Context, row.Label, row.Corrected, reference,
	"response", "contexts", "hallucinated", "question", "system", "history", "id", "source_id", "model",
	"context_document", "system_instruction", "user_request",
}

// normalise gives a row that has an event's fields HCMBench's columns too, and returns its evidence.
func normalise(r *row.Row) (record.Event, error) {
	if !r.Has(row.Claim) && r.Has("response") {
		r.Set(row.Claim, r.Get("response"))
	}
	if !r.Has(row.Context) && r.Has("context_document") {
		r.Set(row.Context, r.Get("context_document"))
	}
	if !r.Has(reference) && r.Has(row.Corrected) {
		r.Set(reference, r.Get(row.Corrected))
	}
	event, err := evidence(r)
	if err != nil {
		return event, err
	}
	if !r.Has(row.Context) && r.Has("contexts") {
		texts := make([]string, len(event.Contexts))
		for i, context := range event.Contexts {
			texts[i] = context.Text
		}
		r.Set(row.Context, strings.Join(texts, "\n\n"))
	}
	return event, setLabel(r)
}

// evidence reads only the fields that a check uses, so that a column of the user's that happens to
// share its name with another field of an event does no harm.
func evidence(r *row.Row) (record.Event, error) {
	contexts := r.Get("contexts")
	if contexts.Type == gjson.Null {
		contexts = r.Get(row.Context)
	}
	fields := row.Of("response", "", "question", r.Get("question"), "system", r.Get("system"), "history", r.Get("history"))
	if contexts.Type == gjson.Null || contexts.IsArray() {
		fields.Set("contexts", contexts)
	} else {
		fields.Set("contexts", gjson.Parse("["+contexts.Raw+"]"))
	}
	event, err := record.DecodeEvent(fields.Line())
	event.ID, event.App, event.Model = r.Get("id").String(), r.Get("app").String(), r.Get("model").String()
	return event, err
}

// setLabel makes the label 1 or 0. It goes by "hallucinated" where there is one, as a set of events
// may use "label" for something else.
func setLabel(r *row.Row) error {
	column, ifTrue := "hallucinated", 0
	if strings.TrimSpace(r.Get(column).String()) == "" {
		column, ifTrue = row.Label, 1
	}
	text := r.Get(column).String()
	word := strings.ToLower(strings.TrimSpace(text))
	if number, err := strconv.ParseFloat(strings.Replace(word, ",", ".", 1), 64); err == nil {
		word = fmt.Sprint(number)
	}
	switch word {
	case "", "NaN", "n/a":
		if r.Has(row.Label) {
			r.Set(row.Label, nil)
		}
	case "1", "true", "yes":
		r.Set(row.Label, ifTrue)
	case "0", "false", "no":
		r.Set(row.Label, 1-ifTrue)
	default:
		return fmt.Errorf("%s is %.40q: expected %d for a consistent answer or %d for a hallucinated one", column, text, ifTrue, 1-ifTrue)
	}
	return nil
}
