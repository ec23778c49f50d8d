package model

import (
	"context"
	"fmt"
	"slices"

	"plumbline/pkg/model/internal/runtime"
)

// exportedEngine runs a published ONNX file as it is. Such a file gives no hidden states.
type exportedEngine struct {
	session *runtime.Session
	inputs  []runtime.Port
}

// exportedInputs are the inputs that transformers' exporters declare.
var exportedInputs = map[string]func(sequence) []int32{
	"input_ids":      func(s sequence) []int32 { return s.ids },
	"token_type_ids": func(s sequence) []int32 { return s.segments },
	"attention_mask": func(s sequence) []int32 { return slices.Repeat([]int32{1}, len(s.ids)) },
}

func openExported(spec Spec, path string) (engine, error) {
	inputs, outputs, err := runtime.Describe(path)
	if err != nil {
		return nil, unloadable(path, err)
	}
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s has no output", path)
	}
	logits := max(0, slices.IndexFunc(outputs, func(p runtime.Port) bool { return p.Name == "logits" }))
	options := runtime.Options{Outputs: []string{outputs[logits].Name}, Optimize: true}
	for _, input := range inputs {
		if exportedInputs[input.Name] == nil {
			return nil, fmt.Errorf("%s is not a pair classifier: it has the input %q, "+
				"and only input_ids, attention_mask and token_type_ids are known", path, input.Name)
		}
		options.Inputs = append(options.Inputs, input.Name)
	}
	session, err := openSession(path, spec, options)
	return &exportedEngine{session, inputs}, err
}

func (e *exportedEngine) run(ctx context.Context, s sequence) (logits, states []float32, err error) {
	inputs := make([]runtime.Input, len(e.inputs))
	for i, port := range e.inputs {
		inputs[i] = port.Integers(exportedInputs[port.Name](s), 1, int64(len(s.ids)))
	}
	outputs, err := e.session.Run(ctx, inputs...)
	if err != nil {
		return nil, nil, err
	}
	return outputs[0], nil, nil
}

func (e *exportedEngine) close() error { return e.session.Close() }
