package pipeline

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	exprparser "github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"

	"plumbline/pkg/record"
)

// condition is a compiled "when". It sees the fields of event and result under their JSON names.
type condition struct {
	program *vm.Program
	// canonical is the source with its spacing and quotes made regular.
	canonical string
	// fields are the ones that it reads, so that a run converts no others.
	fields []string
}

// fieldParts says which part of the result must have been given before a field means anything.
var fieldParts = map[string]Part{
	"claims":  Claims,
	"verdict": Verdict, "score": Verdict, "risk": Verdict, "coverage": Verdict, "spans": Verdict, "reason": Verdict,
	"corrected": Correction, "edits": Correction, "correction_error": Correction,
	"recheck": Recheck, "violations": Violations,
}

// fieldValues holds the fields that have few values, so that a misspelt one is not just never equal.
var fieldValues = map[string][]string{
	"verdict": texts(record.Verdicts()...),
	"risk":    texts(record.RiskLow, record.RiskMedium, record.RiskHigh),
	"role":    texts(record.RoleLive, record.RoleShadow, record.RoleReplay),
}

func texts[T ~string](values ...T) (all []string) {
	for _, value := range values {
		all = append(all, string(value))
	}
	return all
}

// recordFields finds each field in a record.Record, and recordTypes gives its type.
var recordFields, recordTypes = func() (map[string][]int, types.Map) {
	paths, env := map[string][]int{}, types.Map{}
	for _, name := range []string{"Result", "Event"} {
		half, _ := reflect.TypeFor[record.Record]().FieldByName(name)
		for field := range half.Type.Fields() {
			paths[jsonName(field)] = slices.Concat(half.Index, field.Index)
			env[jsonName(field)] = exprType(field.Type)
		}
	}
	return paths, env
}()

func compileCondition(source string) (*condition, error) {
	tree, err := exprparser.Parse(source)
	if err != nil {
		return nil, exprError(err)
	}
	var uses usage
	if ast.Walk(&tree.Node, &uses); uses.err != nil {
		return nil, uses.err
	}
	program, err := expr.Compile(source, expr.Env(recordTypes), expr.AsBool())
	if err != nil {
		return nil, exprError(err)
	}
	return &condition{program: program, canonical: tree.Node.String(), fields: uses.fields}, nil
}

func (c *condition) holds(rec *record.Record) (bool, error) {
	env := make(map[string]any, len(c.fields))
	for _, name := range c.fields {
		env[name] = exprValue(reflect.ValueOf(rec).Elem().FieldByIndex(recordFields[name]))
	}
	// A skipped corrector has changed nothing, and "corrected != response" must say so.
	if rec.Result.Corrected == nil {
		env["corrected"] = rec.Event.Response
	}
	value, err := expr.Run(c.program, env)
	if err != nil {
		return false, fmt.Errorf("when: %w", exprError(err))
	}
	holds, ok := value.(bool)
	if !ok {
		return false, fmt.Errorf("when: expected true or false, got %v", value)
	}
	return holds, nil
}

// exprError puts the library's error, which draws the source over several lines, on one.
func exprError(err error) error {
	located, ok := errors.AsType[*file.Error](err)
	if !ok {
		return err
	}
	if name, ok := strings.CutPrefix(located.Message, "unknown name "); ok {
		return fmt.Errorf("unknown field %q; %s", name, suggest(name, slices.Sorted(maps.Keys(recordFields))))
	}
	return errors.New(located.Message)
}

// usage collects the fields that an expression reads, and checks the values that it compares them with.
type usage struct {
	fields []string
	err    error
}

func (u *usage) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if n.Value == "$env" {
			u.err = errors.New("$env is not available; name the field itself")
		}
		if _, ok := recordFields[n.Value]; ok && !slices.Contains(u.fields, n.Value) {
			u.fields = append(u.fields, n.Value)
		}
	case *ast.BinaryNode:
		if n.Operator == "==" || n.Operator == "!=" || n.Operator == "in" {
			u.compare(n.Left, n.Right)
			u.compare(n.Right, n.Left)
		}
	}
}

func (u *usage) compare(field, value ast.Node) {
	name, ok := field.(*ast.IdentifierNode)
	if !ok || fieldValues[name.Value] == nil {
		return
	}
	choices := fieldValues[name.Value]
	switch v := value.(type) {
	case *ast.ArrayNode:
		for _, item := range v.Nodes {
			u.compare(field, item)
		}
	case *ast.StringNode:
		if v.Value != "" && !slices.Contains(choices, v.Value) {
			u.err = fmt.Errorf("%s is never %q; %s", name.Value, v.Value, suggest(v.Value, choices))
		}
	case *ast.IdentifierNode:
		if slices.Contains(choices, v.Value) {
			u.err = fmt.Errorf("put %q in quotes", v.Value)
		}
	}
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// exprType is the type of what exprValue gives.
func exprType(t reflect.Type) types.Type {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return exprType(t.Elem())
	case kind == reflect.String:
		return types.String
	case kind == reflect.Slice:
		return types.Array(exprType(t.Elem()))
	case kind == reflect.Struct && t != reflect.TypeFor[time.Time]():
		fields := types.Map{}
		for field := range t.Fields() {
			fields[jsonName(field)] = exprType(field.Type)
		}
		return fields
	default:
		return types.TypeOf(reflect.Zero(t).Interface())
	}
}

// exprValue gives a value the shape that it has in JSON, except that no field is left out.
func exprValue(v reflect.Value) any {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer && v.IsNil():
		return nil
	case kind == reflect.Pointer:
		return exprValue(v.Elem())
	case kind == reflect.String:
		return v.String()
	case kind == reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = exprValue(v.Index(i))
		}
		return items
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		fields := make(map[string]any, v.NumField())
		for field, value := range v.Fields() {
			fields[jsonName(field)] = exprValue(value)
		}
		return fields
	default:
		return v.Interface()
	}
}
