package kafka

import (
	"slices"
	"strconv"
	"strings"
)

// maxMarks keeps a commit's metadata short. Attempts stop growing there.
const maxMarks = 64

// partition is one owner's account of a partition. Messages are handed out in order and can finish
// in any, and only the offset before the first unfinished one is ever committed.
//
// Kafka counts no deliveries, so each owner commits a mark, the offset after the last message that
// it is about to hand out. It keeps the marks of earlier owners that lie beyond the committed
// offset. Each of those beyond a message stands for an earlier attempt at it.
type partition struct {
	id int32
	// next is the offset to fetch.
	next int64
	// open holds the fetched offsets that are not finished, in order.
	open      []int64
	inherited []int64
	mark      int64
	// held counts the messages that subscriptions have.
	held int
	// saved is what the broker has confirmed, and unsure what it may have stored without saying so.
	saved, unsure checkpoint
	// leaving means that it goes to another member once nothing is held.
	leaving bool
}

func newPartition(id int32, from checkpoint) *partition {
	p := &partition{id: id, next: from.offset, saved: from, unsure: from}
	for field := range strings.FieldsSeq(from.marks) {
		if mark, err := strconv.ParseInt(field, 10, 64); err == nil && len(p.inherited) < maxMarks {
			p.inherited = append(p.inherited, mark)
		}
	}
	return p
}

// hand notes that a subscription has the message, and returns the number of earlier owners who did.
func (p *partition) hand(offset int64) (earlier int) {
	p.held++
	p.mark = max(p.mark, offset+1)
	for _, mark := range p.inherited {
		if mark > offset {
			earlier++
		}
	}
	return earlier
}

func (p *partition) finish(offset int64) {
	p.held--
	if i, found := slices.BinarySearch(p.open, offset); found && i == 0 {
		p.open = p.open[1:]
	} else if found {
		p.open = slices.Delete(p.open, i, i+1)
	}
}

func (p *partition) checkpoint() checkpoint {
	offset := p.next
	if len(p.open) > 0 {
		offset = p.open[0]
	}
	var marks []string
	for _, mark := range append([]int64{p.mark}, p.inherited...) {
		if mark > offset {
			marks = append(marks, strconv.FormatInt(mark, 10))
		}
	}
	return checkpoint{offset, strings.Join(marks, " ")}
}
