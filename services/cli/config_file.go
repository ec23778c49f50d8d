package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/yamlfile"
)

// fileValue is a setting's value in the file, and its place there as "file:line: key".
type fileValue struct {
	text, place string
}

// readConfigFile returns the values of a YAML file by key, or none if path is empty.
func readConfigFile(path string, settings []setting) (map[string]fileValue, error) {
	values := map[string]fileValue{}
	if path == "" {
		return values, nil
	}
	entries, err := configEntries(path)
	if err != nil {
		return nil, err
	}
	keys := make([]string, len(settings))
	for i, s := range settings {
		keys[i] = s.key
	}
	for _, entry := range entries {
		key := entry.Key.GetToken()
		line := fmt.Sprintf("%s:%d", path, key.Position.Line)
		if !slices.Contains(keys, key.Value) {
			return nil, fmt.Errorf("%s: unknown key %q; the keys are %s", line, key.Value, strings.Join(keys, ", "))
		}
		var text string
		if err := yaml.NodeToValue(entry.Value, &text); err != nil {
			return nil, fmt.Errorf("%s: %s takes a single value", line, key.Value)
		}
		values[key.Value] = fileValue{resolveConfigPath(path, key.Value, text), line + ": " + key.Value}
	}
	return values, nil
}

func configEntries(path string) ([]*ast.MappingValueNode, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the configuration: %w", err)
	}
	bodies, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	var entries []*ast.MappingValueNode
	for _, body := range bodies {
		mapping, ok := body.(*ast.MappingNode)
		if !ok {
			return nil, fmt.Errorf("%s:%d: expected lines of the form key: value", path, body.GetToken().Position.Line)
		}
		entries = append(entries, mapping.Values...)
	}
	return entries, nil
}

// resolveConfigPath makes a path in the file mean the same from every working folder. No shell
// has seen the value, so it expands ~ too.
func resolveConfigPath(file, key, value string) string {
	isPath := key == "data" || key == "pipeline" && strings.ContainsAny(value, "./")
	if !isPath || value == "" || filepath.IsAbs(value) {
		return value
	}
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return filepath.Join(filepath.Dir(file), value)
}
