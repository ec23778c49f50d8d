package graph

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jdkato/prose/v3/tag"
	"pgregory.net/rapid"

	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

func sentenceAt(answer string, at text.Sentence) Sentence {
	return Sentence{Text: answer[at.Start:at.End], Form: at.Form, Origin: func(start, end int) (text.Range, bool) {
		return text.Range{Start: at.Start + start, End: at.Start + end}, true
	}}
}

func newReader(t *testing.T, turns ...string) *Reader {
	t.Helper()
	tagger, err := tag.New()
	if err != nil {
		t.Fatal(err)
	}
	return NewReader(tagger, turns...)
}

// written gives each triple as "s|r|o", and a fact with none in brackets.
func written(facts []Fact) string {
	var all []string
	for _, f := range facts {
		if f.Triples == nil {
			all = append(all, "["+f.Said.String()+"]")
		}
		for _, t := range f.Triples {
			all = append(all, fmt.Sprintf("%s|%s|%s", t.Subject, t.Relation, t.Object))
		}
	}
	return strings.Join(all, "; ")
}

func read(r *Reader, answer string) (facts []Fact) {
	for _, s := range text.Sentences(answer) {
		facts = append(facts, r.Read(sentenceAt(answer, s))...)
	}
	return facts
}

func TestTriples(t *testing.T) {
	for answer, want := range map[string]string{
		"Marie Curie was born in Warsaw in 1867 and died in France.": "Marie Curie|was born in|Warsaw; Marie Curie|was born in|1867; Marie Curie|died in|France",
		"The plan costs $5 a month and includes email support, a custom domain and daily backups.": "The plan|costs|$5 a month; " +
			"The plan|includes|email support; The plan|includes|a custom domain; The plan|includes|daily backups",
		"The tent weighs 2.1 kg and sleeps two people.":          "The tent|weighs|2.1 kg; The tent|sleeps|two people",
		"Tickets cost 12 euros, but children enter free.":        "Tickets|cost|12 euros; children|enter|free",
		"Born in Ulm, Einstein, a physicist, moved to Bern.":     "Einstein|was|a physicist; Einstein|was born in|Ulm; Einstein|moved to|Bern",
		"Ann met John Smith, who founded Acme.":                  "Ann|met|John Smith; John Smith|founded|Acme",
		"There are three lifts in the hotel.":                    "three lifts|are in|the hotel",
		"Battery life: 10 hours":                                 "Battery life|is|10 hours",
		"The plane crashed.":                                     "[The plane crashed]",
		"the tower was built in 1889 . it is n't in rome .":      "the tower|was built in|1889; the tower|isn't in|rome",
		"the fee is $ 2.6 million -LRB- 1,200 shares -RRB- .":    "the fee|is|$2.6 million (1,200 shares)",
		"The freezer runs at -18 °C.":                            "The freezer|runs at|-18 °C",
		"Curie discovered radium. It is radioactive.":            "Curie|discovered|radium; radium|is|radioactive",
		"Marie Curie won a prize. Her husband was a physicist.":  "Marie Curie|won|a prize; Marie Curie's husband|was|a physicist",
		"The film was directed by Nolan. He lives in London.":    "The film|was directed by|Nolan; Nolan|lives in|London",
		"The hotel has a pool. It's easy to find.":               "The hotel|has|a pool; It|is|easy to find",
		"The rooms have a view. They are cleaned daily.":         "The rooms|have|a view; The rooms|are cleaned|daily",
		"The drug may cause nausea and lead to weight loss.":     "The drug|may cause|nausea; The drug|may lead to|weight loss",
		"The drug does not cure cancer and prevent flu.":         "The drug|does not cure|cancer and prevent flu",
		"The drug isn't sold in Spain but is sold in Italy.":     "The drug|isn't sold in|Spain; The drug|is sold in|Italy",
		"Tom did not win the race in 1990.":                      "Tom|did not win|the race in 1990",
		"Tom allegedly stole a car and fled to Leeds.":           "Tom|allegedly stole|a car and fled to Leeds",
		"Police said the man stole a car and fled to Leeds.":     "Police|said|the man stole a car and fled to Leeds",
		"The road is shut, police said.":                         "police|said|The road is shut",
		"The Shard is the tallest tower in London.":              "The Shard|is|the tallest tower in London",
		"If it rains, the club closes the court and pays a fee.": "the club|closes|the court and pays a fee if it rains",
		"The fee covers tea, coffee or juice.":                   "The fee|covers|tea, coffee or juice",
	} {
		if got := written(read(newReader(t), answer)); got != want {
			t.Errorf("%s\n got %s\nwant %s", answer, got, want)
		}
	}
}

func TestAPronounMayStandForTheQuestionsSubject(t *testing.T) {
	facts := read(newReader(t, "When was the Eiffel Tower built?"), "It was built in 1889.")
	if got := written(facts) + " or " + written(facts[0].Instead); got != "the Eiffel Tower|was built in|1889 or It|was built in|1889" {
		t.Error(got)
	}
}

func TestAnItemFinishesItsLead(t *testing.T) {
	for lead, want := range map[string]string{
		"The plan does not cover:":        "The plan|does not cover|dental care",
		"The plan covers the following:":  "The plan|covers|dental care",
		"Here are the things to ask for:": "[dental care]",
	} {
		s := sentenceAt("dental care", text.Sentence{End: 11, Form: record.FormItem})
		s.Lead = lead
		if got := written(newReader(t).Read(s)); got != want {
			t.Errorf("%s gives %s", lead, got)
		}
	}
}

func TestAdoptKeepsAModelToTheSentence(t *testing.T) {
	const answer = "The ferry does not sail to Rome on 3 May."
	s := sentenceAt(answer, text.Sentence{End: len(answer)})
	for _, c := range []struct {
		triple  [3]string
		want    string
		dropped int
	}{
		{[3]string{"The ferry", "does not sail to", "Rome on 3 May"}, "The ferry|does not sail to|Rome on 3 May", 0},
		{[3]string{"The ferry", "does not sail to", "Rome"}, "The ferry|does not sail to|Rome; [" + answer + "]", 0},
		{[3]string{"The ferry", "sails to", "Rome on 3 May"}, "The ferry|sails to|Rome on 3 May; [" + answer + "]", 0},
		{[3]string{"The ferry", "does not sail to", "Paris"}, "[" + answer + "]", 1},
		{[3]string{"The ferry", "does not sail on", "4 May"}, "[" + answer + "]", 1},
		{[3]string{"", "does not sail to", "Rome"}, "[" + answer + "]", 1},
	} {
		if facts, dropped := Adopt(s, [][3]string{c.triple}); written(facts) != c.want || dropped != c.dropped {
			t.Errorf("%q gives %s, and drops %d", c.triple, written(facts), dropped)
		}
	}
}

var vocabulary = strings.Fields(`Tom Paris tower tickets fee the a its her it he they them there is are was has does may not n't 's never
	said costs built won open and but or , , ; : ( ) " if who which that in on by to 1889 $ 5 only born according été 東京 . -LRB-`)

func incomplete(t Triple) bool {
	return len(t.Subject) == 0 || len(t.Relation) == 0 || len(t.Object) == 0
}

func TestNoWordIsLostOrMoved(t *testing.T) {
	reader := newReader(t)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			answer := strings.Join(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 16).Draw(t, "words"), " ")
			s := sentenceAt(answer, text.Sentence{End: len(answer), Form: rapid.SampledFrom([]record.Form{"", "", record.FormItem, record.FormTableRow}).Draw(t, "form")})
			if s.Form == record.FormItem {
				s.Lead = strings.Join(rapid.SliceOfN(rapid.SampledFrom(vocabulary), 1, 5).Draw(t, "lead"), " ") + ":"
			}
			var read Phrase
			for _, f := range reader.Read(s) {
				read = append(read, f.Said...)
				if slices.ContainsFunc(f.Triples, incomplete) {
					t.Fatalf("%q gives %s", answer, written([]Fact{f}))
				}
			}
			if lost := s.Whole().Said.lacking(read, func(w Word) bool { return governs(w) || w.capital() || w.Text == "1889" }); len(lost) > 0 {
				t.Fatalf("%q loses %s", answer, lost)
			}
			if slices.ContainsFunc(read, func(w Word) bool {
				return !w.Borrowed && w.Text != "(" && !strings.EqualFold(answer[w.At.Start:w.At.End], w.Text)
			}) {
				t.Fatalf("%q has a word out of place in %+v", answer, read)
			}
		}
	})
}
