// Package weights reads tensors from safetensors and PyTorch files as float32.
//
// It reads from disk on each call and holds nothing, so a large embedding table costs no resident memory.
package weights

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/nlpodyssey/safetensors"
	"github.com/x448/float16"
)

// Set is the tensors of one checkpoint, which may span several files. It is safe for concurrent use.
type Set struct {
	files   []*os.File
	tensors map[string]Tensor
}

// Tensor is one named array of a Set, valid until the Set is closed.
type Tensor struct {
	Shape []int
	name  string
	file  *os.File
	start int64
	kind  safetensors.DType
}

// Open reads the files' headers. A file that is shorter than its header says is an error.
func Open(paths []string) (*Set, error) {
	s := &Set{tensors: map[string]Tensor{}}
	for _, path := range paths {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		s.files = append(s.files, file)
		if err := s.index(file); err != nil {
			return nil, errors.Join(fmt.Errorf("%s cannot be read; if it is damaged, delete it and fetch it again: %w", path, err), s.Close())
		}
	}
	return s, nil
}

func (s *Set) index(file *os.File) error {
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	list := safeTensors
	if filepath.Ext(file.Name()) == ".bin" {
		list = torchTensors
	}
	tensors, err := list(file, stat.Size())
	if err != nil {
		return err
	}
	for name, t := range tensors {
		size := float64(t.kind.Size()) // a float cannot overflow
		for _, n := range t.Shape {
			size *= math.Abs(float64(n))
		}
		if t.start < 0 || float64(t.start)+size > float64(stat.Size()) {
			return fmt.Errorf("it is cut short: its %d bytes do not hold all of its tensors", stat.Size())
		}
		t.name, t.file = name, file
		s.tensors[name] = t
	}
	return nil
}

// Close closes the files.
func (s *Set) Close() error {
	var errs []error
	for _, file := range s.files {
		errs = append(errs, file.Close())
	}
	return errors.Join(errs...)
}

// Has reports whether there is a tensor of that name.
func (s *Set) Has(name string) bool {
	_, ok := s.tensors[name]
	return ok
}

// Any stands for a dimension of any size.
const Any = -1

// Tensor finds a tensor of floats that has the given shape.
func (s *Set) Tensor(name string, shape ...int) (Tensor, error) {
	t, ok := s.tensors[name]
	switch {
	case !ok:
		return t, fmt.Errorf("the weights lack the tensor %s", name)
	case !slices.EqualFunc(t.Shape, shape, func(have, want int) bool { return have == want || want == Any && have > 0 }):
		return t, fmt.Errorf("the tensor %s has shape %v, but config.json implies %v", name, t.Shape, shape)
	case t.kind != safetensors.F32 && t.kind != safetensors.F16 && t.kind != safetensors.BF16:
		return t, fmt.Errorf("the tensor %s is %s, and only F32, F16 and BF16 are supported", name, t.kind)
	}
	return t, nil
}

// Floats reads the whole tensor.
func (t Tensor) Floats() ([]float32, error) {
	count := 1
	for _, n := range t.Shape {
		count *= n
	}
	values := make([]float32, count)
	return values, t.addTo(values, 0, make([]byte, count*int(t.kind.Size())))
}

// AddRows adds row rows[i] of a matrix to row i of sum.
func (t Tensor) AddRows(sum []float32, rows []int32) error {
	width := t.Shape[1]
	buffer := make([]byte, width*int(t.kind.Size()))
	for i, row := range rows {
		if row < 0 || int(row) >= t.Shape[0] {
			return fmt.Errorf("the tensor %s has no row %d: the tokenizer does not belong to these weights", t.name, row)
		}
		if err := t.addTo(sum[i*width:][:width], int64(row)*int64(len(buffer)), buffer); err != nil {
			return err
		}
	}
	return nil
}

func (t Tensor) addTo(sum []float32, offset int64, buffer []byte) error {
	if _, err := t.file.ReadAt(buffer, t.start+offset); err != nil {
		return fmt.Errorf("reading the tensor %s from %s: %w", t.name, t.file.Name(), err)
	}
	for i := range sum {
		switch t.kind {
		case safetensors.F16:
			sum[i] += float16.Frombits(binary.LittleEndian.Uint16(buffer[2*i:])).Float32()
		case safetensors.BF16:
			sum[i] += math.Float32frombits(uint32(binary.LittleEndian.Uint16(buffer[2*i:])) << 16)
		default:
			sum[i] += math.Float32frombits(binary.LittleEndian.Uint32(buffer[4*i:]))
		}
	}
	return nil
}
