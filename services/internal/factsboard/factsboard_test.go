package factsboard_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"plumbline/pkg/record"
	"plumbline/services/internal/factsboard"
)

// add gives a model so many answers, with each judge's final score in percent.
func add(b *factsboard.Board, split, model string, answers uint64, byJudge ...float64) {
	for i, percent := range byJudge {
		sum := percent / 100 * float64(answers)
		b.Add(split, model, fmt.Sprint(record.GroundingFinal, "/", i), sum, answers)
		b.Add(split, model, record.GroundingFinal, sum/float64(len(byJudge)), 0)
	}
	b.Add(split, model, record.GroundingFinal, 0, answers)
}

func order(s factsboard.Standings) string {
	var places []string
	for _, row := range s.Rows {
		places = append(places, fmt.Sprint(row.Rank, row.Model))
	}
	return strings.Join(places, " ")
}

// The figures are those of Jacovi and others (arXiv 2501.03200), on 860 public and 859 private examples.
func TestThePapersIntervals(t *testing.T) {
	var b factsboard.Board
	for model, final := range map[string]float64{"Gemini 2.0 Flash": 83.6, "Gemini 1.5 Flash": 82.9, "Claude 3.5 Sonnet": 79.4, "GPT-4o": 78.8} {
		add(&b, "public", model, 860, final+3, final-3, final)
		add(&b, "private", model, 859, final, final+1, final-1)
	}
	var got []string
	s := b.Rank(1)
	for _, row := range s.Rows {
		got = append(got, fmt.Sprintf("%d %s %.1f ± %.1f of %d", row.Rank, row.Model, 100*row.Final.Value, 50*(row.Final.High-row.Final.Low), row.Answers))
	}
	want := []string{"1 Gemini 2.0 Flash 83.6 ± 1.8 of 1719", "2 Gemini 1.5 Flash 82.9 ± 1.8 of 1719", "3 Claude 3.5 Sonnet 79.4 ± 1.9 of 1719", "4 GPT-4o 78.8 ± 1.9 of 1719"}
	if !slices.Equal(got, want) || len(s.Ballots) != 6 {
		t.Errorf("got %q on %v", got, s.Ballots)
	}
}

func TestFusedRank(t *testing.T) {
	for want, scores := range map[string][][]float64{
		"1b 2a":    {{99, 70, 70}, {60, 71, 71}},               // One judge's favourite has the higher mean.
		"1c 2a 3b": {{80, 70, 60}, {60, 80, 69}, {75, 60, 80}}, // A circle goes by the mean.
		"1a 1b 3c": {{80, 60}, {60, 80}, {50, 50}},
	} {
		var b factsboard.Board
		for i, byJudge := range scores {
			add(&b, "", string(rune('a'+i)), 100, byJudge...)
		}
		if got := order(b.Rank(1)); got != want {
			t.Errorf("%v gave %s, want %s", scores, got, want)
		}
	}
}

func TestFewAnswersAndMissingOnes(t *testing.T) {
	var b factsboard.Board
	add(&b, "", "few", 3, 100)
	add(&b, "", "", 50, 100)
	add(&b, "", "lossy", 10, 100)
	add(&b, "", "steady", 20, 60)
	for range 10 {
		b.AddUnscored("", "lossy")
	}
	s := b.Rank(20)
	if lossy, few := s.Rows[1], s.Rows[3]; order(s) != "1steady 2lossy 0 0few" || lossy.Final.Value != 0.5 || lossy.Failed != 10 || few.Final.Low > 0.5 {
		t.Errorf("got %+v", s)
	}
}

func TestAModelThatLeadsOnEveryBallotRanksHigher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b factsboard.Board
		for model := range 5 {
			add(&b, "", fmt.Sprint(model), rapid.Uint64Range(1, 200).Draw(t, "answers"), rapid.SliceOfN(rapid.SampledFrom([]float64{0, 30, 50, 99, 100}), 3, 3).Draw(t, "scores")...)
		}
		rows := b.Rank(1).Rows
		for i, row := range rows {
			if f := row.Final; !(0 <= f.Low && f.Low <= f.Value+1e-9 && f.Value <= f.High+1e-9 && f.High <= 1) {
				t.Errorf("got %+v", f)
			}
			for _, lower := range rows[i+1:] {
				lead := math.Inf(1)
				for j := range row.ByBallot {
					lead = min(lead, lower.ByBallot[j]-row.ByBallot[j])
				}
				if lead > 1e-6 {
					t.Errorf("%+v is above %+v", row, lower)
				}
			}
		}
	})
}
