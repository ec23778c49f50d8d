package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"

	"plumbline/internal/launch"
	"plumbline/internal/pause"
	"plumbline/internal/testenv/testkafka"
)

const (
	restartPause = time.Second
	probeEvery   = 2 * time.Second
	// fatalProbes is how many refusals of /healthz in a row end a process.
	fatalProbes = 3
)

// unit is a process under a supervisor, which starts it again when it dies or fails its health check.
type unit struct {
	name string
	// start returns a process that ends with ctx at the latest.
	start func(ctx context.Context) (*process, error)
	// unprobed leaves /healthz out.
	unprobed bool

	// held keeps the supervisor from starting it.
	held    atomic.Bool
	current atomic.Pointer[process]
	starts  atomic.Int64
}

// process is one life of a unit.
type process struct {
	*os.Process
	exited <-chan struct{}
	output func() string
	// up is nil for Kafka, which has no HTTP.
	up *launch.Up
}

func commandUnit(name string, command func(context.Context) *exec.Cmd) *unit {
	return &unit{name: name, start: func(ctx context.Context) (*process, error) {
		up, err := launch.Begin(command(ctx))
		if err != nil {
			return nil, err
		}
		return &process{Process: up.Process, exited: up.Exited(), output: up.Output, up: up}, nil
	}}
}

// kafkaUnit takes over a broker that is running.
func kafkaUnit(broker *testkafka.Broker) *unit {
	return &unit{name: "broker", start: func(ctx context.Context) (*process, error) {
		select {
		case <-broker.Exited():
			if err := broker.Resume(ctx); err != nil {
				return nil, err
			}
		default:
		}
		found, err := os.FindProcess(broker.PID())
		return &process{Process: found, exited: broker.Exited(), output: broker.Output}, err
	}}
}

// supervise returns once ctx has ended and the process is gone. log gets the output of each life.
func (u *unit) supervise(ctx context.Context, log func(string)) {
	for ; ctx.Err() == nil; _ = pause.For(ctx, restartPause) {
		if u.held.Load() {
			continue
		}
		u.starts.Add(1)
		p, err := u.start(ctx)
		if err != nil {
			log(fmt.Sprintf("%s did not start: %v", u.name, err))
			continue
		}
		u.current.Store(p)
		u.watch(ctx, p)
		p.end(syscall.SIGKILL)
		u.current.Store(nil)
		log(fmt.Sprintf("%s ended:\n%s", u.name, p.output()))
	}
}

func (u *unit) watch(ctx context.Context, p *process) {
	for refusals := 0; refusals < fatalProbes; {
		select {
		case <-ctx.Done():
			return
		case <-p.exited:
			return
		case <-time.After(probeEvery):
		}
		if status, _ := u.get(ctx, "/healthz"); u.unprobed || status < http.StatusInternalServerError {
			refusals = 0
		} else {
			refusals++
		}
	}
}

func (p *process) end(signal syscall.Signal) {
	_ = p.Signal(signal) // It may have ended already.
	<-p.exited
}

// stop returns once the process, if there is one, has gone.
func (u *unit) stop(signal syscall.Signal) {
	if p := u.current.Load(); p != nil {
		p.end(signal)
	}
}

// get gives the status 0 if there is no answer.
func (u *unit) get(ctx context.Context, route string) (status int, body []byte) {
	p := u.current.Load()
	if p == nil || p.up == nil {
		return 0, nil
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	status, body, err := p.up.Get(ctx, route)
	if err != nil {
		return 0, nil
	}
	return status, body
}

func (u *unit) alive() error { return u.signal(0) }

func (u *unit) signal(signal syscall.Signal) error {
	p := u.current.Load()
	if p == nil {
		return fmt.Errorf("a %s is not running", u.name)
	}
	return p.Signal(signal)
}
