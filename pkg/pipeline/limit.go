package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"plumbline/pkg/record"
)

// Within returns the pipeline with a limit on each record's time in its stages, unless it has its own. 0 is none.
func (p *Pipeline) Within(limit time.Duration) *Pipeline {
	limited := *p
	limited.limit = cmp.Or(p.limit, limit)
	return &limited
}

// outOfTimeError is a failure that no retry can mend, since the record has no time left.
type outOfTimeError struct{ limit time.Duration }

func (e outOfTimeError) Error() string {
	return fmt.Sprintf("the check did not finish within its max_processing_time of %s", e.limit)
}

func outOfTime(err error) bool {
	_, is := errors.AsType[outOfTimeError](err)
	return is
}

// allowance is how long a step may take over a batch, and its failure if it takes longer.
func (p *Pipeline) allowance(s *step, batch []*task) (allowed time.Duration, late error) {
	allowed = s.timeout
	for _, t := range batch {
		if p.limit > 0 {
			allowed = min(allowed, p.limit-t.rec.Spent)
		}
	}
	if allowed < s.timeout {
		return allowed, outOfTimeError{p.limit}
	}
	return allowed, fmt.Errorf("it did not finish within its timeout of %s", s.timeout)
}

// charge counts a step's time against a record. The search for violations is free, so that it cannot cost a verdict.
func (p *Pipeline) charge(s *step, rec *record.Record, spent time.Duration) {
	if p.limit > 0 && !s.gives(Violations) {
		rec.Spent += spent
	}
}
