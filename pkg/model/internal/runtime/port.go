package runtime

import ort "github.com/yalue/onnxruntime_go"

// Port is an input or an output of a model file.
type Port struct {
	Name   string
	narrow bool // int32
}

// Describe lists the ports of the model file at path. Start must have succeeded.
func Describe(path string) (inputs, outputs []Port, err error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, nil, err
	}
	defer release(options)
	if err := (Options{}).apply(options); err != nil {
		return nil, nil, err
	}
	in, out, err := ort.GetInputOutputInfoWithOptions(path, options)
	return ports(in), ports(out), err
}

func ports(infos []ort.InputOutputInfo) []Port {
	list := make([]Port, len(infos))
	for i, info := range infos {
		list[i] = Port{info.Name, info.DataType == ort.TensorElementDataTypeInt32}
	}
	return list
}

// Integers makes an Input of the width that the port takes.
func (p Port) Integers(values []int32, shape ...int64) Input {
	if p.narrow {
		return Tensor(values, shape...)
	}
	wide := make([]int64, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	return Tensor(wide, shape...)
}
