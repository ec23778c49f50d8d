package bench

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/yamlfile"
	"plumbline/pkg/pipeline"
	"plumbline/services/cli/internal/bench/internal/row"
)

// run is a run file that has been checked. Nothing is loaded yet.
type run struct {
	file string
	// output is the output_path. folder is the same or, where models answer, one model's folder in it.
	output, folder string
	datasets       []string
	steps          []*step
}

// runParser turns one of HCMBench's run files into a run.
type runParser struct {
	run     run
	kinds   []pipeline.Kind
	warn    func(string)
	decoder *yaml.Decoder // knows the file's anchors
	// generate is nil unless the file has that key.
	generate *ast.MappingValueNode
}

func readRun(file string, kinds []pipeline.Kind, warn func(string)) ([]*run, error) {
	source, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	bodies, err := yamlfile.Parse(file, source)
	if err != nil {
		return nil, err
	}
	if len(bodies) != 1 || bodies[0].Type() != ast.MappingType {
		return nil, fmt.Errorf("%s:1: expected one YAML document with output_path, eval_datasets and pipeline", file)
	}
	p := &runParser{run: run{file: file}, kinds: kinds, warn: warn, decoder: yaml.NewDecoder(bytes.NewReader(nil))}
	if err := p.decoder.DecodeFromNode(bodies[0], new(any)); err != nil {
		return nil, yamlfile.Locate(file, err)
	}
	root, _ := bodies[0].(*ast.MappingNode)
	for _, entry := range root.Values {
		if err := p.entry(entry); err != nil {
			return nil, err
		}
	}
	switch {
	case p.run.output == "":
		return nil, fmt.Errorf("%s: output_path is missing: name a folder for the results", file)
	case len(p.run.datasets) == 0:
		return nil, fmt.Errorf("%s: eval_datasets is missing: list published sets or files", file)
	case len(p.run.steps) == 0 && p.generate == nil:
		return nil, fmt.Errorf("%s: pipeline is missing: list the processors", file)
	}
	p.run.folder = p.run.output
	return p.perModel()
}

func (p *runParser) entry(entry *ast.MappingValueNode) error {
	place := p.place(entry.Key)
	switch key := entry.Key.GetToken().Value; key {
	case "output_path":
		if p.decoder.DecodeFromNode(entry.Value, &p.run.output) != nil {
			return fmt.Errorf("%s: output_path: expected a folder", place)
		}
	case "eval_datasets":
		if p.decoder.DecodeFromNode(entry.Value, &p.run.datasets) != nil || slices.Contains(p.run.datasets, "") {
			return fmt.Errorf(`%s: eval_datasets: expected a list, with "- " before each name or path`, place)
		}
	case "generate":
		p.generate = entry
	case "pipeline":
		list, ok := entry.Value.(*ast.SequenceNode)
		if !ok {
			return fmt.Errorf(`%s: pipeline: expected a list, with "- " before each processor`, place)
		}
		for _, node := range list.Values {
			if err := p.processor(node); err != nil {
				return err
			}
		}
	default:
		p.warn(fmt.Sprintf("%s: the key %q is unknown and has no effect", place, key))
	}
	return nil
}

func (p *runParser) processor(node ast.Node) error {
	s := &step{place: p.place(node), number: len(p.run.steps) + 1}
	class, given, err := p.classAndParameters(node)
	if err != nil {
		return fmt.Errorf("%s: %w", s.place, err)
	}
	s.class = class
	parameters := &parameters{given: maps.Clone(given), warn: func(text string) { p.warn(s.place + ": " + class + ": " + text) }}
	latest := row.Claim
	if p.run.writer(len(p.run.steps), row.Corrected) != nil {
		latest = row.Corrected
	}
	if err := s.configure(parameters, latest); err != nil {
		return fmt.Errorf("%s: %w", s.place, err)
	}
	check := s.compile
	if s.whole != nil {
		check = s.load
	}
	if err := check(p.run.file, node.GetToken().Position.Line, p.kinds); err != nil {
		return err
	}
	p.run.steps = append(p.run.steps, s)
	return nil
}

func (p *runParser) classAndParameters(node ast.Node) (string, map[string]any, error) {
	var item any
	if err := p.decoder.DecodeFromNode(node, &item); err != nil {
		return "", nil, err
	}
	if class, ok := item.(string); ok {
		return class, nil, nil
	}
	keys, _ := item.(map[string]any)
	for class, value := range keys {
		if given, ok := value.(map[string]any); len(keys) == 1 && (ok || value == nil) {
			return class, given, nil
		}
	}
	return "", nil, errors.New(`expected "- Processor:", with its parameters below it and indented further than its name`)
}

func (p *runParser) place(node ast.Node) string {
	return fmt.Sprintf("%s:%d", p.run.file, node.GetToken().Position.Line)
}
