package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/nats-io/nats.go"
	natsjs "github.com/nats-io/nats.go/jetstream"

	"plumbline/internal/pause"
	"plumbline/internal/plainjson"
	"plumbline/loadtest/internal/traffic"
	"plumbline/pkg/bus"
	"plumbline/pkg/record"
)

// fault is what goes wrong in a run.
type fault struct {
	name string
	// inject is called under traffic, and returns when the cause of the fault is over. It fails if it
	// does not see the fault take hold.
	inject func(*run, context.Context) error
	// only names the one bus that it applies to. Without it, those are NATS and Kafka.
	only string

	cluster bool
	// smallDisk names the process whose folder lies on a disk that can be filled.
	smallDisk string
	// workerMB caps the memory of each worker.
	workerMB int

	// repeats means that the run proves nothing unless some message was handled twice.
	repeats bool
	// poisoned means that the event poisonID is sent, and must be the one dead letter.
	poisoned bool
}

func (f fault) appliesTo(bus string) bool { return f.only == bus || f.only == "" && bus != onEmbedded }

var faults = []fault{
	{name: "kill-gateway", inject: (*run).killGateway, repeats: true},
	{name: "kill-worker", inject: (*run).killWorkers, repeats: true},
	{name: "kill-sink", inject: (*run).killSinks, repeats: true},
	{name: "kill-store", inject: (*run).killStore},
	{name: "repeated-kills", inject: (*run).killOverAndOver, repeats: true},
	{name: "random-kills", inject: (*run).killAtRandom},
	{name: "broker-restart", inject: (*run).restartBroker},
	{name: "node-lost", inject: (*run).loseNode, only: onNATS, cluster: true},
	{name: "rebalance", inject: (*run).rebalance},
	{name: "store-away", inject: (*run).takeStoreAway},
	{name: "slow-network", inject: (*run).slowNetwork},
	{name: "cut-network", inject: (*run).cutNetwork},
	{name: "store-disk-full", inject: (*run).fillStoreDisk, smallDisk: "store"},
	{name: "broker-disk-full", inject: (*run).fillBrokerDisk, smallDisk: "broker"},
	{name: "disk-full", inject: (*run).fillOnlyDisk, only: onEmbedded, smallDisk: "up"},
	{name: "poison", inject: (*run).poison, workerMB: 384, poisoned: true},
}

// end signals the units and waits until they have gone. A sink's counters are saved first.
func (r *run) end(ctx context.Context, signal syscall.Signal, units ...*unit) {
	for _, u := range units {
		if u.name == "sink" {
			r.killed.add(ctx, u)
		}
		r.note(fmt.Sprintf("%s: %s", u.name, signal))
		u.stop(signal)
	}
}

func (r *run) killer(ctx context.Context, units ...*unit) func() {
	return func() { r.end(ctx, syscall.SIGKILL, units...) }
}

// killGateway strikes when the events are on the bus and the sender has not been told.
func (r *run) killGateway(ctx context.Context) error {
	for i, door := range r.doors {
		if err := door.catch(ctx, func(*http.Request) bool { return true }, r.killer(ctx, r.gateways[i])); err != nil {
			return err
		}
	}
	return nil
}

// killWorkers strikes once in each stage, when its output is on the bus and its input is not acknowledged.
func (r *run) killWorkers(ctx context.Context) error {
	return r.killBeforeAcks(ctx, r.workers, ack{topics.Responses(), bus.GroupWorker, 1}, ack{detectTopic, bus.GroupWorker, 1})
}

// killSinks strikes when results, and then the ids of received events, are in the store and not acknowledged.
func (r *run) killSinks(ctx context.Context) error {
	return r.killBeforeAcks(ctx, r.sinks, ack{topics.Results(), bus.GroupSink, 1}, ack{topics.Responses(), bus.GroupSink, 1})
}

// killOverAndOver strikes at five deliveries in a row of one message, which is more than a worker trusts.
func (r *run) killOverAndOver(ctx context.Context) error {
	var baits []ack
	for attempt := range 5 {
		baits = append(baits, ack{detectTopic, bus.GroupWorker, attempt + 1})
	}
	return r.killBeforeAcks(ctx, r.workers, baits...)
}

// killBeforeAcks kills every replica for each bait, since the wire cannot tell whose connection it is.
func (r *run) killBeforeAcks(ctx context.Context, units []*unit, baits ...ack) error {
	for _, bait := range baits {
		if err := r.acks.catch(ctx, bait, r.killer(ctx, units...)); err != nil {
			return fmt.Errorf("no acknowledgement like %+v came: %w", bait, err)
		}
	}
	return nil
}

// killStore strikes when an insert into each of its tables has been made, and the sink has not been told.
func (r *run) killStore(ctx context.Context) error {
	for _, table := range []string{"identities", "outcomes"} {
		isInsert := func(request *http.Request) bool {
			return strings.HasPrefix(request.URL.Query().Get("query"), "INSERT INTO "+table)
		}
		if err := r.storeDoor.catch(ctx, isInsert, r.killer(ctx, r.store)); err != nil {
			return fmt.Errorf("no insert into %s came: %w", table, err)
		}
	}
	return r.awaitFailedWrite(ctx)
}

func (r *run) killAtRandom(ctx context.Context) error {
	victims := slices.Repeat(slices.Concat(r.gateways, r.workers, r.sinks, []*unit{r.store}), 2)
	for _, i := range r.random.Perm(len(victims)) {
		if err := errors.Join(r.dawdle(ctx), await(ctx, victims[i].alive)); err != nil {
			return err
		}
		r.end(ctx, syscall.SIGKILL, victims[i])
	}
	return nil
}

func (r *run) dawdle(ctx context.Context) error {
	return pause.For(ctx, time.Duration(500+r.random.IntN(2000))*time.Millisecond)
}

// restartBroker stops it in good order, and later kills it.
func (r *run) restartBroker(ctx context.Context) error {
	if err := r.takeAway(ctx, r.brokers[0], syscall.SIGTERM, 5*time.Second); err != nil {
		return err
	}
	if err := r.awaitFlow(ctx); err != nil {
		return err
	}
	return r.takeAway(ctx, r.brokers[0], syscall.SIGKILL, 5*time.Second)
}

func (r *run) takeAway(ctx context.Context, u *unit, signal syscall.Signal, length time.Duration) error {
	if err := await(ctx, u.alive); err != nil {
		return err
	}
	u.held.Store(true)
	defer u.held.Store(false)
	r.end(ctx, signal, u)
	return pause.For(ctx, length)
}

func (r *run) takeStoreAway(ctx context.Context) error {
	r.storeWire.Stop() // Connections are then refused.
	return errors.Join(r.takeAway(ctx, r.store, syscall.SIGKILL, time.Minute), r.storeWire.Start(), r.awaitFailedWrite(ctx))
}

// loseNode kills the leader of the responses topic, which never comes back.
func (r *run) loseNode(ctx context.Context) error {
	conn, err := nats.Connect(r.busURL)
	if err != nil {
		return err
	}
	defer conn.Close()
	js, err := natsjs.New(conn)
	if err != nil {
		return err
	}
	stream, err := js.Stream(ctx, strings.ReplaceAll(topics.Responses(), ".", "~"))
	if err != nil {
		return err
	}
	leader := slices.IndexFunc(r.brokers, func(u *unit) bool { return u.name == stream.CachedInfo().Cluster.Leader })
	if leader < 0 {
		return errors.New("the topic has no leader")
	}
	r.brokers[leader].held.Store(true)
	r.end(ctx, syscall.SIGKILL, r.brokers[leader])
	r.over = time.Now()
	return r.awaitFlow(ctx) // Events keep coming during the election.
}

// rebalance adds a worker and a sink, lets one of each leave, and freezes one of each until the others have
// taken over its share. Those two then wake in the belief that it is still theirs.
func (r *run) rebalance(ctx context.Context) error {
	r.workers, r.sinks = append(r.workers, r.serve(r.life, "worker")), append(r.sinks, r.serve(r.life, "sink"))
	if err := errors.Join(await(ctx, func() error { return r.ready(ctx) }), r.awaitFlow(ctx)); err != nil {
		return err
	}
	r.workers[0].held.Store(true)
	r.sinks[0].held.Store(true)
	r.end(ctx, syscall.SIGTERM, r.workers[0], r.sinks[0])
	if err := r.awaitFlow(ctx); err != nil {
		return err
	}
	for _, u := range []*unit{r.workers[1], r.sinks[1]} {
		if err := u.signal(syscall.SIGSTOP); err != nil {
			return err
		}
		defer func() { _ = u.signal(syscall.SIGCONT) }() // One that stays frozen fails the recovery.
	}
	return errors.Join(pause.For(ctx, 10*time.Second), r.awaitFlow(ctx))
}

// slowNetwork delays each byte by up to half a second, until events have passed all the same.
func (r *run) slowNetwork(ctx context.Context) error {
	wires := []*wire{r.busWire, r.storeWire}
	return withToxic(ctx, wires, "latency", `{"latency": 300, "jitter": 200}`, func() error {
		return withToxic(ctx, wires, "bandwidth", `{"rate": 500}`, func() error {
			return errors.Join(pause.For(ctx, 10*time.Second), r.awaitFlow(ctx))
		})
	})
}

// cutNetwork closes all connections ten times, and then drops all bytes without a word.
func (r *run) cutNetwork(ctx context.Context) error {
	for range 10 {
		if err := errors.Join(r.dawdle(ctx), r.busWire.cut(), r.storeWire.cut()); err != nil {
			return err
		}
	}
	if err := r.awaitFlow(ctx); err != nil {
		return err
	}
	return withToxic(ctx, []*wire{r.busWire, r.storeWire}, "timeout", `{"timeout": 0}`, func() error { return pause.For(ctx, 20*time.Second) })
}

func (r *run) fillStoreDisk(ctx context.Context) error {
	return r.fillDisk(ctx, func() error { return r.failedWrite(ctx) })
}

// fillBrokerDisk relies on the supervisor: Kafka ends when it cannot write, and NATS fails its health check.
func (r *run) fillBrokerDisk(ctx context.Context) error {
	return r.fillDisk(ctx, func() error {
		if r.brokers[0].starts.Load() < 2 {
			return errors.New("the broker has not been restarted")
		}
		return nil
	})
}

func (r *run) fillOnlyDisk(ctx context.Context) error {
	return r.fillDisk(ctx, func() error {
		if p := r.store.current.Load(); p == nil || !strings.Contains(p.output(), "the bus cannot write") {
			return errors.New("up has not said that its bus cannot write")
		}
		return nil
	})
}

// fillDisk keeps the disk full until 15 s after that has been felt.
func (r *run) fillDisk(ctx context.Context, felt func() error) error {
	return r.disk.whileFull(ctx, func() error { return errors.Join(await(ctx, felt), pause.For(ctx, 15*time.Second)) })
}

const poisonID = "poison"

// poison sends a sound event whose check takes more memory than a worker has. Traffic goes on until it has ended.
func (r *run) poison(ctx context.Context) error {
	var response strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&response, "The ferry carries %d cars. ", 100+i)
	}
	line, err := plainjson.Marshal(record.Event{ID: poisonID, Contexts: []record.Context{{Text: "The ferry carries 36 cars."}}, Response: response.String()})
	if err != nil {
		return err
	}
	if err := traffic.Post(ctx, "http://"+r.doors[0].address, line); err != nil {
		return err
	}
	return await(ctx, func() error {
		status, body := r.gateways[0].get(ctx, "/v1/results/"+poisonID)
		if status != http.StatusOK && !strings.Contains(string(body), "dead letter") {
			return fmt.Errorf("the poison has not ended: %s", body)
		}
		return nil
	})
}
