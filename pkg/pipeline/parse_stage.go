package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
)

// defaultTimeout leaves room for a book-length context on a busy CPU.
const defaultTimeout = 10 * time.Minute

// commonKeys are the keys that every stage takes. All others are the stage's own settings.
var commonKeys = []string{"stage", "name", "when", "timeout", "fuse"}

// stageEntry is one item of "stages": a bare name, or keys.
type stageEntry struct {
	kind   ast.Node
	common map[string]*ast.MappingValueNode
	own    []*ast.MappingValueNode
}

func (p *parser) stage(node ast.Node) error {
	entry, err := p.splitEntry(node)
	if err != nil {
		return err
	}
	kind, err := p.kind(entry.kind)
	if err != nil {
		return err
	}
	s := &step{kind: kind.Name, settings: kind.Defaults()}
	if err := p.settings(s, entry); err != nil {
		return err
	}
	for _, part := range slices.Concat(s.Needs, s.After) {
		if !p.pipeline.Gives(part) {
			return p.errorAt(entry.kind, "%s needs the %s, which no earlier stage gives%s", s.kind, part, p.givers(part))
		}
	}
	var fuse bool
	var nameErr, whenErr, timeoutErr, fuseErr error
	s.name, nameErr = p.stageName(kind.Name, entry.common["name"])
	s.when, whenErr = p.when(entry.common["when"])
	s.timeout, timeoutErr = p.timeout(entry.common["timeout"])
	fuse, fuseErr = p.fuse(entry.common["fuse"])
	if err := cmp.Or(nameErr, whenErr, timeoutErr, fuseErr); err != nil {
		return err
	}
	p.pipeline.add(s, fuse)
	return nil
}

func (p *parser) splitEntry(node ast.Node) (stageEntry, error) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return stageEntry{kind: node}, nil
	}
	entry := stageEntry{common: map[string]*ast.MappingValueNode{}}
	for _, value := range mapping.Values {
		if key := keyOf(value); slices.Contains(commonKeys, key) {
			entry.common[key] = value
		} else {
			entry.own = append(entry.own, value)
		}
	}
	if entry.common["stage"] == nil {
		return entry, p.errorAt(node, `this item does not say which stage it is; start it with "- stage: NAME" and put its settings below that`)
	}
	entry.kind = entry.common["stage"].Value
	return entry, nil
}

func (p *parser) kind(node ast.Node) (Kind, error) {
	names := make([]string, len(p.kinds))
	for i, kind := range p.kinds {
		names[i] = kind.Name
	}
	var name string
	if err := p.decoder.DecodeFromNode(node, &name); err != nil || name == "" {
		return Kind{}, p.errorAt(node, "expected the name of a stage; choose from %s", strings.Join(names, ", "))
	}
	if i := slices.Index(names, name); i >= 0 {
		return p.kinds[i], nil
	}
	return Kind{}, p.errorAt(node, "unknown stage %q; %s", name, suggest(name, names))
}

// givers tells which stages would give a missing part.
func (p *parser) givers(part Part) string {
	var names []string
	for _, kind := range p.kinds {
		if description, err := kind.Defaults().Describe(); err == nil && slices.Contains(description.Gives, part) {
			names = append(names, kind.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "; put " + names[0] + " before it"
}

func (p *parser) settings(s *step, entry stageEntry) (err error) {
	for _, value := range entry.own {
		if key, keys := keyOf(value), yamlKeys(reflect.TypeOf(s.settings)); !slices.Contains(keys, key) {
			return p.errorAt(value.Key, "%s has no setting %q; %s", s.kind, key, suggest(key, append(keys, commonKeys...)))
		}
		if value.Value.Type() == ast.NullType {
			return p.errorAt(value.Key, "%s: the value is missing", keyOf(value))
		}
	}
	if len(entry.own) > 0 {
		if err := p.decoder.DecodeFromNode(ast.Mapping(entry.kind.GetToken(), false, entry.own...), s.settings); err != nil {
			return p.settingError(s.kind, entry, err)
		}
	}
	if s.Description, err = s.settings.Describe(); err != nil {
		return p.errorAt(entry.blame(err), "%s: %w", s.kind, err)
	}
	return nil
}

func (p *parser) settingError(kind string, entry stageEntry, err error) error {
	located, ok := errors.AsType[yaml.Error](err)
	if !ok || located.GetToken() == nil {
		return p.errorAt(entry.blame(err), "%s: %w", kind, err)
	}
	problem := located.GetMessage()
	if mismatch, ok := errors.AsType[*yaml.TypeError](err); ok {
		problem = fmt.Sprintf("expected %s, got %q", typeName(mismatch.DstType), located.GetToken().Value)
	}
	return fmt.Errorf("%s:%d: %s: %s", p.file, located.GetToken().Position.Line, kind, problem)
}

// blame picks the setting that a stage's error names first, or else the stage.
func (e stageEntry) blame(err error) ast.Node {
	for word := range strings.FieldsSeq(err.Error()) {
		for _, value := range e.own {
			if keyOf(value) == strings.Trim(word, `:,"`) {
				return value.Key
			}
		}
	}
	return e.kind
}

// yamlKeys lists the keys of a settings struct as the YAML library reads its tags.
func yamlKeys(t reflect.Type) (keys []string) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(cmp.Or(field.Tag.Get("yaml"), field.Tag.Get("json")), ",")
		switch {
		case strings.Contains(options, "inline"):
			keys = append(keys, yamlKeys(field.Type)...)
		case field.IsExported() && name != "-":
			keys = append(keys, cmp.Or(name, strings.ToLower(field.Name)))
		}
	}
	return keys
}

func typeName(t reflect.Type) string {
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[time.Duration]():
		return `a duration such as "30s"`
	case zero.CanInt(), zero.CanUint():
		return "a whole number"
	case zero.CanFloat():
		return "a number"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "text"
	case t.Kind() == reflect.Slice:
		return "a list"
	default:
		return "keys and values"
	}
}

// stageName is the entry's own name, or the stage's with a number if it is used again.
func (p *parser) stageName(kind string, entry *ast.MappingValueNode) (string, error) {
	if entry == nil {
		name := kind
		for n := 2; p.pipeline.hasStep(name); n++ {
			name = fmt.Sprintf("%s-%d", kind, n)
		}
		return name, nil
	}
	name, err := p.name(entry)
	if err == nil && p.pipeline.hasStep(name) {
		return "", p.errorAt(entry.Key, "name: an earlier stage is called %q too", name)
	}
	return name, err
}

func (p *parser) when(entry *ast.MappingValueNode) (when *condition, err error) {
	if entry == nil {
		return when, nil
	}
	var source string
	if err := p.decoder.DecodeFromNode(entry.Value, &source); err != nil || strings.TrimSpace(source) == "" {
		return nil, p.errorAt(entry.Key, `when: expected a condition such as verdict == "hallucinated"`)
	}
	if entry.Value.Type() == ast.TagType {
		return nil, p.errorAt(entry.Key, `when: YAML takes a leading "!" for a tag; write "not" or put the condition in quotes`)
	}
	if when, err = compileCondition(source); err != nil {
		return nil, p.errorAt(entry.Key, "when: %w", err)
	}
	for _, field := range when.fields {
		if part, ok := fieldParts[field]; ok && !p.pipeline.Gives(part) {
			return nil, p.errorAt(entry.Key, "when: no earlier stage gives %q%s", field, p.givers(part))
		}
	}
	return when, nil
}

func (p *parser) timeout(entry *ast.MappingValueNode) (time.Duration, error) {
	if entry == nil {
		return defaultTimeout, nil
	}
	var timeout time.Duration
	if err := p.decoder.DecodeFromNode(entry.Value, &timeout); err != nil || timeout <= 0 {
		return 0, p.errorAt(entry.Key, `%s: expected a duration above zero with its unit, such as "30s" or "2m"`, keyOf(entry))
	}
	return timeout, nil
}

func (p *parser) fuse(entry *ast.MappingValueNode) (fuse bool, err error) {
	if entry == nil {
		return false, nil
	}
	if err := p.decoder.DecodeFromNode(entry.Value, &fuse); err != nil {
		return false, p.errorAt(entry.Key, "fuse: expected true or false")
	}
	if fuse && len(p.pipeline.steps) == 0 {
		return false, p.errorAt(entry.Key, "fuse: joins a stage to the one before it, and this is the first")
	}
	return fuse, nil
}
