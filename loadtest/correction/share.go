package main

import (
	"fmt"

	"plumbline/pkg/eval"
)

type fraction struct{ part, whole float64 }

// share is a ratio of two totals. It keeps them by source, since rows that share their contexts are not independent.
type share struct {
	sources []fraction
	places  map[string]int
}

func (s *share) add(source string, part, whole float64) {
	at, seen := s.places[source]
	if !seen {
		if s.places == nil {
			s.places = map[string]int{}
		}
		at, s.places[source], s.sources = len(s.sources), len(s.sources), append(s.sources, fraction{})
	}
	s.sources[at].part += part
	s.sources[at].whole += whole
}

func (s *share) count(source string, holds bool) {
	if holds {
		s.add(source, 1, 1)
	} else {
		s.add(source, 0, 1)
	}
}

func percent(sources []fraction) float64 {
	var total fraction
	for _, f := range sources {
		total = fraction{total.part + f.part, total.whole + f.whole}
	}
	return 100 * total.part / total.whole
}

func (s *share) String() string {
	if len(s.sources) == 0 {
		return "-"
	}
	low, high := eval.Bootstrap(s.sources, percent)
	return fmt.Sprintf("%.1f (%.1f to %.1f)", percent(s.sources), low, high)
}
