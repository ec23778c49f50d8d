package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// DefaultName is the model of a Spec that names none.
const DefaultName = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

const defaultRevision = "6f5cf0a2b59cabb106aca4c287eed12e357e90eb"

// The values of Spec.Precision.
const (
	Int8 = "int8"
	FP32 = "fp32"
)

// Spec chooses a model and how it runs. The zero Spec is the default model, in int8, on every CPU.
type Spec struct {
	// Name is a hub name such as "owner/model", or a folder. Empty is DefaultName.
	Name string `yaml:"name,omitempty"`
	// Revision is a commit, branch or tag on the hub. Empty is a pinned commit for the default model, else "main".
	Revision string `yaml:"revision,omitempty"`
	// Format is how a pair is put to the model: "pair", "minicheck", "factcg", "hhem" or "lettucedetect".
	// Empty goes by the model's name and architecture.
	Format string `yaml:"format,omitempty"`
	// Precision is Int8, the default on the CPU, or FP32, the only choice on a GPU.
	Precision string `yaml:"precision,omitempty"`
	// Threads is how many pairs are read at once, each on one core. Zero follows the CPU quota.
	Threads int `yaml:"threads,omitempty"`
	// Device is "cpu" (the default), "cuda" or "cuda:N".
	Device string `yaml:"device,omitempty"`
}

// Validate reports the first setting that cannot work. It reads no file.
func (s Spec) Validate() error {
	s = s.withDefaults()
	gpu, err := s.gpu()
	_, knownFormat := layouts[s.Format]
	switch {
	case err != nil:
		return err
	case s.Format != "" && !knownFormat:
		return fmt.Errorf("format is %q: use one of %s", s.Format, strings.Join(slices.Sorted(maps.Keys(layouts)), ", "))
	case s.Precision != Int8 && s.Precision != FP32:
		return fmt.Errorf("precision is %q: use int8 or fp32", s.Precision)
	case s.Precision == Int8 && gpu != noGPU:
		return errors.New("precision int8 runs only on the CPU: use fp32 with device cuda")
	case s.Threads < 0:
		return fmt.Errorf("threads is %d: use a positive number, or 0 to follow the CPU quota", s.Threads)
	}
	return nil
}

// Identity names all that decides the model's numbers, without loading it: name, revision, precision, graph version
// and any format. It does not notice new weights under the same folder or branch name.
func (s Spec) Identity() string {
	s = s.withDefaults()
	return strings.TrimSuffix(fmt.Sprintf("%s@%s/%s/g%d/%s", s.Name, s.Revision, s.Precision, graphVersion, s.Format), "/")
}

// graphVersion rises with every change to the graphs or their inputs. It retires cached graphs and fitted heads.
const graphVersion = 1

func (s Spec) withDefaults() Spec {
	s.Name = cmp.Or(s.Name, DefaultName)
	if s.Name == DefaultName {
		s.Revision = cmp.Or(s.Revision, defaultRevision)
	}
	s.Revision = cmp.Or(s.Revision, "main")
	s.Device = cmp.Or(s.Device, "cpu")
	if s.Device == "cpu" {
		s.Precision = cmp.Or(s.Precision, Int8)
	}
	s.Precision = cmp.Or(s.Precision, FP32)
	s.Threads = cmp.Or(s.Threads, runtime.GOMAXPROCS(0))
	return s
}

const noGPU = -1

// gpu is the number of the CUDA device, or noGPU.
func (s Spec) gpu() (int, error) {
	switch s.Device {
	case "cpu":
		return noGPU, nil
	case "cuda":
		return 0, nil
	}
	if number, ok := strings.CutPrefix(s.Device, "cuda:"); ok {
		if n, err := strconv.ParseUint(number, 10, 16); err == nil {
			return int(n), nil
		}
	}
	return 0, fmt.Errorf("device is %q: use cpu, cuda or cuda:N", s.Device)
}
