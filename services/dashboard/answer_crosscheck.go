package dashboard

import (
	"fmt"

	"plumbline/pkg/record"
)

// modelsShown is how many evidence models get a column at first.
const modelsShown = 24

// agreement is a cross-check as a table of sentences by evidence models.
type agreement struct {
	record.CrossCheck
	Rows []agreementRow
}

type agreementRow struct {
	record.Claim
	Total agreementCell
	Cells []agreementCell
}

// agreementCell is a score with its colour: good, warn or bad.
type agreementCell struct {
	Score float64
	Tone  string
}

func cellOf(score float64) agreementCell {
	return agreementCell{score, []string{"good", "warn", "bad"}[min(max(int(3*score), 0), 2)]}
}

// Agreements has a table for each cross-check.
func (a *answer) Agreements() (all []agreement) {
	for _, check := range a.CrossChecks {
		table := agreement{CrossCheck: check}
		if len(check.Models) > modelsShown && !a.whole {
			table.Models, a.Abridged = check.Models[:modelsShown], true
		}
		for _, sentence := range check.Sentences[:a.Rows(len(check.Sentences))] {
			row := agreementRow{Total: cellOf(sentence.Score)}
			if sentence.Claim >= 0 && sentence.Claim < len(a.Claims) { // A later stage may have cut the claims anew.
				row.Claim = a.Claims[sentence.Claim]
			}
			for _, score := range sentence.ByModel[:min(len(sentence.ByModel), len(table.Models))] {
				row.Cells = append(row.Cells, cellOf(score))
			}
			table.Rows = append(table.Rows, row)
		}
		all = append(all, table)
	}
	return all
}

// otherAnswer is a sample of the event, or one that was generated.
type otherAnswer struct {
	*source
	Origin, Error string
}

func sampleKey(list string, i int) sourceKey { return sourceKey{-1, fmt.Sprintf("%s[%d]", list, i)} }

// addSamples makes the samples known as texts that findings can quote.
func (a *answer) addSamples() {
	add := func(key sourceKey, number int, model, text string) {
		a.sources[key] = &source{Context: record.Context{Title: model, Text: text}, Label: fmt.Sprint("Sample ", number), Anchor: fmt.Sprint("sample-", number)}
	}
	for i, s := range a.Event.Samples {
		add(sampleKey("samples", i), i+1, s.Model, s.Text)
	}
	for i, s := range a.Generated {
		add(sampleKey("generated", i), len(a.Event.Samples)+i+1, s.Model, s.Text)
	}
}

// OtherAnswers are the event's samples, then the generated ones.
func (a *answer) OtherAnswers() (all []otherAnswer) {
	for i := range a.Rows(len(a.Event.Samples)) {
		all = append(all, otherAnswer{source: a.shown(sampleKey("samples", i)), Origin: "sent with the event"})
	}
	for i, s := range a.Generated[:a.Rows(len(a.Generated))] {
		origin := "generated at the model's own temperature"
		if s.Temperature != nil {
			origin = fmt.Sprint("generated at temperature ", *s.Temperature)
		}
		all = append(all, otherAnswer{a.shown(sampleKey("generated", i)), origin, s.Error})
	}
	return all
}
