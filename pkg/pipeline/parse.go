package pipeline

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/yamlfile"
)

const maxNameLength = 64

var (
	validName = regexp.MustCompile(fmt.Sprintf(`^[a-z0-9][a-z0-9_-]{0,%d}$`, maxNameLength-1))
	notInName = regexp.MustCompile(`[^a-z0-9_-]+`)
)

// parser turns one YAML file into a Pipeline.
type parser struct {
	file     string
	kinds    []Kind
	decoder  *yaml.Decoder // knows the file's anchors
	pipeline Pipeline
}

// Parse reads a pipeline from YAML. The file names it in errors, and gives the pipeline its name
// if the YAML has none.
func Parse(file string, source []byte, kinds []Kind) (*Pipeline, error) {
	p := &parser{file: file, kinds: kinds, decoder: yaml.NewDecoder(bytes.NewReader(nil), yaml.Strict())}
	root, err := p.document(source)
	if err != nil {
		return nil, err
	}
	for _, entry := range root.Values {
		switch key := keyOf(entry); key {
		case "name":
			p.pipeline.Name, err = p.name(entry)
		case "stages":
			err = p.stages(entry)
		case "max_processing_time":
			p.pipeline.limit, err = p.timeout(entry)
		default:
			err = p.errorAt(entry.Key, "unknown key %q; %s", key, suggest(key, []string{"name", "stages", "max_processing_time"}))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(p.pipeline.steps) == 0 {
		return nil, p.errorAt(root, `a pipeline needs "stages", a list of at least one stage`)
	}
	if p.pipeline.Name == "" {
		if p.pipeline.Name = nameFromFile(file); !validName.MatchString(p.pipeline.Name) {
			return nil, p.errorAt(root, `the file's name cannot name the pipeline; add "name"`)
		}
	}
	p.pipeline.Revision = revision(p.pipeline.steps)
	p.pipeline.findDetection()
	return &p.pipeline, nil
}

func (p *parser) document(source []byte) (*ast.MappingNode, error) {
	bodies, err := yamlfile.Parse(p.file, source)
	if err != nil {
		return nil, err
	}
	if len(bodies) == 0 {
		return nil, fmt.Errorf(`%s:1: the file is empty; a pipeline needs "stages"`, p.file)
	}
	root, ok := bodies[0].(*ast.MappingNode)
	if !ok {
		return nil, p.errorAt(bodies[0], `expected the keys "name" and "stages"`)
	}
	if len(bodies) > 1 {
		return nil, p.errorAt(bodies[1], "a second YAML document starts here; a file holds one pipeline")
	}
	if err := p.decoder.DecodeFromNode(root, new(any)); err != nil {
		return nil, yamlfile.Locate(p.file, err)
	}
	return root, nil
}

func (p *parser) stages(entry *ast.MappingValueNode) error {
	list, ok := unanchored(entry.Value).(*ast.SequenceNode)
	if !ok {
		return p.errorAt(entry.Key, `stages: expected a list, with "- " before each stage`)
	}
	for _, node := range list.Values {
		if err := p.stage(unanchored(node)); err != nil {
			return err
		}
	}
	return nil
}

func (p *parser) name(entry *ast.MappingValueNode) (string, error) {
	var name string
	if err := p.decoder.DecodeFromNode(entry.Value, &name); err != nil || !validName.MatchString(name) {
		return "", p.errorAt(entry.Key, `name: expected up to %d of a-z, 0-9, "-" and "_", as it becomes part of a topic`, maxNameLength)
	}
	return name, nil
}

func nameFromFile(file string) string {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return strings.Trim(notInName.ReplaceAllString(strings.ToLower(stem), "-"), "-_")
}

func (p *parser) errorAt(node ast.Node, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %w", p.file, node.GetToken().Position.Line, fmt.Errorf(format, args...))
}

func keyOf(entry *ast.MappingValueNode) string { return entry.Key.GetToken().Value }

func unanchored(node ast.Node) ast.Node {
	if anchor, ok := node.(*ast.AnchorNode); ok {
		return anchor.Value
	}
	return node
}
