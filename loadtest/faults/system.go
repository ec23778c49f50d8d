package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"plumbline/internal/launch"
	"plumbline/internal/testenv/testkafka"
	"plumbline/loadtest/internal/natsnode"
	"plumbline/pkg/record"
)

// The buses. The embedded one comes with all services and the store, in "up".
const (
	onNATS     = "nats"
	onKafka    = "kafka"
	onEmbedded = "embedded"
)

const replicas = 2

// system is the processes of a run, and what lies between them:
//
//	sender → replyTrap → gateway
//	gateway, worker, sink → wire with ackTrap → broker
//	gateway, sink → wire → replyTrap → store
type system struct {
	brokers, gateways, workers, sinks []*unit
	store                             *unit
	all                               []*unit
	supervisors                       sync.WaitGroup

	busWire, storeWire *wire
	acks               *ackTrap
	// doors has one for each gateway.
	doors     []*replyTrap
	storeDoor *replyTrap

	busURL string
	// storeFlags lead a service or "plumbline sql" to the store.
	storeFlags []string
}

// startSystem's processes run until ctx ends.
func (r *run) startSystem(ctx context.Context) (err error) {
	switch {
	case r.bus == onEmbedded:
		return r.startUp(ctx)
	case r.bus == onKafka:
		err = r.startKafka(ctx)
	case r.fault.cluster:
		r.startCluster(ctx)
	default:
		err = r.startNATS(ctx)
	}
	if err != nil {
		return err
	}
	if err := r.startStore(ctx); err != nil {
		return err
	}
	for range replicas {
		address := loopback(freePort(ctx))
		r.gateways = append(r.gateways, r.serve(ctx, "gateway", "--listen", address))
		r.workers, r.sinks = append(r.workers, r.serve(ctx, "worker")), append(r.sinks, r.serve(ctx, "sink"))
		if err := r.addDoor(ctx, address); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) supervise(ctx context.Context, u *unit) *unit {
	r.all = append(r.all, u)
	r.supervisors.Go(func() { u.supervise(ctx, r.note) })
	return u
}

func (r *run) addDoor(ctx context.Context, gateway string) error {
	door, err := newReplyTrap(ctx, gateway)
	r.doors = append(r.doors, door)
	return err
}

func (r *run) serve(ctx context.Context, service string, args ...string) *unit {
	args = slices.Concat(args, r.storeFlags, []string{"--pipeline", pipeline, "--bus", r.busURL})
	return r.supervise(ctx, commandUnit(service, func(ctx context.Context) *exec.Cmd {
		cmd := launch.ServeCommand(ctx, r.binary, service, args...)
		if service == "worker" && r.fault.workerMB > 0 {
			capped := fmt.Sprintf(`ulimit -d %d && exec "$@"`, r.fault.workerMB<<10)
			cmd = launch.Command(ctx, "sh", append([]string{"-c", capped, "sh"}, cmd.Args...)...)
			cmd.Env = append(cmd.Env, "GOMAXPROCS=2") // The stack of each thread counts too.
		}
		return cmd
	}))
}

func (r *run) startUp(ctx context.Context) error {
	data, address, busAddress := r.folder("up"), loopback(freePort(ctx)), loopback(freePort(ctx))
	r.store = r.supervise(ctx, commandUnit("up", func(ctx context.Context) *exec.Cmd {
		return launch.UpCommand(ctx, r.binary, data, "--pipeline", pipeline, "--listen", address, "--nats-listen", busAddress)
	}))
	r.gateways, r.sinks, r.busURL, r.storeFlags = []*unit{r.store}, []*unit{r.store}, "nats://"+busAddress, []string{"--data", data}
	return r.addDoor(ctx, address)
}

func (r *run) startStore(ctx context.Context) (err error) {
	address, password := loopback(freePort(ctx)), record.NewID()
	r.store = r.supervise(ctx, commandUnit("store", func(ctx context.Context) *exec.Cmd {
		cmd := launch.ServeCommand(ctx, r.binary, "store", "--data", r.folder("store"), "--listen", address)
		cmd.Env = append(cmd.Env, "PLUMBLINE_STORE_PASSWORD="+password)
		return cmd
	}))
	if r.storeDoor, err = newReplyTrap(ctx, address); err != nil {
		return err
	}
	front := loopback(freePort(ctx))
	r.storeFlags = []string{"--clickhouse", "http://default:" + password + "@" + front}
	r.storeWire, err = newWire(ctx, front, r.storeDoor.address, nil)
	return err
}

func (r *run) startNATS(ctx context.Context) (err error) {
	node, front := natsnode.Node{Dir: r.folder("broker"), Port: freePort(ctx)}, loopback(freePort(ctx))
	r.brokers = []*unit{r.supervise(ctx, commandUnit("broker", node.Command))}
	r.busURL, r.acks = "nats://"+front, &ackTrap{reader: natsAcks{}}
	r.busWire, err = newWire(ctx, front, loopback(node.Port), r.acks)
	return err
}

// startCluster has no wire, since the servers tell their clients of each other.
func (r *run) startCluster(ctx context.Context) {
	peers := []int{freePort(ctx), freePort(ctx), freePort(ctx)}
	var addresses []string
	for i, port := range peers {
		name := fmt.Sprint("broker-", i)
		node := natsnode.Node{Name: name, Dir: r.folder(name), Port: freePort(ctx), ClusterPort: port, Peers: peers}
		u := commandUnit(name, node.Command)
		u.unprobed = true // A member fails its check during every election.
		r.brokers, addresses = append(r.brokers, r.supervise(ctx, u)), append(addresses, loopback(node.Port))
	}
	r.busURL = "nats://" + strings.Join(addresses, ",")
}

func (r *run) startKafka(ctx context.Context) error {
	front := loopback(freePort(ctx))
	broker, err := testkafka.Start(ctx, testkafka.Options{
		Jars: r.jars, Dir: r.folder("kafka"), Properties: []string{"advertised.listeners=OPEN://" + front, "log.dirs=" + r.folder("broker")},
	})
	if err != nil {
		return err
	}
	r.brokers = []*unit{r.supervise(ctx, kafkaUnit(broker))}
	r.busURL, r.acks = "kafka://"+front+"?partitions=4", &ackTrap{reader: kafkaAcks{}}
	r.busWire, err = newWire(ctx, front, broker.Address, r.acks)
	return err
}

// folder is where a process keeps its data.
func (r *run) folder(name string) string {
	if name == r.fault.smallDisk {
		return filepath.Join(string(r.disk), name)
	}
	return filepath.Join(r.dir, name)
}

// note adds to the run's log, which is kept if the run fails.
func (r *run) note(text string) {
	fmt.Fprintf(r.log, "--- %s %s\n", time.Now().Format(time.TimeOnly), text)
}

var givenPorts sync.Map

// freePort lies below the ports that the kernel hands out, so that it stays free while its process is down.
func freePort(ctx context.Context) int {
	// A child that another run forks meanwhile would hold the trial listener open until its exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	for range 1000 {
		port := 20_000 + rand.IntN(12_000)
		if _, given := givenPorts.LoadOrStore(port, nil); given {
			continue
		}
		if listener, err := new(net.ListenConfig).Listen(context.WithoutCancel(ctx), "tcp", loopback(port)); err == nil {
			_ = listener.Close()
			return port
		}
	}
	panic("no port on loopback is free")
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
