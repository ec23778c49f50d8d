// Package launch runs "plumbline up" as a child process, for end-to-end tests and load tests.
package launch

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"

	"plumbline/pkg/store"
)

var (
	httpAddress = regexp.MustCompile(`HTTP +(http://\S+)`)
	natsAddress = regexp.MustCompile(`NATS +(nats://\S+)?`)
)

// Up is a running process.
type Up struct {
	// HTTP and NATS are its URLs. NATS is empty if it uses an external bus.
	HTTP, NATS string
	Process    *os.Process

	exited chan struct{}
	state  *os.ProcessState

	mu     sync.Mutex
	output strings.Builder
}

// Command runs the binary with none of the caller's settings but those that say where downloads are.
func Command(ctx context.Context, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, binary, args...) //nolint:gosec // The caller names the program under test.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		kept := []string{"PLUMBLINE_CACHE", "PLUMBLINE_CHDB", "PLUMBLINE_ONNXRUNTIME"}
		return strings.HasPrefix(name, "PLUMBLINE_") && !slices.Contains(kept, name)
	})
	return cmd
}

// UpCommand is "up" on a data folder and on free ports. A flag among args wins over those.
func UpCommand(ctx context.Context, binary, data string, args ...string) *exec.Cmd {
	free := []string{"up", "--data", data, "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"}
	return Command(ctx, binary, append(free, args...)...)
}

// Start runs an UpCommand and returns once it says that it is ready.
func Start(cmd *exec.Cmd) (*Up, error) {
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	up, ready := &Up{Process: cmd.Process, exited: make(chan struct{})}, make(chan struct{})
	go func() {
		defer close(up.exited)
		up.follow(output, sync.OnceFunc(func() { close(ready) }))
		_ = cmd.Wait() // ProcessState tells the same.
		up.state = cmd.ProcessState
	}()
	select {
	case <-ready:
		banner := up.Output()
		up.HTTP, up.NATS = httpAddress.FindStringSubmatch(banner)[1], natsAddress.FindStringSubmatch(banner)[1]
		return up, nil
	case <-up.exited:
		return nil, fmt.Errorf("up ended before it was ready (%s):\n%s", up.state, up.Output())
	}
}

func (u *Up) follow(output io.Reader, ready func()) {
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		u.mu.Lock()
		u.output.WriteString(line)
		u.mu.Unlock()
		if strings.HasPrefix(line, "  NATS ") {
			ready()
		}
		if err != nil {
			return
		}
	}
}

// Output is all that the process has written so far.
func (u *Up) Output() string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.output.String()
}

// Stop sends the signal and waits for the process to end. It may be called again.
func (u *Up) Stop(signal os.Signal) *os.ProcessState {
	_ = u.Process.Signal(signal) // It fails only if the process has ended.
	<-u.exited
	return u.state
}

// Get returns the status and body of a route.
func (u *Up) Get(ctx context.Context, route string) (int, []byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, u.HTTP+route, nil)
	if err != nil {
		return 0, nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return response.StatusCode, body, err
}

// Stats reads /v1/stats.
func (u *Up) Stats(ctx context.Context) (stats store.Stats, err error) {
	status, body, err := u.Get(ctx, "/v1/stats")
	if err != nil {
		return stats, err
	}
	if status != http.StatusOK {
		return stats, fmt.Errorf("/v1/stats answered %d: %s", status, body)
	}
	err = json.Unmarshal(body, &stats)
	return stats, err
}
