package deploy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// publishedSchema is Kubernetes' or KEDA's own schema of a kind, made to refuse unknown fields as kubectl does.
func publishedSchema(t *testing.T, apiVersion, kind string) *jsonschema.Schema {
	t.Helper()
	source, pointer := read(t, installed(t, "api__v1_openapi.json")), "/components/schemas/io.k8s.api.core.v1."+kind
	switch group, version, grouped := strings.Cut(apiVersion, "/"); {
	case group == "keda.sh":
		var err error
		source, err = yaml.YAMLToJSON(read(t, installed(t, "keda.sh_"+strings.ToLower(kind)+"s.yaml")))
		must(t, err)
		if pointer = "/spec/versions/0/schema/openAPIV3Schema"; !bytes.Contains(source, []byte(`"`+version+`"`)) {
			t.Fatalf("KEDA has no %s", apiVersion)
		}
	case grouped:
		source = read(t, installed(t, "apis__"+group+"__"+version+"_openapi.json"))
		pointer = "/components/schemas/io.k8s.api." + group + "." + version + "." + kind
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	must(t, err)
	forbidUnknownFields(document)
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft4)
	must(t, compiler.AddResource("published.json", document))
	schema, err := compiler.Compile("published.json#" + pointer)
	must(t, err)
	return schema
}

func forbidUnknownFields(node any) {
	switch node := node.(type) {
	case []any:
		for _, item := range node {
			forbidUnknownFields(item)
		}
	case map[string]any:
		if node["type"] == "object" && node["properties"] != nil && node["additionalProperties"] == nil {
			node["additionalProperties"] = false
		}
		for _, value := range node {
			forbidUnknownFields(value)
		}
	}
}

func TestManifestsFitThePublishedSchemas(t *testing.T) {
	t.Parallel()
	schemas := map[string]*jsonschema.Schema{}
	for _, o := range append(build(t, "nats"), build(t, "kafka")...) {
		key := o.APIVersion + " " + o.Kind
		if schemas[key] == nil {
			schemas[key] = publishedSchema(t, o.APIVersion, o.Kind)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(o.text))
		must(t, err)
		if err := schemas[key].Validate(value); err != nil {
			t.Errorf("%s %s: %v", o.Kind, o.Metadata.Name, err)
		}
		if spec, ok := value.(map[string]any)["spec"].(map[string]any); ok {
			if spec["replica"] = true; schemas[key].Validate(value) == nil {
				t.Errorf("the schema of %s takes an unknown field", key)
			}
		}
	}
}

// The schema of a ScaledObject takes any metadata, so KEDA lists each scaler's in another file.
func TestTriggersHaveTheParametersOfTheirScalers(t *testing.T) {
	t.Parallel()
	type parameter struct {
		Name, Default                         string
		AllowedValue                          []string
		Optional, MetadataVariableReadable    bool
		TriggerAuthenticationVariableReadable bool
	}
	var published struct {
		Scalers []struct {
			Type       string
			Parameters []parameter
		}
	}
	must(t, json.Unmarshal(read(t, installed(t, "scalers-schema.json")), &published))
	parameters := map[string][]parameter{}
	for _, scaler := range published.Scalers {
		parameters[scaler.Type] = scaler.Parameters
	}

	onKafka := build(t, "kafka")
	for _, trigger := range append(build(t, "nats").scaler(t).Spec.Triggers, onKafka.scaler(t).Spec.Triggers...) {
		known := parameters[trigger.Type]
		for name, value := range trigger.Metadata {
			if !slices.ContainsFunc(known, func(p parameter) bool {
				return p.Name == name && p.MetadataVariableReadable && (p.AllowedValue == nil || slices.Contains(p.AllowedValue, value))
			}) {
				t.Errorf("the scaler %s does not take %s: %s", trigger.Type, name, value)
			}
		}
		for _, p := range known {
			if !p.Optional && p.Default == "" && trigger.Metadata[p.Name] == "" {
				t.Errorf("the scaler %s needs %s", trigger.Type, p.Name)
			}
		}
	}
	login := onKafka.scaler(t).Spec.Triggers[0].AuthenticationRef.Name
	for _, secret := range onKafka.find(t, "TriggerAuthentication", login).Spec.SecretTargetRef {
		if !slices.ContainsFunc(parameters["kafka"], func(p parameter) bool { return p.Name == secret.Parameter && p.TriggerAuthenticationVariableReadable }) {
			t.Errorf("the scaler kafka takes no secret %s", secret.Parameter)
		}
	}
}
