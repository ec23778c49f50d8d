package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"plumbline/services/cli/internal/bench/internal/row"
)

// Manifest says what a run's columns mean.
type Manifest struct {
	// Generator is the model that wrote the answers, if the run had one do so.
	Generator string `json:"generator,omitempty"`
	// Corrector is the name of the last one, and Original the column that the first one read.
	Corrector string   `json:"corrector,omitempty"`
	Original  string   `json:"original"`
	Metrics   []Metric `json:"metrics"`
}

// Metric is a column of scores.
type Metric struct {
	Name string `json:"name"`
	// Similarity is set where it measures likeness, and not factuality.
	Similarity bool `json:"similarity,omitempty"`
	// Pipeline is set where it holds the results of a whole pipeline.
	Pipeline bool `json:"pipeline,omitempty"`
	// Reads is the column whose text it scores, whole or in parts.
	Reads string `json:"reads"`
	// Against is the column that it holds that text against, if that is known.
	Against string `json:"against"`
	// Revision is a hash of its method, model and prompt.
	Revision string `json:"revision"`
}

// Finished is the complete output of one run on one dataset.
type Finished struct {
	Path string
	Manifest
}

// Find lists the folders of finished output: path itself, a run's datasets in it, or those of several runs.
func Find(path string) ([]string, error) { return find(path, 2) }

func find(path string, depth int) (found []string, err error) {
	if _, err := os.Stat(filepath.Join(path, correctedFile)); err == nil {
		return []string{path}, nil
	}
	if depth == 0 {
		return nil, nil
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), asidePrefix) {
			below, err := find(filepath.Join(path, entry.Name()), depth-1)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		}
	}
	return found, err
}

// Load reads a folder's manifest. HCMBench's own output has none, so its first row says what it holds.
func Load(ctx context.Context, path string) (Finished, error) {
	f := Finished{Path: path}
	data, err := os.ReadFile(filepath.Join(path, manifestFile))
	if err == nil {
		if err = json.Unmarshal(data, &f.Manifest); err != nil {
			err = fmt.Errorf("%s: %w", filepath.Join(path, manifestFile), err)
		}
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	errEnough := errors.New("one row is enough")
	err = f.Each(ctx, func(r *row.Row) error {
		f.Corrector, f.Original = r.Get(row.CorrectModel).Str, row.Claim
		for _, name := range r.Names() {
			if isRouge := family(name) == "Rouge"; (isRouge || Votes(name)) && r.Get(name).IsObject() {
				f.Metrics = append(f.Metrics, Metric{Name: name, Similarity: isRouge, Reads: row.Corrected})
			}
		}
		return errEnough
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return f, err
}

// Each calls each for every row in order, until that fails.
func (f Finished) Each(ctx context.Context, each func(*row.Row) error) error {
	return eachRow(ctx, filepath.Join(f.Path, correctedFile), each)
}

// Votes reports whether a judge's column has a vote. As in HCMBench that goes by its name, up to any "#".
func Votes(name string) bool {
	return slices.Contains([]string{"HHEM", "Minicheck", "AXCEL", "FACTSGJudge", "Detector"}, family(name))
}

func family(name string) string {
	before, _, _ := strings.Cut(name, "#")
	return before
}

// Voters lists the metrics that have a vote.
func (m Manifest) Voters() []Metric {
	return slices.DeleteFunc(slices.Clone(m.Metrics), func(metric Metric) bool { return metric.Similarity || !Votes(metric.Name) })
}
