package weights

import (
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
	"github.com/nlpodyssey/safetensors"
)

// A file from torch.save is a zip archive, not compressed, with the index in data.pkl and each storage under data/.
// The index is decoded as data: no name in it is ever run.

var storageKinds = map[string]safetensors.DType{
	"FloatStorage": safetensors.F32, "HalfStorage": safetensors.F16, "BFloat16Storage": safetensors.BF16,
	"DoubleStorage": safetensors.F64, "LongStorage": safetensors.I64, "IntStorage": safetensors.I32,
	"ByteStorage": safetensors.U8, "CharStorage": safetensors.I8, "BoolStorage": safetensors.BOOL,
}

var errNotStateDict = errors.New("it holds more than plain tensors by name")

func torchTensors(file *os.File, size int64) (map[string]Tensor, error) {
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return nil, fmt.Errorf("it is not a whole file from PyTorch 1.6 or later: %w", err)
	}
	entries := map[string]*zip.File{}
	for _, entry := range archive.File {
		entries[path.Base(entry.Name)] = entry
	}
	if entries["data.pkl"] == nil {
		return nil, errNotStateDict
	}
	index, err := entries["data.pkl"].Open()
	if err != nil {
		return nil, err
	}
	defer index.Close()
	decoder := pickle.NewUnpickler(bufio.NewReader(index))
	decoder.FindClass = findTorchName
	decoder.PersistentLoad = func(id any) (any, error) { return findStorage(id, entries) }
	root, err := decoder.Load()
	if err != nil {
		return nil, err
	}
	return tensorsByName(root)
}

func findTorchName(module, name string) (any, error) {
	if kind, ok := storageKinds[name]; ok && module == "torch" {
		return kind, nil
	}
	if module == "torch._utils" && name == "_rebuild_tensor_v2" {
		return rebuildTensor{}, nil
	}
	return nil, fmt.Errorf("%w: %q", errNotStateDict, module+"."+name)
}

// findStorage reads ("storage", kind, key, device, size) as a Tensor with no shape yet.
func findStorage(id any, entries map[string]*zip.File) (any, error) {
	fields := tupleOf[any](id)
	if len(fields) < 3 {
		return nil, errNotStateDict
	}
	kind, isKind := fields[1].(safetensors.DType)
	entry := entries[fmt.Sprint(fields[2])]
	if !isKind || entry == nil || entry.Method != zip.Store {
		return nil, errNotStateDict
	}
	start, err := entry.DataOffset()
	return Tensor{start: start, kind: kind}, err
}

type rebuildTensor struct{}

// Call reads (storage, offset, shape, strides, …).
func (rebuildTensor) Call(arguments ...any) (any, error) {
	if len(arguments) < 4 {
		return nil, errNotStateDict
	}
	t, isStorage := arguments[0].(Tensor)
	offset, isOffset := arguments[1].(int)
	t.Shape = tupleOf[int](arguments[2])
	strides := tupleOf[int](arguments[3])
	if !isStorage || !isOffset || len(strides) != len(t.Shape) {
		return nil, errNotStateDict
	}
	dense := 1
	for axis, n := range slices.Backward(t.Shape) {
		if n > 1 && strides[axis] != dense {
			return nil, errors.New("it holds a tensor that is not contiguous")
		}
		dense *= n
	}
	t.start += int64(offset) * int64(t.kind.Size())
	return t, nil
}

// tupleOf gives the items of a tuple that have type T.
func tupleOf[T any](value any) (items []T) {
	if tuple, ok := value.(*types.Tuple); ok {
		for _, item := range *tuple {
			if typed, ok := item.(T); ok {
				items = append(items, typed)
			}
		}
	}
	return items
}

func tensorsByName(root any) (map[string]Tensor, error) {
	tensors := map[string]Tensor{}
	add := func(key, value any) {
		if t, ok := value.(Tensor); ok {
			tensors[fmt.Sprint(key)] = t
		}
	}
	switch dict := root.(type) {
	case *types.OrderedDict:
		for key, entry := range dict.Map {
			add(key, entry.Value)
		}
	case *types.Dict:
		for _, entry := range *dict {
			add(entry.Key, entry.Value)
		}
	default:
		return nil, errNotStateDict
	}
	return tensors, nil
}
