// Package factsboard ranks models by the metrics of the facts stage, as the FACTS Grounding leaderboard does.
package factsboard

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"plumbline/pkg/record"
	"plumbline/pkg/stats"
)

// Prefix starts the name of every metric that a Board reads.
const Prefix = "grounding_"

// Board adds up answers by model and split. A split is a set of prompts, such as the public ones. The zero Board is empty.
type Board struct{ models map[string]map[string]*cell }

// cell is one model's answers in one split.
type cell struct {
	sums, counts map[string]float64
	// unscored counts the answers that never reached the judges.
	unscored float64
}

func (b *Board) cell(split, model string) *cell {
	if b.models == nil {
		b.models = map[string]map[string]*cell{}
	}
	if b.models[model] == nil {
		b.models[model] = map[string]*cell{}
	}
	if b.models[model][split] == nil {
		b.models[model][split] = &cell{sums: map[string]float64{}, counts: map[string]float64{}}
	}
	return b.models[model][split]
}

// Add takes a metric's sum over the count answers that have it.
func (b *Board) Add(split, model, metric string, sum float64, count uint64) {
	c := b.cell(split, model)
	c.sums[metric] += sum
	c.counts[metric] += float64(count)
}

// AddUnscored takes an answer that is missing or was not judged. It scores 0 with every judge, and counts as failed.
func (b *Board) AddUnscored(split, model string) { b.cell(split, model).unscored++ }

// Ballot is one of the rankings that are fused: one judge's on one split.
type Ballot struct{ Split, Judge string }

// Score is a mean over answers and judges, with its 95% interval.
type Score struct {
	Value float64
	stats.Interval
}

// Row is one model's standing.
type Row struct {
	Model string
	// Rank counts from 1. It is 0 for a model that is not ranked.
	Rank              int
	Final, Unadjusted Score
	// Answers counts all, Ineligible those that every judge turned down, and Failed those that lack some ruling.
	Answers, Ineligible, Failed int
	// ByBallot is the final score on each ballot, or NaN where the model is not on it.
	ByBallot []float64

	// wins is the number of ranked models that it beats, less the number that beat it.
	wins int
}

// Standings is a ranked Board.
type Standings struct {
	Ballots []Ballot
	// Rows is in order of rank, with the unranked last. It is empty if no answer was judged.
	Rows []Row
}

// Rank ranks the named models that have at least so many answers.
//
// The rank is Condorcet's: a model beats another if more ballots put it above than below. Where that runs in a circle or
// ties, the order is by wins less losses (Copeland's rule), and then by the final score.
func (b *Board) Rank(fewest int) Standings {
	s := Standings{Ballots: b.ballots()}
	if len(s.Ballots) == 0 {
		return s
	}
	var ranked, rest []Row
	for _, model := range slices.Sorted(maps.Keys(b.models)) {
		if row := b.row(model, s.Ballots); row.Answers >= fewest && model != "" {
			ranked = append(ranked, row)
		} else {
			rest = append(rest, row)
		}
	}
	for i := range ranked {
		for _, other := range ranked {
			ranked[i].wins += duel(ranked[i].ByBallot, other.ByBallot)
		}
	}
	order := func(a, b Row) int { return cmp.Or(cmp.Compare(b.wins, a.wins), versus(b.Final.Value, a.Final.Value)) }
	slices.SortStableFunc(ranked, order)
	for i := range ranked {
		if ranked[i].Rank = i + 1; i > 0 && order(ranked[i-1], ranked[i]) == 0 {
			ranked[i].Rank = ranked[i-1].Rank
		}
	}
	s.Rows = slices.Concat(ranked, rest)
	return s
}

// duel is 1 if more ballots favour a than b, and -1 if fewer do.
func duel(a, b []float64) int {
	lead := 0
	for i := range a {
		lead += versus(a[i], b[i])
	}
	return cmp.Compare(lead, 0)
}

// versus is 0 where either is NaN, or where they differ only by the order in which they were summed.
func versus(a, b float64) int {
	const noise = 1e-9
	if math.Abs(a-b) > noise {
		return cmp.Compare(a, b)
	}
	return 0
}

const judgePrefix = record.GroundingFinal + "/"

func (b *Board) ballots() []Ballot {
	found := map[Ballot]bool{}
	for _, splits := range b.models {
		for split, c := range splits {
			for metric := range c.counts {
				if judge, ok := strings.CutPrefix(metric, judgePrefix); ok {
					found[Ballot{split, judge}] = true
				}
			}
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b Ballot) int { return cmp.Or(cmp.Compare(a.Split, b.Split), cmp.Compare(a.Judge, b.Judge)) })
}

func (b *Board) row(model string, ballots []Ballot) Row {
	var answers, unscored float64
	sums := map[string]float64{}
	for _, c := range b.models[model] {
		answers, unscored = answers+c.counts[record.GroundingFinal]+c.unscored, unscored+c.unscored
		for metric, sum := range c.sums {
			sums[metric] += sum
		}
	}
	row := Row{
		Model: model, Final: scoreOf(sums[record.GroundingFinal], answers), Unadjusted: scoreOf(sums[record.GroundingUnadjusted], answers),
		Answers: int(answers), Ineligible: int(sums[record.GroundingIneligible]), Failed: int(sums[record.GroundingFailed] + unscored),
	}
	for _, ballot := range ballots {
		score := math.NaN()
		if c, metric := b.models[model][ballot.Split], judgePrefix+ballot.Judge; c != nil {
			score = c.sums[metric] / (c.counts[metric] + c.unscored)
		}
		row.ByBallot = append(row.ByBallot, score)
	}
	return row
}

// scoreOf gives the paper's interval, in which n counts answers and not rulings. Near 0 and 1 that one shrinks
// to nothing, so there it is Wilson's.
func scoreOf(sum, answers float64) Score {
	const enough, z = 10, 1.96
	p := sum / answers
	if min(sum, answers-sum) < enough {
		n := int(answers)
		return Score{p, stats.Interval{Low: stats.Wilson(int(sum), n).Low, High: stats.Wilson(min(int(math.Ceil(sum)), n), n).High}}
	}
	half := z * math.Sqrt(p*(1-p)/answers)
	return Score{p, stats.Interval{Low: p - half, High: p + half}}
}
