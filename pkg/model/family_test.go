package model

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"

	"plumbline/pkg/model/hub"
)

// family is a small random checkpoint with the real tokenizer of Model.
type family struct {
	Name, Model, Revision string
	Config                json.RawMessage
	Shapes                map[string][]uint64
	Readings              []goldenReading
}

// seededTensor has the same values as seeded in tools/goldens.py.
func seededTensor(t *testing.T, name string, shape []uint64, kind safetensors.DType) safetensors.TensorView {
	const period = 4099
	var values []byte
	state := crc32.ChecksumIEEE([]byte(name))
	for range period {
		state = state*1664525 + 1013904223
		unit := (float32(state>>24) - 128) / 128
		value := unit / 2
		if strings.HasSuffix(strings.ToLower(name), "norm.weight") {
			value = max(unit, -unit) + 0.5
		}
		switch kind {
		case safetensors.F16:
			values = binary.LittleEndian.AppendUint16(values, float16.Fromfloat32(value).Bits())
		case safetensors.BF16:
			values = binary.LittleEndian.AppendUint16(values, uint16(math.Float32bits(value)>>16))
		default:
			values = binary.LittleEndian.AppendUint32(values, math.Float32bits(value))
		}
	}
	size := int(kind.Size())
	for _, n := range shape {
		size *= int(n)
	}
	view, err := safetensors.NewTensorView(kind, shape, bytes.Repeat(values, size/len(values)+1)[:size])
	must(t, err)
	return view
}

// write saves the checkpoint in three shards, one for each type of float.
func (f family) write(t *testing.T) (folder string) {
	folder = filepath.Join(t.TempDir(), f.Name)
	kinds := []safetensors.DType{safetensors.F32, safetensors.F16, safetensors.BF16}
	shards, index := map[string]map[string]safetensors.TensorView{}, map[string]string{}
	for i, name := range slices.Sorted(maps.Keys(f.Shapes)) {
		kind := kinds[i%len(kinds)]
		index[name] = fmt.Sprintf("model-%s.safetensors", kind)
		if shards[index[name]] == nil {
			shards[index[name]] = map[string]safetensors.TensorView{}
		}
		shards[index[name]][name] = seededTensor(t, name, f.Shapes[name], kind)
	}
	for name, tensors := range shards {
		data, err := safetensors.Serialize(tensors, nil)
		must(t, err)
		writeFile(t, folder, name, data)
	}
	writeJSON(t, folder, "model.safetensors.index.json", map[string]any{"weight_map": index})

	base := folder
	if f.Name == "hhem" { // its own config.json only names the model that has the sizes and the tokenizer
		base = t.TempDir()
		writeJSON(t, folder, configFile, map[string]any{
			"architectures": []string{"HHEMv2ForSequenceClassification"},
			"id2label":      map[int]string{0: "hallucinated", 1: "consistent"},
			"foundation":    base,
		})
	}
	writeFile(t, base, configFile, f.Config)
	path, err := hub.New(hub.Options{}).Fetch(t.Context(), hub.File{Model: f.Model, Revision: f.Revision, Name: tokenizerFile})
	must(t, err)
	must(t, os.Symlink(path, filepath.Join(base, tokenizerFile)))
	return folder
}

func writeFile(t *testing.T, folder, name string, data []byte) {
	t.Helper()
	path := filepath.Join(folder, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, data, 0o644))
}

func writeJSON(t *testing.T, folder, name string, content any) {
	t.Helper()
	data, err := json.Marshal(content)
	must(t, err)
	writeFile(t, folder, name, data)
}

func TestFamiliesMatchTransformers(t *testing.T) {
	t.Parallel()
	g := readGoldens(t)
	l := newLibrary(t, t.TempDir())
	for _, f := range g.Families {
		t.Run(f.Name, func(t *testing.T) {
			folder := f.write(t)
			compare(t, open(t, l, Spec{Name: folder, Precision: FP32}), g.Pairs, f.Readings, 0.0002, 0.001)
			compare(t, open(t, l, Spec{Name: folder, Precision: Int8}), g.Pairs, f.Readings, 0.05, 0.25)
		})
	}
}
