package rules

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml/ast"

	"plumbline/internal/amount"
)

// field reads the value of one key.
type field func(ast.Node) error

// fields are the keys that a mapping may have.
type fields map[string]field

// fault is a mistake on a line.
type fault struct {
	line int
	text string
}

func (f *fault) Error() string { return fmt.Sprintf("%d: %s", f.line, f.text) }

func faultAt(node ast.Node, format string, args ...any) error {
	return &fault{node.GetToken().Position.Line, fmt.Sprintf(format, args...)}
}

// entries returns the keys and values of a mapping.
func entries(node ast.Node) ([]*ast.MappingValueNode, error) {
	mapping, ok := node.(*ast.MappingNode)
	if !ok {
		return nil, faultAt(node, "expected lines of the form key: value, with no anchors or aliases")
	}
	return mapping.Values, nil
}

// read gives each entry to its field. what names the mapping, such as "a rate rule".
func (f fields) read(node ast.Node, what string, required ...string) error {
	given, err := entries(node)
	if err != nil {
		return err
	}
	for _, entry := range given {
		key := entry.Key.GetToken().Value
		if f[key] == nil {
			return faultAt(entry.Key, "unknown key %.30q; %s takes %s", key, what, strings.Join(slices.Sorted(maps.Keys(f)), ", "))
		}
		if err := locate(entry, f[key](entry.Value)); err != nil {
			return err
		}
	}
	for _, key := range required {
		if lookUp(node, key) == nil {
			return faultAt(node, "%s needs the key %q", what, key)
		}
	}
	return nil
}

// locate gives an error the entry's line and key, unless it has a line.
func locate(entry *ast.MappingValueNode, err error) error {
	if _, located := errors.AsType[*fault](err); err == nil || located {
		return err
	}
	return faultAt(entry.Key, "%s: %v", entry.Key.GetToken().Value, err)
}

func lookUp(node ast.Node, key string) *ast.MappingValueNode {
	given, _ := entries(node)
	for _, entry := range given {
		if entry.Key.GetToken().Value == key {
			return entry
		}
	}
	return nil
}

// readType reads the key "type" ahead of the others, which depend on it.
func readType(node ast.Node, what string, target *string, types ...string) error {
	if _, err := entries(node); err != nil {
		return err
	}
	entry := lookUp(node, "type")
	if entry == nil {
		return faultAt(node, "%s needs a type: %s", what, strings.Join(types, ", "))
	}
	return locate(entry, choice(target, types...)(entry.Value))
}

func alreadyRead(ast.Node) error { return nil }

// scalar takes a value as it was typed, so that 1.10 and 007 stay what they are.
func scalar(read func(string) error) field {
	return func(node ast.Node) error {
		switch node.(type) {
		case *ast.StringNode, *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
			return read(node.GetToken().Value)
		default:
			return errors.New("expected a single value")
		}
	}
}

// list takes a single value as a list of one, and none as an empty one.
func list(item field) field {
	return func(node ast.Node) error {
		sequence, ok := node.(*ast.SequenceNode)
		if node.Type() == ast.NullType {
			return nil
		} else if !ok {
			return item(node)
		}
		for _, value := range sequence.Values {
			if err := item(value); err != nil {
				return err
			}
		}
		return nil
	}
}

func choice(target *string, choices ...string) field {
	return scalar(func(text string) error {
		if *target = strings.ToLower(text); !slices.Contains(choices, *target) {
			return fmt.Errorf("expected one of %s", strings.Join(choices, ", "))
		}
		return nil
	})
}

var namePattern = regexp.MustCompile(`^[\pL\pM\pN_. -]{1,64}$`)

// name refuses one that is taken, and takes it.
func name(target *string, taken map[string]bool) field {
	return scalar(func(text string) error {
		if !namePattern.MatchString(text) {
			return errors.New("expected up to 64 letters, digits, spaces, dots, hyphens and underscores")
		}
		if taken[text] {
			return fmt.Errorf("%q is taken", text)
		}
		*target, taken[text] = text, true
		return nil
	})
}

// longest keeps every span of time within the life of the store's marks.
const longest = 30 * 24 * time.Hour

func duration(target *time.Duration, least time.Duration) field {
	return scalar(func(text string) (err error) {
		if *target, err = amount.Duration(text); err == nil && (*target < least || *target > longest) {
			return fmt.Errorf("expected from %s to 30d", least)
		}
		return err
	})
}

func whole(target *uint64, most uint64) field {
	return scalar(func(text string) (err error) {
		if *target, err = strconv.ParseUint(text, 10, 64); err != nil || *target > most {
			return fmt.Errorf("expected a whole number from 0 to %d", most)
		}
		return nil
	})
}

// The three units of a threshold.

func share(target *float64) field {
	return scalar(func(text string) (err error) {
		if *target, err = amount.Share(text); err == nil && *target == 1 {
			return errors.New("no share is above 100%; for one in a hundred, write 1%")
		}
		return err
	})
}

func seconds(target *float64) field {
	return scalar(func(text string) error {
		length, err := amount.Duration(text)
		*target = length.Seconds()
		return err
	})
}

func count(target *float64) field {
	return func(node ast.Node) error {
		var n uint64
		err := whole(&n, mostCount)(node)
		*target = float64(n)
		return err
	}
}

const mostCount = 1_000_000_000
