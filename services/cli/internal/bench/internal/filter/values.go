package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"plumbline/services/cli/internal/bench/internal/row"
)

// This file gives JSON's values the meaning that they have in Python.

type function func(arguments []any) (any, error)

var functions = map[string]function{
	"len": length,
	"min": overNumbers("min", 1, slices.Min[[]float64]),
	"max": overNumbers("max", 1, slices.Max[[]float64]),
	"abs": overNumbers("abs", 1, func(numbers []float64) float64 { return math.Abs(numbers[0]) }),
	"sum": overNumbers("sum", 0, func(numbers []float64) (sum float64) {
		for _, n := range numbers {
			sum += n
		}
		return sum
	}),
}

func constant(value any) expression { return func(*row.Row) (any, error) { return value, nil } }

func apply(f function, arguments ...expression) expression {
	return func(r *row.Row) (_ any, err error) {
		values := make([]any, len(arguments))
		for i, argument := range arguments {
			if values[i], err = argument(r); err != nil {
				return nil, err
			}
		}
		return f(values)
	}
}

func logical(operator string, left, right expression) expression {
	return func(r *row.Row) (any, error) {
		if value, err := left(r); err != nil || truth(value) == (operator == "or") {
			return value, err
		}
		return right(r)
	}
}

func arithmetic(operator string, left, right expression) expression {
	return apply(func(values []any) (any, error) {
		a, isNumber := number(values[0])
		b, alsoNumber := number(values[1])
		switch {
		case !isNumber || !alsoNumber:
			return nil, mismatch(operator, values[0], values[1])
		case operator == "+":
			return a + b, nil
		case operator == "-":
			return a - b, nil
		case operator == "*":
			return a * b, nil
		case b == 0:
			return nil, errors.New("division by zero")
		}
		return a / b, nil
	}, left, right)
}

func compare(operator string, a, b any) (any, error) {
	switch operator {
	case "==", "!=":
		return equal(a, b) == (operator == "=="), nil
	case "is", "is not":
		return reflect.DeepEqual(a, b) == (operator == "is"), nil
	case "in", "not in":
		found, err := contains(b, a)
		return found == (operator == "in"), err
	}
	x, isNumber := number(a)
	y, alsoNumber := number(b)
	s, isText := a.(string)
	t, alsoText := b.(string)
	if (!isNumber || !alsoNumber) && (!isText || !alsoText) {
		return nil, mismatch(operator, a, b)
	}
	sign := "<=>"[1+cmp.Or(cmp.Compare(x, y), cmp.Compare(s, t))]
	return strings.IndexByte(operator, sign) >= 0, nil
}

func equal(a, b any) bool {
	x, isNumber := number(a)
	y, alsoNumber := number(b)
	return isNumber && alsoNumber && x == y || reflect.DeepEqual(a, b)
}

func contains(whole, part any) (bool, error) {
	text, isText := part.(string)
	switch whole := whole.(type) {
	case []any:
		return slices.ContainsFunc(whole, func(item any) bool { return equal(item, part) }), nil
	case string:
		if isText {
			return strings.Contains(whole, text), nil
		}
	case *row.Row, map[string]any:
		_, found := lookUp(whole, part)
		return found, nil
	}
	return false, mismatch("in", part, whole)
}

func lookUp(whole, key any) (value any, found bool) {
	name, isText := key.(string)
	switch whole := whole.(type) {
	case *row.Row:
		column := whole.Get(name)
		return column.Value(), isText && column.Exists()
	case map[string]any:
		value, found = whole[name]
		return value, isText && found
	case []any:
		at, isNumber := number(key)
		if at < 0 {
			at += float64(len(whole))
		}
		if isNumber && at == math.Trunc(at) && at >= 0 && at < float64(len(whole)) {
			return whole[int(at)], true
		}
	}
	return nil, false
}

func subscript(values []any) (any, error) {
	if value, found := lookUp(values[0], values[1]); found {
		return value, nil
	}
	return nil, fmt.Errorf("%s has no item %#v", kind(values[0]), values[1])
}

func get(values []any) (any, error) {
	switch values[0].(type) {
	case *row.Row, map[string]any:
	default:
		return nil, fmt.Errorf("%s has no .get()", kind(values[0]))
	}
	if value, found := lookUp(values[0], values[1]); found {
		return value, nil
	}
	return append(values, nil)[2], nil
}

func makeList(values []any) (any, error) { return values, nil }

func length(values []any) (any, error) {
	if len(values) == 1 {
		switch value := values[0].(type) {
		case string:
			return float64(utf8.RuneCountInString(value)), nil
		case []any, map[string]any:
			return float64(reflect.ValueOf(value).Len()), nil
		}
	}
	return nil, errors.New("len takes one text, list or dictionary")
}

// overNumbers makes a function that takes numbers, or one list of them.
func overNumbers(name string, least int, reduce func([]float64) float64) function {
	return func(values []any) (any, error) {
		if len(values) == 1 {
			if list, ok := values[0].([]any); ok {
				values = list
			}
		}
		if len(values) < least {
			return nil, fmt.Errorf("%s was given nothing", name)
		}
		numbers := make([]float64, len(values))
		for i, value := range values {
			var ok bool
			if numbers[i], ok = number(value); !ok {
				return nil, fmt.Errorf("%s takes numbers, and was given %s", name, kind(value))
			}
		}
		return reduce(numbers), nil
	}
}

func number(value any) (float64, bool) {
	if value == true {
		return 1, true
	}
	n, ok := value.(float64)
	return n, ok || value == false
}

func truth(value any) bool {
	if size, err := length([]any{value}); err == nil {
		value = size
	}
	n, isNumber := number(value)
	return value != nil && (!isNumber || n != 0)
}

func mismatch(operator string, a, b any) error {
	return fmt.Errorf("%s cannot stand between %s and %s", operator, kind(a), kind(b))
}

func kind(value any) string {
	switch value.(type) {
	case nil:
		return "None"
	case bool, float64:
		return "a number"
	case string:
		return "a text"
	case []any:
		return "a list"
	case *row.Row:
		return "the row"
	}
	return "a dictionary"
}
