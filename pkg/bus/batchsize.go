package bus

import "time"

// overrun is how many times its target a batch may take before it is broken up.
const overrun = 8

// batchSize finds how many deliveries can be handled in the target time. It starts at one and at
// most doubles what was seen to fit, because one delivery can cost a millisecond or a minute.
type batchSize struct {
	current, limit int
	target         time.Duration
}

func newBatchSize(limit int, target time.Duration) batchSize {
	if target <= 0 {
		return batchSize{current: limit, limit: limit}
	}
	return batchSize{current: 1, limit: limit, target: target}
}

func (s *batchSize) observe(handled int, took time.Duration) {
	if s.target <= 0 {
		return
	}
	fits := int(time.Duration(handled) * s.target / max(took, time.Microsecond))
	s.current = max(1, min(fits, max(s.current, 2*handled), s.limit))
}
