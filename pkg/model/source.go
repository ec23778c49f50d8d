package model

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"plumbline/pkg/model/hub"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
	shardIndex    = "model.safetensors.index.json"
)

// defaultChecksums pins the files of DefaultName at defaultRevision.
var defaultChecksums = map[string]string{
	configFile:    "a6c616d6dabeacf90fd0e776c741d3f0f30a05533ccf0bd3b5b62e94cfaa8d57",
	tokenizerFile: "05402ffae6dd382a8491b1d29bfc139bec5d332662e86a026f433ce54c25c202",
	weightsFile:   "06d6fd89edd4f97816831626daafbdb0b029cf63bae8edc0bccab1d64e2e7707",
}

// source is where one model's files come from.
type source struct {
	hub            *hub.Client
	name, revision string
}

func (s source) fetch(ctx context.Context, name string) (string, error) {
	file := hub.File{Model: s.name, Revision: s.revision, Name: name, Optional: name != configFile}
	if s.name == DefaultName && s.revision == defaultRevision {
		file.SHA256, file.Optional = defaultChecksums[name], false
	}
	return s.hub.Fetch(ctx, file)
}

func (s source) read(ctx context.Context, name string) ([]byte, error) {
	path, err := s.fetch(ctx, name)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// weights fetches the safetensors files. The error is hub.ErrNotFound if the model has none.
func (s source) weights(ctx context.Context) ([]string, error) {
	path, err := s.fetch(ctx, weightsFile)
	if !errors.Is(err, hub.ErrNotFound) {
		return []string{path}, err
	}
	data, err := s.read(ctx, shardIndex)
	if err != nil {
		return nil, err
	}
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if err := json.Unmarshal(data, &index); err != nil {
		return nil, fmt.Errorf("%s: %w", shardIndex, err)
	}
	paths := slices.Compact(slices.Sorted(maps.Values(index.Files)))
	for i, name := range paths {
		if paths[i], err = s.fetch(ctx, name); err != nil {
			return nil, err
		}
	}
	return paths, nil
}
