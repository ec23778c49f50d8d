package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/bench/internal/output"
	"plumbline/services/cli/internal/bench/internal/row"
	"plumbline/services/internal/factsboard"
)

// This file reports what whole pipelines found: their verdicts, their metrics and the FACTS Grounding board.

// listing is a section of the table whose cells are no percentages.
type listing struct {
	Name string
	// Lines each have a name, and then a cell for each result.
	Lines [][]string
}

// Listings has two for each pipeline.
func (d *dataset) Listings() (all []listing) {
	metrics := map[string]map[string]output.Mean{} // by the pipeline's column
	for _, r := range d.Results {
		for column, found := range r.findings {
			if metrics[column] == nil {
				metrics[column] = map[string]output.Mean{}
			}
			maps.Copy(metrics[column], found.Metrics)
		}
	}
	for _, column := range slices.Sorted(maps.Keys(metrics)) {
		verdicts, means := listing{Name: "Verdicts of " + column + ", in rows"}, listing{Name: "Metrics of " + column + ", as means"}
		for _, verdict := range record.Verdicts() {
			d.list(&verdicts, column, string(verdict), func(f *output.Findings) (string, bool) { return number(f.Verdicts[verdict]), f.Verdicts[verdict] > 0 })
		}
		for _, name := range slices.Sorted(maps.Keys(metrics[column])) {
			if strings.HasPrefix(name, factsboard.Prefix) || name == record.InputTokens || name == record.OutputTokens {
				continue // They have places of their own.
			}
			d.list(&means, column, name, func(f *output.Findings) (string, bool) {
				m, has := f.Metrics[name]
				return pick(has, fmt.Sprintf("%.3f (%s)", m.Mean, count(m.Rows, "row")), "–"), has
			})
		}
		all = append(all, verdicts, means)
	}
	return slices.DeleteFunc(all, func(l listing) bool { return len(l.Lines) == 0 })
}

// list adds a line, if any of its cells is worth one.
func (d *dataset) list(l *listing, column, name string, cell func(*output.Findings) (string, bool)) {
	cells, wanted := []string{name}, false
	for _, r := range d.Results {
		text, worth := "–", false
		if found := r.findings[column]; found != nil {
			text, worth = cell(found)
		}
		cells, wanted = append(cells, text), wanted || worth
	}
	if wanted {
		l.Lines = append(l.Lines, cells)
	}
}

// board is one run file's FACTS Grounding scores, over all its models and datasets.
type board struct {
	factsboard.Board

	// run is the output_path, and column the processor's name.
	run, column string
}

func (c *Comparison) board(f output.Finished, column string) *board {
	run := filepath.Dir(absolute(f.Path))
	if f.Generator != "" {
		run = filepath.Dir(run)
	}
	if at := slices.IndexFunc(c.boards, func(b *board) bool { return b.run == run && b.column == column }); at >= 0 {
		return c.boards[at]
	}
	c.boards = append(c.boards, &board{run: run, column: column})
	return c.boards[len(c.boards)-1]
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // Read reports a missing working folder.
	return whole
}

// addPipeline counts a row's result in the column of a whole pipeline.
func (r *result) addPipeline(line *row.Row, metric output.Metric, b *board) {
	found := output.Result(line, metric)
	r.findings[metric.Name].Add(found)
	metrics, split, model := found.Get("metrics").Map(), filepath.Base(r.Path), cmp.Or(r.Generator, line.Get(row.Model).String())
	if _, judged := metrics[record.GroundingFinal]; !judged {
		b.AddUnscored(split, model)
		return
	}
	for name, value := range metrics {
		b.Add(split, model, name, value.Num, 1)
	}
}

// rankings gives each board that has scores as a table, whose first line is its header.
func (c *Comparison) rankings() (all []listing) {
	for _, b := range c.boards {
		s := b.Rank(1)
		if len(s.Rows) == 0 {
			continue
		}
		header := []string{"Rank", "Model", "Final", "Unadjusted", "Answers", "Ineligible", "Failed"}
		for _, ballot := range s.Ballots {
			header = append(header, pick(s.Ballots[0].Split == s.Ballots[len(s.Ballots)-1].Split, "", ballot.Split+" ")+"by "+ballot.Judge)
		}
		l := listing{Name: fmt.Sprintf("FACTS Grounding, from the column %s of the run %s", b.column, filepath.Base(b.run)), Lines: [][]string{header}}
		for _, r := range s.Rows {
			cells := []string{
				pick(r.Rank > 0, number(r.Rank), "–"), cmp.Or(r.Model, "(no model)"), withInterval(r.Final), withInterval(r.Unadjusted),
				number(r.Answers), number(r.Ineligible), number(r.Failed),
			}
			for _, score := range r.ByBallot {
				cells = append(cells, pick(math.IsNaN(score), "–", fmt.Sprintf("%.1f", 100*score)))
			}
			l.Lines = append(l.Lines, cells)
		}
		all = append(all, l)
	}
	return all
}

func withInterval(s factsboard.Score) string {
	return fmt.Sprintf("%.1f (%.1f–%.1f)", 100*s.Value, 100*s.Low, 100*s.High)
}

const boardNote = "The rank fuses the judges' rankings by Condorcet's rule. Intervals are 95%, by the number of answers. " +
	"A judge that failed, or an answer that is missing, scores 0."
