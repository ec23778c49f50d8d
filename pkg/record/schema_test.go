package record_test

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"plumbline/pkg/record"
	"plumbline/schemas"
)

func compile(tb testing.TB, source string) *jsonschema.Schema {
	tb.Helper()
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(source))
	if err != nil {
		tb.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("urn:test", document); err != nil {
		tb.Fatal(err)
	}
	return compiler.MustCompile("urn:test")
}

func eventSchema(tb testing.TB) *jsonschema.Schema { return compile(tb, schemas.Event) }

func validate(schema *jsonschema.Schema, text string) error {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func marshal(tb testing.TB, value any) string {
	tb.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		tb.Fatal(err)
	}
	return string(data)
}

// fill gives every field below v a value that is not zero.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("key"), value)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2026, 12, 25, 10, 0, 0, 1, time.UTC)))
			return
		}
		for _, field := range v.Fields() {
			fill(field)
		}
	case reflect.String:
		v.SetString("image")
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int:
		v.SetInt(1)
	default:
		v.SetFloat(0.5)
	}
}

// constants lists the values of the package's string constants by their type.
func constants(t *testing.T) map[string][]string {
	values := map[string][]string{}
	for _, name := range []string{"claim.go", "result.go", "violation.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			if spec, ok := node.(*ast.ValueSpec); ok && spec.Type != nil && len(spec.Values) == 1 {
				kind := spec.Type.(*ast.Ident).Name
				values[kind] = append(values[kind], strings.Trim(spec.Values[0].(*ast.BasicLit).Value, `"`))
			}
		}
	}
	return values
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Int: "integer", reflect.Float64: "number", reflect.Bool: "boolean",
	reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
}

// compare reports each difference between a Go type and its schema, whichever side has more.
func compare(t *testing.T, path string, goType reflect.Type, schema *jsonschema.Schema, enums map[string][]string) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if goType == reflect.TypeFor[time.Time]() {
		goType = reflect.TypeFor[string]()
	}
	if !slices.Contains(schema.Types.ToStrings(), jsonTypes[goType.Kind()]) {
		t.Errorf("%s: Go has %s, the schema %v", path, goType, schema.Types)
	}
	if values := enums[goType.Name()]; values != nil && !strings.HasSuffix(path, ".kind") {
		if schema.Enum == nil || marshal(t, values) != marshal(t, schema.Enum.Values) {
			t.Errorf("%s: Go has the values %v, the schema %v", path, values, schema.Enum)
		}
	}
	if goType.Kind() == reflect.Slice {
		compare(t, path, goType.Elem(), schema.Items2020, enums)
	}
	if goType.Kind() != reflect.Struct {
		return
	}
	unmatched := maps.Clone(schema.Properties)
	for field := range goType.Fields() {
		name, omit, _ := strings.Cut(field.Tag.Get("json"), ",")
		if unmatched[name] == nil || slices.Contains(schema.Required, name) != (omit == "") {
			t.Errorf("%s.%s: the schema lacks it, or differs on whether it is required", path, name)
			continue
		}
		compare(t, path+"."+name, field.Type, unmatched[name], enums)
		delete(unmatched, name)
	}
	for name := range unmatched {
		t.Errorf("%s.%s: Go lacks it", path, name)
	}
}

func TestSchemasMatchTheTypes(t *testing.T) {
	compare(t, "event", reflect.TypeFor[record.Event](), eventSchema(t), constants(t))
	compare(t, "result", reflect.TypeFor[record.Result](), compile(t, schemas.Result), constants(t))
}

func TestDecoderReadsEveryField(t *testing.T) {
	var event record.Event
	fill(reflect.ValueOf(&event).Elem())
	if got, err := record.DecodeEvent([]byte(marshal(t, event))); err != nil || !reflect.DeepEqual(got, event) {
		t.Errorf("got %+v, %v; want %+v", got, err, event)
	}
}

func TestDecoderAndSchemaAgree(t *testing.T) {
	var events []string
	for _, c := range accepted {
		events = append(events, c.json)
	}
	for _, c := range refused {
		if !c.beyondSchema {
			events = append(events, c.json)
		}
	}
	schema := eventSchema(t)
	for _, value := range []string{`null`, `true`, `1798192800`, `"2026-12-25"`, `[]`, `{}`} {
		for name := range schema.Properties {
			for _, shape := range []string{"V", "[V]", `[{"text":V}]`, `[{"text":"","id":V,"title":V,"model":V}]`, `[{"text":"","role":V,"url":V}]`} {
				members := map[string]json.RawMessage{"response": []byte(`""`)}
				members[name] = []byte(strings.ReplaceAll(shape, "V", value))
				events = append(events, marshal(t, members))
			}
		}
	}
	for _, event := range events {
		_, decodeErr := record.DecodeEvent([]byte(event))
		if schemaErr := validate(schema, event); (decodeErr == nil) != (schemaErr == nil) {
			t.Errorf("%.100s: the decoder says %v, the schema %v", event, decodeErr, schemaErr)
		}
	}
}

// shared reports the first place where a and b point to the same memory.
func shared(path string, a, b reflect.Value) string {
	switch a.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if a.Pointer() == b.Pointer() {
			return path
		}
		if a.Kind() == reflect.Pointer {
			return shared(path, a.Elem(), b.Elem())
		}
		if a.Kind() == reflect.Slice {
			return shared(path, a.Index(0), b.Index(0))
		}
	case reflect.Struct:
		for field, value := range a.Fields() {
			if field.IsExported() {
				if at := shared(path+"."+field.Name, value, b.FieldByIndex(field.Index)); at != "" {
					return at
				}
			}
		}
	default:
	}
	return ""
}

func TestCloneSharesNothing(t *testing.T) {
	var result record.Result
	fill(reflect.ValueOf(&result).Elem())
	clone := result.Clone()
	if at := shared("Result", reflect.ValueOf(result), reflect.ValueOf(clone)); at != "" || !reflect.DeepEqual(result, clone) {
		t.Errorf("the clone differs, or shares %q", at)
	}
}
