package kafka

import (
	"cmp"
	"slices"
)

// candidate is a member as it asks to join, with the partitions that it had in an earlier generation.
type candidate struct {
	id         string
	generation int32
	owned      []int
}

// share is a member's part of an assignment.
type share struct {
	keep []int
	// release holds partitions that stay the member's only until its work on them is done.
	release []int
}

// assign spreads the partitions evenly and moves as few as it can. One that must move is given to
// nobody else until its owner has joined again without it, so that a rebalance neither waits for
// slow work nor repeats it.
func assign(candidates []candidate, partitions int) map[string]share {
	// A member that was taken for dead can come back with a claim that a later generation has overruled.
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.generation, a.generation) })
	taken := make([]bool, partitions)
	for i, c := range candidates {
		candidates[i].owned = nil
		for _, id := range c.owned {
			if id >= 0 && id < partitions && !taken[id] {
				taken[id], candidates[i].owned = true, append(candidates[i].owned, id)
			}
		}
	}
	var free []int
	for id := range partitions {
		if !taken[id] {
			free = append(free, id)
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(len(b.owned), len(a.owned)) })
	shares := map[string]share{}
	for i, c := range candidates {
		due := partitions / len(candidates)
		if i < partitions%len(candidates) {
			due++
		}
		kept := min(due, len(c.owned))
		gained := min(due-kept, len(free))
		shares[c.id] = share{keep: slices.Concat(c.owned[:kept], free[:gained]), release: c.owned[kept:]}
		free = free[gained:]
	}
	return shares
}
