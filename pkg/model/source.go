package model

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"plumbline/pkg/model/hub"
	"plumbline/pkg/model/internal/graph"
	"plumbline/pkg/model/internal/tokenizer"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json" //nolint:gosec // not a secret token
	weightsFile   = "model.safetensors"
)

// defaultChecksums pins the files of DefaultName at defaultRevision.
var defaultChecksums = map[string]string{ //nolint:gosec // checksums, not credentials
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

// weights fetches the checkpoint, whole or in shards. The error is errNoWeights if the model has none.
func (s source) weights(ctx context.Context) ([]string, error) {
	for _, name := range []string{weightsFile, "pytorch_model.bin"} {
		path, err := s.fetch(ctx, name)
		if !errors.Is(err, hub.ErrNotFound) {
			return []string{path}, err
		}
		index, err := s.read(ctx, name+".index.json")
		if err == nil {
			return s.shards(ctx, index)
		}
		if !errors.Is(err, hub.ErrNotFound) {
			return nil, err
		}
	}
	return nil, errNoWeights
}

var errNoWeights = errors.New("it has no model.safetensors or pytorch_model.bin")

func (s source) shards(ctx context.Context, index []byte) ([]string, error) {
	var content struct {
		Files map[string]string `json:"weight_map"`
	}
	err := json.Unmarshal(index, &content)
	if err != nil {
		return nil, fmt.Errorf("the index of its shards: %w", err)
	}
	paths := slices.Compact(slices.Sorted(maps.Values(content.Files)))
	for i, name := range paths {
		if paths[i], err = s.fetch(ctx, name); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// exported fetches a published ONNX file, with the weights that a large one keeps beside it.
func (s source) exported(ctx context.Context) (string, error) {
	name := "model.onnx"
	path, err := s.fetch(ctx, name)
	if errors.Is(err, hub.ErrNotFound) {
		name = "onnx/" + name
		path, err = s.fetch(ctx, name)
	}
	if err != nil {
		return "", err
	}
	for _, suffix := range []string{"_data", ".data"} {
		if _, err := s.fetch(ctx, name+suffix); err != nil && !errors.Is(err, hub.ErrNotFound) {
			return "", err
		}
	}
	return path, nil
}

// config also gives the source of the tokenizer, which is another model where config.json borrows from one.
func (s source) config(ctx context.Context) (files [][]byte, words source, err error) {
	own, err := s.read(ctx, configFile)
	if err != nil {
		return nil, s, err
	}
	name := graph.Foundation(own)
	if name == "" {
		return [][]byte{own}, s, nil
	}
	foundation := source{s.hub, name, "main"}
	borrowed, err := foundation.read(ctx, configFile)
	return [][]byte{borrowed, own}, foundation, err
}

// tokenizers is keyed by the checksum of a tokenizer.json. The models of one family often have the same one.
type tokenizers map[[sha256.Size]byte]*tokenizer.Tokenizer

func (known tokenizers) load(ctx context.Context, from source) (*tokenizer.Tokenizer, error) {
	data, err := from.read(ctx, tokenizerFile)
	if errors.Is(err, hub.ErrNotFound) {
		return nil, fmt.Errorf("save the model to a folder with a fast tokenizer, which writes %s: %w", tokenizerFile, err)
	}
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(data)
	if known[key] == nil {
		if known[key], err = tokenizer.Parse(data); err != nil {
			return nil, fmt.Errorf("%s cannot be read: %w", tokenizerFile, err)
		}
	}
	return known[key], nil
}
