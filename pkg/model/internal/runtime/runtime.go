// Package runtime runs ONNX graphs through ONNX Runtime. A run uses only the thread that calls it.
package runtime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

var starting sync.Mutex

// Start loads the shared library, which then stays for the life of the process. Later calls do nothing.
func Start(library string) error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("%s cannot be loaded as ONNX Runtime 1.31 or later: %w", library, err)
	}
	return ort.DisableTelemetry()
}

// Options says how a graph runs.
type Options struct {
	Inputs, Outputs []string
	// CUDA asks for the GPU numbered Device.
	CUDA   bool
	Device int
	// Optimize lets the runtime rewrite the graph, which a graph from a general exporter needs.
	Optimize bool
}

// Session is a loaded graph. Run is safe for concurrent use.
type Session struct {
	session *ort.DynamicAdvancedSession
	outputs int
}

// ErrNoCUDA reports a runtime or a machine that cannot use the GPU that was asked for.
var ErrNoCUDA = errors.New("CUDA is not available")

// Open loads the model file at path. Start must have succeeded.
func Open(path string, o Options) (*Session, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer release(options)
	if err := o.apply(options); err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSession(path, o.Inputs, o.Outputs, options)
	if err != nil {
		return nil, err
	}
	return &Session{session, len(o.Outputs)}, nil
}

func (o Options) apply(options *ort.SessionOptions) error {
	level := ort.GraphOptimizationLevel(ort.GraphOptimizationLevelDisableAll)
	if o.Optimize {
		level = ort.GraphOptimizationLevelEnableAll
	}
	err := errors.Join(
		options.SetGraphOptimizationLevel(level),
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		options.SetMemPattern(false), // it would keep a plan for every length of input
	)
	if err != nil || !o.CUDA {
		return err
	}
	if err := useCUDA(options, o.Device); err != nil {
		return fmt.Errorf("%w: %w", ErrNoCUDA, err)
	}
	return nil
}

func useCUDA(options *ort.SessionOptions, device int) error {
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer release(cuda)
	if err := cuda.Update(map[string]string{"device_id": strconv.Itoa(device)}); err != nil {
		return err
	}
	return options.AppendExecutionProviderCUDA(cuda)
}

// Close frees the session. No Run may be under way.
func (s *Session) Close() error { return s.session.Destroy() }

// Input is a tensor that is lent to one Run.
type Input func() (ort.Value, error)

// Tensor makes an Input of values.
func Tensor[T float32 | int32 | int64](values []T, shape ...int64) Input {
	return func() (ort.Value, error) { return ort.NewTensor(shape, values) }
}

// Run returns the values of each output, in the order of Options.Outputs. Cancelling ctx stops it at the next node.
func (s *Session) Run(ctx context.Context, inputs ...Input) ([][]float32, error) {
	in, out := make([]ort.Value, 0, len(inputs)), make([]ort.Value, s.outputs)
	defer func() { release(slices.Concat(in, out)...) }()
	for _, input := range inputs {
		value, err := input()
		if err != nil {
			return nil, err
		}
		in = append(in, value)
	}
	if err := s.run(ctx, in, out); err != nil {
		return nil, err
	}
	results := make([][]float32, len(out))
	for i, value := range out {
		tensor, ok := value.(*ort.Tensor[float32])
		if !ok {
			return nil, errors.New("the graph's output is not float32")
		}
		results[i] = slices.Clone(tensor.GetData())
	}
	return results, nil
}

func (s *Session) run(ctx context.Context, in, out []ort.Value) error {
	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	defer release(options)
	terminated := make(chan error, 1)
	stop := context.AfterFunc(ctx, func() { terminated <- options.Terminate() })
	err = s.session.RunWithOptions(in, out, options)
	if !stop() {
		return errors.Join(ctx.Err(), <-terminated) // the options must outlive Terminate
	}
	return err
}

// release frees native objects. That fails only for one that is already freed.
func release[T interface{ Destroy() error }](objects ...T) {
	for _, object := range objects {
		if any(object) != nil {
			_ = object.Destroy()
		}
	}
}
