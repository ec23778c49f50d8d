package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/heartbeat"
	"github.com/segmentio/kafka-go/protocol/leavegroup"

	"plumbline/internal/pause"
)

const (
	// protocolName stands for assign. It keeps out consumers that would assign in another way.
	protocolName = "plumbline"
	// rebalanceTimeout is how long the broker waits for a living member to join again.
	rebalanceTimeout = 20 * time.Second
	beatsPerLease    = 6
)

// note is the user data of a request to join and of an assignment.
type note struct {
	// Generation is the last that the member was part of.
	Generation int32 `json:"generation,omitempty"`
	// Release is share.release, and Partitions how many the assignment covers in all.
	Release    []int `json:"release,omitempty"`
	Partitions int   `json:"partitions,omitempty"`
}

func (n note) encode() []byte {
	data, _ := json.Marshal(n) // Numbers always encode.
	return data
}

func decodeNote(data []byte) (n note) {
	_ = json.Unmarshal(data, &n) // A member that was given nothing has no note.
	return n
}

// fenced reports whether the broker refused a request because its generation is over.
func fenced(err error) bool {
	return errors.Is(err, kafkago.RebalanceInProgress) || errors.Is(err, kafkago.IllegalGeneration) || errors.Is(err, kafkago.UnknownMemberId)
}

// keepMembership joins one generation after another. Work on the partitions that the member has
// goes on while it waits for the next.
func (m *member) keepMembership() {
	for m.life.Err() == nil {
		partitions, err := m.joinGeneration()
		if err == nil {
			err = m.stay(partitions)
		}
		if errors.Is(err, kafkago.UnknownMemberId) {
			m.memberID = ""
		}
		if err == nil || fenced(err) || errors.Is(err, kafkago.MemberIDRequired) {
			continue
		}
		if !passing(err) {
			m.mu.Lock()
			m.trouble = fmt.Errorf("join group %s: %w", m.id, err)
			m.announce()
			m.mu.Unlock()
		}
		m.warn("join the group", err)
		_ = pause.For(m.life, retryPause)
	}
}

// joinGeneration returns the number of partitions that were assigned among all members.
func (m *member) joinGeneration() (int, error) {
	client := m.client(rebalanceTimeout + requestTimeout)
	joined, err := client.JoinGroup(m.life, &kafkago.JoinGroupRequest{
		GroupID: m.id, MemberID: m.memberID, SessionTimeout: m.bus.options.Lease, RebalanceTimeout: rebalanceTimeout,
		ProtocolType: "consumer", Protocols: []kafkago.GroupProtocol{{Name: protocolName, Metadata: m.candidacy()}},
	})
	if err != nil {
		return 0, err
	}
	if m.memberID = cmp.Or(joined.MemberID, m.memberID); joined.Error != nil {
		return 0, joined.Error
	}
	request := &kafkago.SyncGroupRequest{
		GroupID: m.id, MemberID: m.memberID, GenerationID: joined.GenerationID, ProtocolType: "consumer", ProtocolName: protocolName,
	}
	if joined.LeaderID == m.memberID {
		if request.Assignments, err = m.lead(joined.Members); err != nil {
			return 0, err
		}
	}
	synced, err := client.SyncGroup(m.life, request)
	if err != nil {
		return 0, err
	}
	if synced.Error != nil {
		return 0, synced.Error
	}
	terms := decodeNote(synced.Assignment.UserData)
	return terms.Partitions, m.adopt(generation{int32(joined.GenerationID), m.memberID}, synced.Assignment.AssignedPartitions[m.topic], terms.Release)
}

func (m *member) candidacy() kafkago.GroupProtocolSubscription {
	m.mu.Lock()
	defer m.mu.Unlock()
	var owned []int
	for id := range m.partitions {
		owned = append(owned, int(id))
	}
	// Those that are leaving come last, where assign looks for a surplus.
	rank := func(id int) int {
		if m.partitions[int32(id)].leaving {
			return id + 1<<24
		}
		return id
	}
	slices.SortFunc(owned, func(a, b int) int { return rank(a) - rank(b) })
	return kafkago.GroupProtocolSubscription{
		Topics: []string{m.topic}, OwnedPartitions: map[string][]int{m.topic: owned}, UserData: note{Generation: m.generation.id}.encode(),
	}
}

func (m *member) lead(members []kafkago.JoinGroupResponseMember) ([]kafkago.SyncGroupRequestAssignment, error) {
	leaders, err := m.leaders(m.life, m.topic)
	if err != nil {
		return nil, err
	}
	candidates := make([]candidate, len(members))
	for i, joined := range members {
		candidates[i] = candidate{joined.ID, decodeNote(joined.Metadata.UserData).Generation, joined.Metadata.OwnedPartitions[m.topic]}
	}
	var assignments []kafkago.SyncGroupRequestAssignment
	for id, share := range assign(candidates, len(leaders)) {
		assignments = append(assignments, kafkago.SyncGroupRequestAssignment{MemberID: id, Assignment: kafkago.GroupProtocolAssignment{
			AssignedPartitions: map[string][]int{m.topic: slices.Concat(share.keep, share.release)},
			UserData:           note{Release: share.release, Partitions: len(leaders)}.encode(),
		}})
	}
	return assignments, nil
}

// adopt takes on an assignment. The broker checks a commit's generation but not its partitions,
// so both change together, while no commit is under way.
func (m *member) adopt(as generation, assigned, release []int) error {
	unlock, err := m.lockCommits(m.life)
	if err != nil {
		return err
	}
	defer unlock()
	checkpoints, err := m.checkpoints(m.life)
	if err != nil && !errors.Is(err, errUndeclared) {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	owned := map[int32]*partition{}
	for _, id := range assigned {
		p, found, leaving := m.partitions[int32(id)], checkpoints[int32(id)], slices.Contains(release, id)
		// Whoever hands out a message commits first, so an unchanged checkpoint shows that nobody else has.
		if p == nil || found != p.saved && found != p.unsure {
			p = newPartition(int32(id), found)
		}
		// One that was leaving has lost its queued messages, so it is let go even if it may stay.
		p.saved, p.unsure, p.leaving = found, found, p.leaving || leaving
		owned[p.id] = p
	}
	m.generation, m.partitions, m.trouble = as, owned, nil
	m.prune()
	m.noteProgress()
	return nil
}

// stay keeps the membership alive, and returns when the member must join again.
func (m *member) stay(partitions int) error {
	for beat := time.Tick(min(m.bus.options.Lease/beatsPerLease, time.Second)); ; {
		leaders, err := m.leaders(m.life, m.topic)
		if err == nil {
			m.startReaders(leaders)
		}
		if len(leaders) > partitions || m.releaseIdle() {
			return nil
		}
		select {
		case <-m.life.Done():
			return nil
		case <-beat:
		}
		if err := m.heartbeat(); err != nil && !passing(err) {
			return err
		}
	}
}

// releaseIdle gives up the leaving partitions whose work is finished and committed.
func (m *member) releaseIdle() (released bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for id, p := range m.partitions {
		if p.leaving && p.held == 0 && p.checkpoint() == p.saved && p.saved == p.unsure {
			delete(m.partitions, id)
			released = true
		}
	}
	return released
}

// heartbeatRequest goes to the group's coordinator, where kafka-go's own type goes to any broker.
type heartbeatRequest heartbeat.Request

func init() { protocol.RegisterOverride(&heartbeatRequest{}, &heartbeat.Response{}, ownType) }

func (*heartbeatRequest) ApiKey() protocol.ApiKey           { return protocol.Heartbeat } //nolint:revive // kafka-go's spelling.
func (*heartbeatRequest) TypeKey() protocol.OverrideTypeKey { return ownType }
func (r *heartbeatRequest) Group() string                   { return r.GroupID }

func (m *member) heartbeat() error {
	ctx, cancel := context.WithTimeout(m.life, m.bus.options.Lease/2)
	defer cancel()
	m.mu.Lock()
	request := &heartbeatRequest{GroupID: m.id, GenerationID: m.generation.id, MemberID: m.generation.member}
	m.mu.Unlock()
	response, err := call[*heartbeat.Response](ctx, m.cluster, request)
	if err != nil {
		return err
	}
	// kafka-go declares the two fields in the wrong order, which leaves the code in the low half of this one.
	return refusal(int16(response.ThrottleTimeMs))
}

// leave spares the others the wait for the lease's end, which is all that its failure costs.
func (m *member) leave(ctx context.Context) {
	if m.memberID != "" {
		_, _ = call[*leavegroup.Response](ctx, m.cluster, &leavegroup.Request{GroupID: m.id, Members: []leavegroup.RequestMember{{MemberID: m.memberID}}})
	}
}
