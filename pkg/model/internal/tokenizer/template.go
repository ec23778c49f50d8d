package tokenizer

import (
	"encoding/json"
	"errors"
)

// Content says what fills a Slot.
type Content int

// The contents of a Slot.
const (
	SpecialToken Content = iota
	FirstText
	SecondText
)

// Slot is one place in the layout of a pair.
type Slot struct {
	Content Content
	ID      int32 // of a SpecialToken
	Segment int32 // the token type id
}

type templateConfig struct {
	Type       string           `json:"type"`
	Processors []templateConfig `json:"processors"`
	CLS        namedID          `json:"cls"`
	SEP        namedID          `json:"sep"`
	Pair       []map[string]struct {
		ID      string `json:"id"`
		Segment int32  `json:"type_id"`
	} `json:"pair"`
	SpecialTokens map[string]struct {
		IDs []int32 `json:"ids"`
	} `json:"special_tokens"`
}

// namedID is written as ["</s>", 2].
type namedID int32

func (n *namedID) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{new(string), (*int32)(n)})
}

func (c templateConfig) build() ([]Slot, error) {
	cls, sep := Slot{ID: int32(c.CLS)}, Slot{ID: int32(c.SEP)}
	switch c.Type {
	case "RobertaProcessing":
		return []Slot{cls, {Content: FirstText}, sep, sep, {Content: SecondText}, sep}, nil
	case "BertProcessing":
		return []Slot{cls, {Content: FirstText}, sep, {Content: SecondText, Segment: 1}, {ID: sep.ID, Segment: 1}}, nil
	case "TemplateProcessing":
		return c.slots()
	case "Sequence":
		for _, inner := range c.Processors {
			if inner.Type != "ByteLevel" { // which only moves offsets
				return inner.build()
			}
		}
	}
	return nil, unsupported("post_processor", c.Type)
}

func (c templateConfig) slots() ([]Slot, error) {
	var slots []Slot
	texts := map[string]Content{"A": FirstText, "B": SecondText}
	for _, item := range c.Pair {
		if sequence, ok := item["Sequence"]; ok {
			slots = append(slots, Slot{Content: texts[sequence.ID], Segment: sequence.Segment})
			delete(texts, sequence.ID)
			continue
		}
		token := item["SpecialToken"]
		for _, id := range c.SpecialTokens[token.ID].IDs {
			slots = append(slots, Slot{ID: id, Segment: token.Segment})
		}
	}
	if len(texts) > 0 {
		return nil, errors.New("the tokenizer's post_processor has no layout for a pair of texts")
	}
	return slots, nil
}
