package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"plumbline/pkg/bus"
	"plumbline/pkg/bus/broker"
	"plumbline/pkg/bus/jetstream"
)

// natsDirVariable makes this program a NATS server, so that the broker's CPU can be told from the load test's.
const natsDirVariable = "LOADTEST_NATS_DIR"

func serveNATS(ctx context.Context, dir string) error {
	server, err := jetstream.StartServer(ctx, jetstream.ServerOptions{Dir: dir, Listen: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	defer server.Close()
	fmt.Println(server.URL())
	<-ctx.Done()
	return nil
}

// busDir is where up keeps its embedded bus.
func (r *rig) busDir() string { return filepath.Join(r.dir, "bus") }

func (r *rig) startNATS(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	command := exec.CommandContext(ctx, self) //nolint:gosec // It is this program.
	command.Env, command.Stderr = append(os.Environ(), natsDirVariable+"="+r.busDir()), os.Stderr
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	r.stopNATS = func() { _, _ = command.Process.Kill(), command.Wait() } // Its data is thrown away.
	r.processes = append(r.processes, process{"broker", command.Process.Pid})
	if _, err := fmt.Fscanln(output, &r.busURL); err != nil {
		return fmt.Errorf("start NATS: %w", err)
	}
	return nil
}

// withBus lends the rig's bus while no service runs. The embedded one is then in this process, as it is in up.
func (r *rig) withBus(ctx context.Context, use func(bus.Bus) error) (err error) {
	var b bus.Bus
	if r.busURL != "" {
		b, err = broker.Open(ctx, r.busURL, broker.Options{Topics: r.topics})
	} else {
		var server *jetstream.Server
		if server, err = jetstream.StartServer(ctx, jetstream.ServerOptions{Dir: r.busDir()}); err != nil {
			return err
		}
		defer server.Close()
		b, err = server.Open(ctx, jetstream.Options{Topics: r.topics})
	}
	if err != nil {
		return err
	}
	return errors.Join(use(b), b.Close())
}

func messages(topic string, lines []line) []bus.Message {
	batch := make([]bus.Message, len(lines))
	for i, l := range lines {
		batch[i] = bus.Message{Topic: topic, Key: l.id, Data: l.json}
	}
	return batch
}

// bareLoop publishes the events and consumes them on one topic, with no decoding, no stage and no store.
func (r *rig) bareLoop(ctx context.Context, lines []line, column column) error {
	return r.withBus(ctx, func(b bus.Bus) error {
		topic := r.topics.Stage("bare", "loop")
		if err := b.Declare(ctx, topic, bus.GroupWorker); err != nil {
			return err
		}
		stop := consume(ctx, b, topic, bus.GroupWorker, func([]bus.Delivery) {})
		// The first event waits for the consumer to join its group.
		if err := pass(ctx, b, topic, lines[:1]); err != nil {
			return errors.Join(err, stop())
		}
		processes := append([]process{{"loop", os.Getpid()}}, r.processes...)
		before, start := cpuSeconds(processes), time.Now()
		err := pass(ctx, b, topic, lines)
		column.set(speeds, "events a second", "%.0f", float64(len(lines))/time.Since(start).Seconds())
		column.setCPU(processes, before, len(lines))
		return errors.Join(err, stop())
	})
}

// pass publishes the events, and waits until the topic's worker has finished them.
func pass(ctx context.Context, b bus.Bus, topic string, lines []line) error {
	if err := flood(ctx, len(lines), func(ctx context.Context, from, to int) error {
		return publishWhenRoom(ctx, b, messages(topic, lines[from:to]))
	}); err != nil {
		return err
	}
	return awaitEmpty(ctx, b, topic, bus.GroupWorker)
}

func awaitEmpty(ctx context.Context, b bus.Bus, topic, group string) error {
	return poll(ctx, 20*time.Millisecond, func() (bool, error) {
		lag, err := b.Lag(ctx, topic, group)
		return lag == 0, err
	})
}

func publishWhenRoom(ctx context.Context, b bus.Bus, batch []bus.Message) error {
	return poll(ctx, 10*time.Millisecond, func() (bool, error) {
		err := b.Publish(ctx, batch...)
		if partial, ok := errors.AsType[*bus.PublishError](err); ok && errors.Is(err, bus.ErrFull) {
			batch = partial.Unconfirmed
			return false, nil
		}
		return true, err
	})
}

// consume hands a group's deliveries to take, until stop is called.
func consume(ctx context.Context, b bus.Bus, topic, group string, take func([]bus.Delivery)) (stop func() error) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error, 1)
	consumer := bus.Consumer{Bus: b, Topic: topic, Group: group, Handle: func(_ context.Context, batch []bus.Delivery) ([]bus.Message, error) {
		take(batch)
		return nil, nil
	}}
	go func() { ended <- consumer.Run(ctx) }()
	return func() error {
		cancel()
		return <-ended
	}
}
