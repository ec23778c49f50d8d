package bench

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/bench/internal/row"
)

// This file has the key "generate", which makes a run for each model: the model answers, and the processors follow.

// answerTokens is the default length of a generated answer. One that is cut off fails its row.
const answerTokens = 8000

var notInFolderName = regexp.MustCompile(`^\.|[^\pL\pN._-]+`)

// perModel returns the runs that the file stands for. They share the processors.
func (p *runParser) perModel() (runs []*run, err error) {
	if p.generate == nil {
		return []*run{&p.run}, nil
	}
	list, ok := p.generate.Value.(*ast.SequenceNode)
	if !ok || len(list.Values) == 0 {
		return nil, fmt.Errorf(`%s: generate: expected a list of models, as in [{model: qwen3, base_url: "http://localhost:11434/v1"}]`, p.place(p.generate.Key))
	}
	for _, s := range p.run.steps {
		s.number++
	}
	for _, node := range list.Values {
		s, err := p.generator(node)
		if err != nil {
			return nil, err
		}
		r := p.run
		r.folder, r.steps = filepath.Join(r.output, notInFolderName.ReplaceAllString(s.name, "_")), slices.Concat([]*step{s}, r.steps)
		if slices.ContainsFunc(runs, func(other *run) bool { return strings.EqualFold(other.folder, r.folder) }) {
			return nil, fmt.Errorf("%s: generate: an earlier model is called %s too; give this one a model_name", s.place, s.name)
		}
		runs = append(runs, &r)
	}
	return runs, nil
}

// generator keeps its replies on disk, so that a change of judges, which starts the rows afresh, does not pay for them again.
func (p *runParser) generator(node ast.Node) (*step, error) {
	s := &step{place: p.place(node), number: 1, class: "generate", role: answers, whole: &whole{}}
	var given map[string]any
	if p.decoder.DecodeFromNode(node, &given) != nil {
		return nil, fmt.Errorf("%s: generate: expected a model's settings, such as model and base_url", s.place)
	}
	own := &parameters{given: maps.Clone(given), warn: func(text string) { p.warn(s.place + ": generate: " + text) }}
	s.readPace(own)
	model := s.withLLM(own, settings{"max_tokens": answerTokens, "cache": settings{"dir": filepath.Join(p.run.output, ".replies")}})
	s.stages = []settings{own.pass(settings{"stage": "generate", "models": []settings{model}, "temperature": 0}, "temperature", "timeout")}
	name, _ := model["model"].(string)
	s.name = cmp.Or(own.text("model_name", ""), name)
	if err := own.finish(); err != nil {
		return nil, fmt.Errorf("%s: generate: %w", s.place, err)
	}
	return s, s.compile(p.run.file, node.GetToken().Position.Line, p.kinds)
}

func (s *step) setGenerated(r *row.Row, result *record.Result) error {
	if sample := result.Generated[0]; sample.Error != "" {
		return errors.New(sample.Error)
	}
	s.setAnswer(r, result.Generated[0].Text)
	return nil
}

// setAnswer clears the label, which was about another answer.
func (s *step) setAnswer(r *row.Row, answer any) {
	r.Set(row.Claim, answer)
	r.Set(row.Model, s.name)
	r.Set(row.Label, nil)
}
