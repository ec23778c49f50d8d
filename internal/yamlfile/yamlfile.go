// Package yamlfile parses YAML as editors save it, and names the file and line of a fault.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Parse returns the body of each document that has one. The file's name is used only in errors.
func Parse(file string, source []byte) ([]ast.Node, error) {
	source, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	if err != nil {
		return nil, Locate(file, err)
	}
	// The YAML library counts a comment's CRLF as two lines.
	parsed, err := parser.ParseBytes(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), 0)
	if err != nil {
		return nil, Locate(file, err)
	}
	var bodies []ast.Node
	for _, document := range parsed.Docs {
		if document.Body != nil && document.Body.Type() != ast.DirectiveType {
			bodies = append(bodies, document.Body)
		}
	}
	return bodies, nil
}

// Locate turns an error of the YAML library into one line that starts with "file:line:".
func Locate(file string, err error) error {
	if located, ok := errors.AsType[yaml.Error](err); ok && located.GetToken() != nil {
		return fmt.Errorf("%s:%d: not valid YAML: %s", file, located.GetToken().Position.Line, located.GetMessage())
	}
	return fmt.Errorf("%s:1: not valid YAML: %w", file, err)
}
