package kafka

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

// Owners hand out in order, finish in any order and die at any time.
func TestCheckpointsSkipNothingAndCountEveryAttempt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := newPartition(0, checkpoint{})
		var held []int64
		attempts, finished := map[int64]int{}, map[int64]bool{}
		t.Repeat(map[string]func(*rapid.T){
			"hand out": func(t *rapid.T) {
				offset := p.next
				p.next, p.open, held = offset+1, append(p.open, offset), append(held, offset)
				if earlier := p.hand(offset); earlier != min(attempts[offset], maxMarks) {
					t.Fatalf("offset %d has had %d attempts, not %d", offset, attempts[offset], earlier)
				}
				attempts[offset]++
			},
			"finish": func(t *rapid.T) {
				if len(held) > 0 {
					i := rapid.IntRange(0, len(held)-1).Draw(t, "which")
					p.finish(held[i])
					finished[held[i]] = true
					held = slices.Delete(held, i, i+1)
				}
			},
			"die": func(*rapid.T) { p, held = newPartition(0, p.checkpoint()), nil },
			"": func(t *rapid.T) {
				for offset := range p.checkpoint().offset {
					if !finished[offset] {
						t.Fatalf("the checkpoint is past the unfinished offset %d", offset)
					}
				}
			},
		})
	})
}

func TestAssignmentIsExclusiveAndEvenAfterOneRelease(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		partitions := rapid.IntRange(1, 20).Draw(t, "partitions")
		candidates := make([]candidate, rapid.IntRange(1, 8).Draw(t, "members"))
		owner := map[int]string{}
		for i := range candidates {
			candidates[i] = candidate{fmt.Sprint(i), int32(i), rapid.SliceOfN(rapid.IntRange(0, partitions), 0, 10).Draw(t, "owned")}
			for _, id := range candidates[i].owned {
				owner[id] = candidates[i].id
			}
		}
		var all []int
		var next []candidate
		for id, s := range assign(candidates, partitions) {
			for _, partition := range slices.Concat(s.keep, s.release) {
				if all = append(all, partition); owner[partition] != "" && owner[partition] != id {
					t.Fatalf("partition %d went from %s to %s without a release", partition, owner[partition], id)
				}
			}
			next = append(next, candidate{id: id, owned: s.keep})
		}
		if slices.Sort(all); len(all) != partitions || len(slices.Compact(all)) != partitions {
			t.Fatalf("assigned %v of %d partitions", all, partitions)
		}
		for id, s := range assign(next, partitions) {
			if least := partitions / len(next); len(s.release) > 0 || len(s.keep) < least || len(s.keep) > least+1 {
				t.Fatalf("the second round gives %s %+v", id, s)
			}
		}
	})
}

func TestAnImpossibleTimeIsReplacedAndThePositionStays(t *testing.T) {
	for _, given := range []time.Time{time.UnixMilli(-1), time.UnixMilli(time.Now().UnixMicro())} {
		first, again := new(member).newEntry(nil, 0, record{time: given}), new(member).newEntry(nil, 0, record{time: given})
		if time.Since(first.Time).Abs() > time.Hour || first.Position != again.Position {
			t.Errorf("%s gave %s, at %s and %s", given, first.Time, first.Position, again.Position)
		}
	}
}
