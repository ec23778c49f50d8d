package kafka

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"plumbline/internal/pause"
	"plumbline/pkg/bus"
	"plumbline/pkg/bus/internal/naming"
)

// farewellTimeout bounds the last commit and the leaving, so that a broker that is away does not hold up an exit.
const farewellTimeout = 3 * time.Second

// member is this process's one membership of a group. All its subscriptions draw from one queue,
// so their number changes neither the connections nor the assignment.
type member struct {
	group
	bus *Bus
	log *slog.Logger
	// ours is false on a user's topic, where no header has a meaning.
	ours bool
	// subscriptions is guarded by the bus's lock.
	subscriptions int

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
	// memberID belongs to the goroutine that keeps the membership.
	memberID string
	// committing is a lock. Under it a commit's generation and partitions stay true until it is answered.
	committing chan struct{}
	// progress wakes the goroutine that commits finished work.
	progress chan struct{}

	mu         sync.Mutex
	generation generation
	partitions map[int32]*partition
	queue      []*entry
	queued     int // bytes
	// changed is closed and replaced when the queue changes.
	changed chan struct{}
	// reading has a key for each leader that a goroutine fetches from.
	reading map[int32]bool
	// trouble is why the member cannot join, if waiting does not mend it.
	trouble error
	warned  time.Time
}

// entry is a fetched message.
type entry struct {
	bus.Delivery
	partition *partition
	offset    int64
	large     bool
	// size is the length of Data, or that of the message for which it is the check.
	size int
	// returns counts the subscriptions of this member that closed without finishing it.
	returns int
}

// join returns the bus's member of the group, and starts it if there is none.
func (b *Bus) join(g group) *member {
	b.mu.Lock()
	defer b.mu.Unlock()
	m := b.members[g.id]
	if m == nil {
		m = &member{
			group: g, bus: b, log: b.options.Log.With("topic", g.topic, "group", g.name), ours: naming.Ours(b.options.Topics, g.topic),
			committing: make(chan struct{}, 1), progress: make(chan struct{}, 1), changed: make(chan struct{}),
			partitions: map[int32]*partition{}, reading: map[int32]bool{},
		}
		m.life, m.end = context.WithCancel(b.life)
		m.running.Go(m.keepMembership)
		m.running.Go(m.keepCommitting)
		b.members[g.id] = m
	}
	m.subscriptions++
	return m
}

// part ends one subscription's use of the member, which leaves the group with the last.
func (b *Bus) part(m *member) error {
	b.mu.Lock()
	m.subscriptions--
	last := m.subscriptions == 0 && b.members[m.id] == m
	if last {
		delete(b.members, m.id)
	}
	b.mu.Unlock()
	if !last {
		return nil
	}
	ctx, cancel := context.WithTimeout(b.life, farewellTimeout)
	defer cancel()
	err := m.stop(ctx)
	m.leave(ctx)
	return err
}

// stop commits what is finished and ends the member's goroutines.
func (m *member) stop(ctx context.Context) error {
	// The commit comes first because a rebalance in progress must end before one can succeed.
	err := m.save(ctx)
	for err != nil && pause.For(ctx, retryPause) == nil {
		err = m.save(ctx)
	}
	m.end()
	m.running.Wait()
	return err
}

func (m *member) lockCommits(ctx context.Context) (unlock func(), err error) {
	select {
	case m.committing <- struct{}{}:
		return func() { <-m.committing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// save commits the checkpoints that have changed. Callers that wait for the lock often find that
// the one before them has committed theirs too.
func (m *member) save(ctx context.Context) error {
	unlock, err := m.lockCommits(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	changed := map[int32]checkpoint{}
	var owners []*partition
	m.mu.Lock()
	as := m.generation
	for id, p := range m.partitions {
		if now := p.checkpoint(); now != p.saved || now != p.unsure {
			changed[id], owners = now, append(owners, p)
		}
	}
	m.mu.Unlock()
	if len(changed) == 0 {
		return nil
	}
	// A commit that was abandoned could land after the next one, so only the member's end cancels it.
	sending := m.life
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		sending, cancel = context.WithDeadline(sending, deadline)
		defer cancel()
	}
	err = m.commit(sending, as, changed) //nolint:contextcheck // See above.
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range owners {
		if err == nil {
			p.saved = changed[p.id]
		}
		if !fenced(err) {
			p.unsure = changed[p.id]
		}
	}
	if err != nil {
		return fmt.Errorf("commit the offsets of group %s: %w", m.id, err)
	}
	return nil
}

func (m *member) keepCommitting() {
	for {
		select {
		case <-m.life.Done():
			return
		case <-m.progress:
		}
		if err := m.save(m.life); err != nil {
			m.warn("commit", err)
			_ = pause.For(m.life, retryPause)
			m.noteProgress()
		}
	}
}

func (m *member) noteProgress() {
	select {
	case m.progress <- struct{}{}:
	default:
	}
}

// warn tells of a failure that is being retried, at most twice a minute. A rebalance is no failure.
func (m *member) warn(action string, err error) {
	m.mu.Lock()
	due := m.life.Err() == nil && !fenced(err) && time.Since(m.warned) > 30*time.Second
	if due {
		m.warned = time.Now()
	}
	m.mu.Unlock()
	if due {
		m.log.Warn("could not "+action+"; trying again", "error", err)
	}
}

// The methods below need the member's lock.

func (m *member) announce() {
	close(m.changed)
	m.changed = make(chan struct{})
}

// serves reports whether the partition's messages may be handed out.
func (m *member) serves(p *partition) bool { return m.partitions[p.id] == p && !p.leaving }

// prune drops the queued messages of partitions that are no longer served.
func (m *member) prune() {
	m.queue = slices.DeleteFunc(m.queue, func(e *entry) bool { return !m.serves(e.partition) })
	m.queued = 0
	for _, e := range m.queue {
		m.queued += len(e.Data)
	}
	m.announce()
}
