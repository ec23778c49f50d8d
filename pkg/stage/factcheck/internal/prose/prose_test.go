package prose

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAThreadSpellsOutTheLastSentencesSubject(t *testing.T) {
	for sentences, want := range map[string]string{
		"Ines Mork (1901–1980) was a baker.|She was born in Oslo.":                    "[Ines Mork] was born in Oslo.",
		"Ines Mork was a baker.|The shop did well.|In 1950, she sold it.":             "In 1950, [Ines Mork] sold it.",
		"Ines Mork was a baker.|Born in Bergen, Norway, she moved to Oslo.":           "Born in Bergen, Norway, [Ines Mork] moved to Oslo.",
		"Ines Mork was a baker.|Mork later wrote a book.":                             "[Ines Mork] later wrote a book.",
		"Ines Mork was a baker.|Her father was a pilot.":                              "[Ines Mork's father] was a pilot.",
		"Ines Mork wrote Rye.|It was published in 1965.":                              "[Rye] was published in 1965.",
		"Tor Vik was a pilot.|Oslo University gave him a medal.|He died in 1990.":     "[Tor Vik] died in 1990.",
		"The Orsa ferry sails at 7:40.|It carries 12 cars.":                           "[The Orsa ferry] carries 12 cars.",
		"The Orsa ferry sails at 7:40.|It is forbidden to smoke on deck.":             "It is forbidden to smoke on deck.",
		"The Orsa ferry sails at 7:40.|It was sold to Denmark.":                       "[The Orsa ferry] was sold to Denmark.",
		"Casablanca is a drama.|The film was released in 1942.":                       "[The film] was released in 1942. (Casablanca)",
		"The Orsa ferry sails at 7:40.|He was born in Oslo.":                          "He was born in Oslo. (?)",
		"The capital of Australia is Canberra.":                                       "[The capital of Australia] is Canberra.",
		"Ines Mork was a baker.|The Eiffel Tower is in Paris.|You can climb it then.": "You can climb it then.",
	} {
		var thread Thread
		var r Reading
		for sentence := range strings.SplitSeq(sentences, "|") {
			r = thread.Read(sentence)
		}
		got := r.Text
		if r.SubjectEnd > 0 {
			got = got[:r.SubjectStart] + "[" + got[r.SubjectStart:r.SubjectEnd] + "]" + got[r.SubjectEnd:]
		}
		if r.Dangling {
			got += " (?)"
		} else if r.Topic != "" {
			got += " (" + r.Topic + ")"
		}
		if got != want {
			t.Errorf("%s\ngot %s", sentences, got)
		}
	}
}

func TestSentencesKeepWhatTheyStandUnder(t *testing.T) {
	got := Read("Ferries", "# Ferries\n## Fares\n| Route | Price |\n|---|---|\n| Orsa | €9 |\n\n## Pets\nMay dogs come?\n\n**Only** on a lead.\n")
	want := []Sentence{{Text: "Route: Orsa, Price: €9", Under: "Ferries, Fares"}, {Text: "Only on a lead.", Under: "Ferries, Pets, May dogs come?"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestAnyTextIsReadWithinItsBounds(t *testing.T) {
	words := strings.Fields("He she It its it's Her They The the Ines Mork Mork's Ünï’s was wrote in In 1950 , . ( ) : 日本 him that to 's")
	rapid.Check(t, func(t *rapid.T) {
		var thread Thread
		for _, drawn := range rapid.SliceOfN(rapid.SliceOfN(rapid.SampledFrom(words), 0, 8), 1, 5).Draw(t, "sentences") {
			if r := thread.Read(strings.Join(drawn, " ")); r.SubjectStart > r.SubjectEnd || r.SubjectEnd > len(r.Text) {
				t.Fatalf("got %+v", r)
			}
		}
	})
}
