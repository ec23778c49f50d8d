package model

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"plumbline/pkg/model/internal/graph"
	"plumbline/pkg/model/internal/runtime"
	"plumbline/pkg/model/internal/tokenizer"
	"plumbline/pkg/native"
)

func (l *Library) load(ctx context.Context, spec Spec) (*Classifier, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	defer debug.FreeOSMemory() // parsing and building leave far more garbage than reading ever does
	from := source{l.hub, spec.Name, spec.Revision}
	configData, err := from.read(ctx, configFile)
	if err != nil {
		return nil, err
	}
	config, err := graph.ParseConfig(configData)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", configFile, err)
	}
	classes, err := classMeanings(config.Labels)
	if err != nil {
		return nil, err
	}
	data, err := from.read(ctx, tokenizerFile)
	if err != nil {
		return nil, err
	}
	t, err := tokenizer.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	paths, err := from.weights(ctx)
	if err != nil {
		return nil, err
	}
	library, err := native.ONNXRuntime(ctx, l.options.Native)
	if err != nil {
		return nil, err
	}
	if err := runtime.Start(library); err != nil {
		return nil, err
	}
	c := &Classifier{format: pairFormat(t), head: pairHead(classes), maxTokens: config.MaxTokens, width: config.Width, threads: make(chan struct{}, spec.Threads)}
	c.engine, err = l.openBuilt(ctx, spec, checkpoint{config, configData, paths})
	return c, err
}

// openSession loads a graph on the device that spec names.
func openSession(path string, spec Spec, options runtime.Options) (*runtime.Session, error) {
	gpu, err := spec.gpu()
	if err != nil {
		return nil, err
	}
	options.CUDA, options.Device = gpu != noGPU, gpu
	session, err := runtime.Open(path, options)
	if errors.Is(err, runtime.ErrNoCUDA) {
		return nil, fmt.Errorf("set device to cpu, or point PLUMBLINE_ONNXRUNTIME at a GPU build of ONNX Runtime "+
			"on a machine with CUDA and cuDNN: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be loaded; if it is cut short or damaged, delete it and start again: %w", path, err)
	}
	return session, nil
}
