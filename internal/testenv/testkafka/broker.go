// Package testkafka runs a real Apache Kafka broker on loopback, for tests and for fault runs.
// It needs Java, and the jars that .ci/install-kafka fetches.
package testkafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/segmentio/kafka-go"

	"plumbline/internal/pause"
	"plumbline/internal/testenv/testcert"
)

// Variable names the folder of Kafka's jars.
const Variable = "PLUMBLINE_TEST_KAFKA"

// The login of a secure broker, by SASL PLAIN and both kinds of SCRAM.
const (
	User     = "tester"
	Password = "made-up-for-tests"
)

// patience bounds a start on a busy machine.
const patience = 5 * time.Minute

// Options describes a broker.
type Options struct {
	// Jars is the folder that .ci/install-kafka prints.
	Jars string
	// Dir gets the broker's settings, data and log.
	Dir string
	// Secure adds the listeners TLS, MutualTLS, SASL and SASLOverTLS.
	Secure bool
	// Join, if set, adds this broker to the cluster of another, which stays its only controller.
	Join *Broker
	// Properties are further lines of server.properties. They win over this package's.
	Properties []string
}

// Broker is one process, which is also the controller unless it joins another.
// Its addresses outlast a restart. Its limits are Kafka's defaults, except that a group's
// session may be as short as a second.
type Broker struct {
	// Address asks for neither TLS nor a login.
	Address string
	// These addresses and the certificates exist only on a secure broker.
	TLS, MutualTLS, SASL, SASLOverTLS string
	Certificates                      testcert.Set

	options Options
	// node is this broker's id, and nodes the number in the cluster that it controls.
	node, nodes int
	controller  string
	process     *exec.Cmd
	exited      chan struct{}
}

// Start makes an empty broker on free ports, and returns once it answers.
func Start(ctx context.Context, options Options) (*Broker, error) {
	b := &Broker{options: options}
	if err := b.configure(ctx); err != nil {
		return nil, fmt.Errorf("configure Kafka: %w", err)
	}
	format := []string{"kafka.tools.StorageTool", "format", "--cluster-id", "cGx1bWJsaW5lLXRlc3RzIQ", "--config", b.path("server.properties")}
	if options.Secure {
		for _, mechanism := range []string{"SCRAM-SHA-256", "SCRAM-SHA-512"} {
			format = append(format, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, User, Password))
		}
	}
	if output, err := b.Java(ctx, format...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("format Kafka's storage: %w\n%s", err, output)
	}
	if err := b.Resume(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Broker) path(name string) string { return filepath.Join(b.options.Dir, name) }

// Java makes the command for a class or a source file, with Kafka's jars on the class path.
// The options favour a quick start over peak speed.
func (b *Broker) Java(ctx context.Context, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "java", append([]string{ //nolint:gosec // The caller names the jars.
		"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-Djava.net.preferIPv4Stack=true",
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(b.options.Jars, "*"),
	}, args...)...)
}

// Resume starts a stopped or killed broker on its data, and returns once it answers.
func (b *Broker) Resume(ctx context.Context) error {
	log, err := os.Create(b.path("kafka.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process, exited := b.Java(context.WithoutCancel(ctx), "kafka.Kafka", b.path("server.properties")), make(chan struct{})
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, diesWithParent()
	if err := process.Start(); err != nil {
		return fmt.Errorf("start Kafka: %w", err)
	}
	b.process, b.exited = process, exited
	go func() {
		_ = process.Wait() // Its log says more than its status.
		close(exited)
	}()
	if err := b.awaitReady(ctx); err != nil {
		b.Kill()
		return fmt.Errorf("start Kafka: %w\n%s", err, b.Output())
	}
	return nil
}

func (b *Broker) awaitReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !b.answers(ctx) {
		select {
		case <-b.exited:
			return errors.New("it ended")
		default:
		}
		if err := pause.For(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (b *Broker) answers(ctx context.Context) bool {
	conn, err := kafka.DialContext(ctx, "tcp", b.Address)
	if err != nil {
		return false
	}
	defer conn.Close()
	if conn.SetDeadline(time.Now().Add(5*time.Second)) != nil {
		return false
	}
	brokers, err := conn.Brokers()
	return err == nil && slices.ContainsFunc(brokers, func(known kafka.Broker) bool { return known.ID == b.node })
}

// PID is that of the latest process.
func (b *Broker) PID() int { return b.process.Process.Pid }

// Output is the end of the latest process's log.
func (b *Broker) Output() string {
	said, _ := os.ReadFile(b.path("kafka.log"))
	return string(bytes.TrimSpace(said[max(0, len(said)-4000):]))
}

// Exited is closed when the latest process has ended.
func (b *Broker) Exited() <-chan struct{} { return b.exited }

// Stop ends the broker in good order, and waits until it has gone.
func (b *Broker) Stop() { b.signal(syscall.SIGTERM) }

// Kill ends the broker as a crash would, and waits until it has gone.
func (b *Broker) Kill() { b.signal(syscall.SIGKILL) }

func (b *Broker) signal(signal syscall.Signal) {
	_ = b.process.Process.Signal(signal) // It may have ended already.
	<-b.exited
}

// Restart is Stop and then Resume.
func (b *Broker) Restart(ctx context.Context) error {
	b.Stop()
	return b.Resume(ctx)
}
