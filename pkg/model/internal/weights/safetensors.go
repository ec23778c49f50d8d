package weights

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/nlpodyssey/safetensors"
)

func safeTensors(file *os.File, size int64) (map[string]Tensor, error) {
	const lengthBytes, formatLimit = 8, 100_000_000
	var length int64
	if err := binary.Read(file, binary.LittleEndian, &length); err != nil || length < 0 || length > min(size-lengthBytes, formatLimit) {
		return nil, errors.New("it has no whole safetensors header")
	}
	var header safetensors.Metadata
	if err := json.NewDecoder(io.LimitReader(file, length)).Decode(&header); err != nil {
		return nil, err
	}
	tensors := map[string]Tensor{}
	for name, info := range header.Tensors() {
		t := Tensor{start: lengthBytes + length + int64(info.DataOffsets[0]), kind: info.DType}
		for _, n := range info.Shape {
			t.Shape = append(t.Shape, int(n))
		}
		tensors[name] = t
	}
	return tensors, nil
}
