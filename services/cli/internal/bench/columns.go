package bench

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"plumbline/services/cli/internal/bench/internal/dataset"
	"plumbline/services/cli/internal/bench/internal/output"
	"plumbline/services/cli/internal/bench/internal/row"
)

// This file follows the columns through a run without running it.

// checkNames refuses a step that would write over a column with a meaning of its own.
func (r *run) checkNames(warn func(string)) error {
	reserved := append([]string{row.Claim, row.Context, row.Label, row.Corrected, row.CorrectModel, row.ExtraOutput}, output.OwnColumns()...)
	for i, s := range r.steps {
		again := slices.ContainsFunc(r.steps[:i], func(other *step) bool { return other.role != corrects && other.role != answers && other.name == s.name })
		switch {
		case s.role == corrects, s.role == answers:
		case slices.Contains(reserved, s.name):
			return fmt.Errorf("%s: %s cannot write the column %q, which has a meaning of its own; choose another name", s.place, s.class, s.name)
		case s.role == splits:
		case again:
			return fmt.Errorf("%s: an earlier processor writes the column %q too; give this one another model_name, such as %s#2", s.place, s.name, s.class)
		case s.role == judges && s.whole == nil && !output.Votes(s.name) && r.origin(i, s.text) == row.Corrected:
			warn(fmt.Sprintf("%s: %s has no vote, as its model_name does not start with %s#", s.place, s.name, s.class))
		}
	}
	return nil
}

// checkColumns refuses a step that reads what neither the dataset nor an earlier step gives.
func (r *run) checkColumns(d *dataset.Dataset, warn func(string)) error {
	have := slices.Clone(d.Columns)
	has := func(column string) bool {
		return slices.ContainsFunc(have, func(name string) bool { return strings.EqualFold(name, column) })
	}
	if s := r.steps[0]; s.role == answers && !slices.ContainsFunc([]string{"question", "user_request", "history", "metadata"}, has) {
		return fmt.Errorf("%s: generate needs the column question or user_request, and the dataset %s has only %.300s", s.place, d.Name, strings.Join(have, ", "))
	} else if s.role == answers && !has(row.Context) {
		warn(fmt.Sprintf("%s: the dataset %s has no column context or context_document, so %s answers with no document", s.place, d.Name, s.name))
	}
	for i, s := range r.steps {
		for _, column := range s.reads() {
			if has(column) {
				continue
			}
			advice := map[string]string{
				row.Corrected: "; put a corrector before it, or have it read the column claim",
				row.Claim:     "; to have models answer its prompts, list them under generate",
			}[column]
			return fmt.Errorf("%s: %s needs the column %q, which neither the dataset %s nor an earlier processor gives; the columns are %.300s%s",
				s.place, s.class, column, d.Name, strings.Join(have, ", "), advice)
		}
		if writer := r.writer(i, s.text); writer != nil && writer.role != corrects && writer.role != answers && (writer.role != splits || s.role == corrects) {
			return fmt.Errorf("%s: %s needs a text, and %s does not write one to the column %q", s.place, s.class, writer.class, s.text)
		}
		have = append(have, s.writes()...)
	}
	return nil
}

// writer is the last of the first n steps to write a column, or nil.
func (r *run) writer(n int, column string) *step {
	for _, s := range slices.Backward(r.steps[:n]) {
		if slices.Contains(s.writes(), column) {
			return s
		}
	}
	return nil
}

// origin is the column whose text a column holds after n steps: itself, or what it was split from.
func (r *run) origin(n int, column string) string {
	if writer := r.writer(n, column); writer != nil && writer.role == splits {
		return r.origin(writer.number-1, writer.text)
	}
	return column
}

// overwrites reports whether two steps write the same column.
func (r *run) overwrites() bool {
	return slices.ContainsFunc(r.steps, func(s *step) bool { return r.writer(s.number-1, s.writes()[0]) != nil })
}

// stamps returns, for each number of steps from none to all, a hash of the input and those steps.
func (r *run) stamps(d *dataset.Dataset) []string {
	stamps := []string{d.Digest}
	for i, s := range r.steps {
		stamps = append(stamps, fmt.Sprintf("%.8x", sha256.Sum256([]byte(stamps[i]+s.identity()))))
	}
	return stamps
}

func (r *run) manifest() output.Manifest {
	var m output.Manifest
	for i, s := range r.steps {
		switch s.role {
		case corrects:
			m.Corrector, m.Original = s.name, cmp.Or(m.Original, s.text)
		case judges, compares:
			m.Metrics = append(m.Metrics, output.Metric{
				Name: s.name, Similarity: s.role == compares, Reads: r.origin(i, s.text), Against: s.context, Revision: s.preferred.Revision,
				Pipeline: s.whole != nil,
			})
		case answers:
			m.Generator = s.name
		case splits:
		}
	}
	m.Original = cmp.Or(m.Original, row.Claim)
	return m
}
