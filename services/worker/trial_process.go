package worker

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/pipeline"
)

// replyFD is the child's first extra file. Standard output would do until a library printed to it.
const replyFD = 3

// ServeTrial is the whole work of a process that Settings.Trial started. It returns when the
// worker closes standard input or dies, without waiting for a stage; the process must then exit.
func ServeTrial(ctx context.Context, runner *pipeline.Runner) error {
	requests, replies := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.NewFile(replyFD, "replies"))
	var agreed terms
	if err := requests.Decode(&agreed); err != nil {
		return fmt.Errorf("only a worker can start a trial: %w", err)
	}
	if agreed.Revision != runner.Revision {
		return fmt.Errorf("the pipeline %s has changed since the worker started", runner.Name)
	}
	if err := replies.Encode(true); err != nil {
		return err
	}
	p := newProcessor(runner, agreed)
	ended := make(chan error, 2)
	go func() {
		for {
			var delivery bus.Delivery
			if requests.Decode(&delivery) != nil {
				ended <- nil
				return
			}
			go func() {
				output, err := p.process(ctx, []bus.Delivery{delivery})
				if err == nil {
					err = replies.Encode(output)
				}
				if err != nil {
					ended <- err
				}
			}()
		}
	}()
	return <-ended
}

// child is the worker's end of a process that runs ServeTrial.
type child struct {
	cmd      *exec.Cmd
	stdin    io.Closer
	pipe     io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
	stderr   head
}

// startChild returns once the child has opened its pipeline.
func startChild(ctx context.Context, cmd *exec.Cmd, agreed terms) (*child, error) {
	replies, childsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &child{cmd: cmd, pipe: replies, replies: gob.NewDecoder(replies)}
	cmd.ExtraFiles, cmd.Stderr, cmd.WaitDelay = []*os.File{childsEnd}, &c.stderr, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // Ctrl-C is for the worker alone.
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	_ = childsEnd.Close()
	if err != nil {
		_ = replies.Close()
		return nil, fmt.Errorf("start a trial process: %w", err)
	}
	c.stdin, c.requests = stdin, gob.NewEncoder(stdin)
	var ready bool
	if c.call(ctx, agreed, &ready) != nil {
		return nil, fmt.Errorf("the trial process ended before it was ready: %s", c.end())
	}
	return c, nil
}

// call fails if the child dies before it replies. It kills the child if ctx ends.
func (c *child) call(ctx context.Context, request, reply any) error {
	stop := context.AfterFunc(ctx, func() { _ = c.cmd.Process.Kill() })
	defer stop()
	if err := c.requests.Encode(request); err != nil {
		return err
	}
	return c.replies.Decode(reply)
}

var causeOfDeath = regexp.MustCompile(`(?m)^(panic: |fatal error: |SIG[A-Z]+: |plumbline: ).*`)

// end stops the child if it still runs, and says how it ended.
func (c *child) end() string {
	_ = c.stdin.Close()
	impatient := time.AfterFunc(2*time.Second, func() { _ = c.cmd.Process.Kill() })
	defer impatient.Stop()
	_ = c.cmd.Wait() // ProcessState tells the same.
	_ = c.pipe.Close()
	if cause := causeOfDeath.Find(c.stderr); cause != nil {
		return fmt.Sprintf("%s (%s)", cause, c.cmd.ProcessState)
	}
	return c.cmd.ProcessState.String()
}

// head keeps the start of what is written to it, which is where a crash gives its cause.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const size = 16 << 10
	*h = append(*h, p[:min(len(p), size-len(*h))]...)
	return len(p), nil
}
