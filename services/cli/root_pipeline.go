package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"plumbline/pkg/model/hub"
	"plumbline/pkg/pipeline"
)

// pipelineUsage describes --pipeline, which stays empty unless the user gives it.
func pipelineUsage() string {
	return fmt.Sprintf("a YAML file, or a `NAME` among %s (default %s)", strings.Join(pipeline.BuiltIn(), ", "), pipeline.Default)
}

// openPipeline loads a pipeline and opens its stages. An empty name means the default pipeline or,
// with a warning to stderr, the fast one if the model hub cannot be reached. A pipeline that the user
// named is never replaced.
func (t *tuning) openPipeline(ctx context.Context, name string, kinds []pipeline.Kind, stderr io.Writer) (*pipeline.Runner, error) {
	loaded, err := t.loadPipeline(cmp.Or(name, pipeline.Default), kinds)
	if err != nil {
		return nil, err
	}
	runner, err := loaded.Open(ctx)
	if name != "" || !errors.Is(err, hub.ErrUnreachable) || ctx.Err() != nil {
		return runner, err
	}
	fmt.Fprintf(stderr, `
WARNING: the model could not be downloaded, so the %q pipeline runs in place of %q.
WARNING: it uses text signals alone, which are less accurate, and it corrects nothing.
WARNING: %s
WARNING: run "plumbline pull" once the hub can be reached, or pass --pipeline %[1]s to choose this.

`, pipeline.Fast, pipeline.Default, printable(err.Error()))
	return t.openPipeline(ctx, pipeline.Fast, kinds, stderr)
}
