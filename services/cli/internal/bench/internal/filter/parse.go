// Package filter reads HCMBench's filter_exp, a Python lambda over the row, without running Python.
package filter

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"plumbline/services/cli/internal/bench/internal/row"
)

const (
	maxLength = 4096
	allowed   = "subscripts, .get(), comparisons, in, is, and, or, not, + - * /, len, min, max, sum and abs"
)

var (
	token      = regexp.MustCompile(`'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[\pL_][\pL\d_]*|[<>=!]=|\*\*|//|\S`)
	identifier = regexp.MustCompile(`^[\pL_]`)
	constants  = map[string]any{"True": true, "False": false, "None": nil}
)

// Filter says which rows a processor works on. It is safe for concurrent use.
type Filter struct {
	// Columns lists those that the lambda subscripts the row with.
	Columns []string

	body expression
}

// expression gives nil, a bool, a float64, a string, a []any, a map[string]any or the row itself.
type expression func(*row.Row) (any, error)

// Holds applies the lambda. It fails where Python would raise an exception.
func (f *Filter) Holds(r *row.Row) (bool, error) {
	value, err := f.body(r)
	return err == nil && truth(value), err
}

// parser descends by Python's order of precedence. After its first fault it sees no more tokens.
type parser struct {
	tokens   []string
	argument string
	columns  []string
	err      error
}

// Parse reads a lambda of one argument, such as: lambda x: x['HHEM']['score'] < 0.5.
func Parse(source string) (*Filter, error) {
	if len(source) > maxLength {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", maxLength)
	}
	tokens := token.FindAllString(source, -1)
	if len(tokens) < 3 || tokens[0] != "lambda" || !identifier.MatchString(tokens[1]) || tokens[2] != ":" {
		return nil, errors.New(`expected a lambda of one argument, such as "lambda x: x['HHEM']['score'] < 0.5"`)
	}
	p := &parser{tokens: tokens[3:], argument: tokens[1]}
	body := p.or()
	if len(p.tokens) > 0 {
		p.refuse(p.tokens[0])
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Filter{Columns: p.columns, body: body}, nil
}

func (p *parser) refuse(word string) {
	switch {
	case p.err != nil:
	case word == "":
		p.err = errors.New("the expression ends too soon")
	default:
		p.err = fmt.Errorf("%q cannot stand here; a filter may use %s", word, allowed)
	}
	p.tokens = nil
}

func (p *parser) next() (word string) {
	if len(p.tokens) > 0 {
		word, p.tokens = p.tokens[0], p.tokens[1:]
	}
	return word
}

// take consumes the first of the choices that comes next, and returns it. A choice may be two words.
func (p *parser) take(choices ...string) string {
	for _, choice := range choices {
		if words := strings.Fields(choice); len(words) <= len(p.tokens) && slices.Equal(words, p.tokens[:len(words)]) {
			p.tokens = p.tokens[len(words):]
			return choice
		}
	}
	return ""
}

func (p *parser) expect(word string) {
	if got := p.next(); got != word {
		p.refuse(got)
	}
}

func (p *parser) or() expression  { return p.chain(p.and, logical, "or") }
func (p *parser) and() expression { return p.chain(p.not, logical, "and") }

func (p *parser) not() expression {
	if p.take("not") == "" {
		return p.comparison()
	}
	return apply(func(values []any) (any, error) { return !truth(values[0]), nil }, p.not())
}

// comparison reads a < b < c as a < b and b < c.
func (p *parser) comparison() expression {
	left := p.sum()
	whole := left
	for first := true; ; first = false {
		operator := p.take("==", "!=", "<=", ">=", "<", ">", "in", "not in", "is not", "is")
		if operator == "" {
			return whole
		}
		right := p.sum()
		link := apply(func(values []any) (any, error) { return compare(operator, values[0], values[1]) }, left, right)
		if left = right; first {
			whole = link
		} else {
			whole = logical("and", whole, link)
		}
	}
}

func (p *parser) sum() expression     { return p.chain(p.product, arithmetic, "+", "-") }
func (p *parser) product() expression { return p.chain(p.signed, arithmetic, "*", "/") }

func (p *parser) chain(operand func() expression, join func(string, expression, expression) expression, operators ...string) expression {
	left := operand()
	for operator := p.take(operators...); operator != ""; operator = p.take(operators...) {
		left = join(operator, left, operand())
	}
	return left
}

func (p *parser) signed() expression {
	if p.take("-") != "" {
		return arithmetic("-", constant(0.0), p.signed())
	}
	value := p.atom()
	for {
		switch p.take("[", ". get (", ".") {
		case "[":
			value = apply(subscript, value, p.or())
			p.expect("]")
		case ". get (":
			arguments := p.list(")")
			if len(arguments) != 1 && len(arguments) != 2 {
				p.refuse("get")
			}
			value = apply(get, append([]expression{value}, arguments...)...)
		case ".":
			p.refuse("." + p.next())
		default:
			return value
		}
	}
}

func (p *parser) atom() expression {
	word := p.next()
	if value, ok := literal(word); ok {
		return constant(value)
	}
	switch {
	case word == p.argument:
		p.noteColumn()
		return func(r *row.Row) (any, error) { return r, nil }
	case word == "[":
		return apply(makeList, p.list("]")...)
	case word == "(":
		first := p.or()
		if p.take(",") != "" {
			return apply(makeList, append([]expression{first}, p.list(")")...)...)
		}
		p.expect(")")
		return first
	case functions[word] != nil && p.take("(") != "":
		return apply(functions[word], p.list(")")...)
	}
	p.refuse(word)
	return constant(nil)
}

func (p *parser) noteColumn() {
	if len(p.tokens) >= 3 && p.tokens[0] == "[" && p.tokens[2] == "]" {
		key, _ := literal(p.tokens[1])
		if name, ok := key.(string); ok && !slices.Contains(p.columns, name) {
			p.columns = append(p.columns, name)
		}
	}
}

func (p *parser) list(end string) (items []expression) {
	for p.err == nil && p.take(end) == "" {
		if items = append(items, p.or()); p.take(",") == "" {
			p.expect(end)
			break
		}
	}
	return items
}

func literal(word string) (any, bool) {
	if value, ok := constants[word]; ok || word == "" || identifier.MatchString(word) {
		return value, ok
	}
	if quote := word[0]; len(word) >= 2 && (quote == '\'' || quote == '"') {
		var text []rune
		for rest := word[1 : len(word)-1]; rest != ""; {
			r, _, tail, err := strconv.UnquoteChar(rest, quote)
			if err != nil {
				return nil, false
			}
			text, rest = append(text, r), tail
		}
		return string(text), true
	}
	number, err := strconv.ParseFloat(word, 64)
	return number, err == nil
}
