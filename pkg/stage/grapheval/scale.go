package grapheval

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"runtime"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"plumbline/pkg/evidence"
	"plumbline/pkg/internal/lex"
	"plumbline/pkg/judge"
	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

const (
	// A local judge reads about narrowWords of evidence, and wideWords if those do not entail the words.
	narrowWords = 50
	wideWords   = 160
	// A judge on a server reads sources of up to wholeWords as they are, and rules on unitsAtOnce wordings in one case.
	wholeWords  = 3000
	unitsAtOnce = 20

	rememberedFindings = 1 << 14
)

// scale holds wordings against an event's evidence.
type scale struct {
	judge judge.Judge
	// remembered is nil for a judge on a server, whose client has a cache of its own.
	remembered *lru.Cache[[sha256.Size]byte, judge.Finding]
}

func newScale(j judge.Judge, local bool) scale {
	s := scale{judge: j}
	if local {
		s.remembered, _ = lru.New[[sha256.Size]byte, judge.Finding](rememberedFindings) // It fails only for a size below 1.
	}
	return s
}

// trial is one wording, and what came of it.
type trial struct {
	wording string
	of      *statement
	judge.Finding
	// best is the passage that shares most with the wording. It is nil where none shares anything.
	best *evidence.Hit
	// copied says that no judge was needed, as a source has the words.
	copied bool
}

func (t *trial) holds() bool { return !t.Label.False() }

// choose returns about budget words of the evidence that bears on the wording.
func (t *trial) choose(corpus *evidence.Corpus, budget int) string {
	words, values := lex.Append(nil, t.wording), text.Quantities(t.wording)
	query := corpus.Query(words[:min(len(words), evidence.MostTerms)], values, t.of.Hints)
	hits := corpus.Search(&query)
	if len(hits) > 0 {
		t.best = &hits[0]
	}
	return corpus.Premise(corpus.Select(&query, hits, max(budget, len(words))), t.wording, values)
}

// weigh gives each trial its finding.
func (s scale) weigh(ctx context.Context, event *record.Event, corpus *evidence.Corpus, trials []*trial) error {
	if s.remembered == nil {
		return s.askServer(ctx, event, corpus, trials)
	}
	// The corpus serves one goroutine, so the evidence is chosen before the judge's threads start.
	group, working := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, t := range trials {
		premises := [][]string{{t.choose(corpus, narrowWords)}, {t.choose(corpus, wideWords)}}
		if t.of.Foreign { // Shared words find the evidence only within one language.
			premises = [][]string{judge.Sources(event)}
		}
		if t.copied {
			continue
		}
		if group.Go(func() error { return s.askModel(working, t, premises) }); working.Err() != nil {
			break
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// askModel reads the premises in turn until one entails the wording.
func (s scale) askModel(ctx context.Context, t *trial, premises [][]string) error {
	t.Finding = judge.Finding{Label: record.LabelUnsupported}
	for _, sources := range premises {
		if len(sources) == 0 || sources[0] == "" {
			continue
		}
		key := sha256.Sum256(fmt.Appendf(nil, "%q %q", t.wording, sources))
		found, known := s.remembered.Get(key)
		if !known {
			findings, err := s.judge.Judge(ctx, judge.Case{Sources: sources, Units: []string{t.wording}})
			if err != nil {
				return err
			}
			found = findings[0]
			s.remembered.Add(key, found)
		}
		if t.Support = max(t.Support, found.Support); found.Label != record.LabelUnsupported {
			t.Label = found.Label
		}
		if t.holds() {
			break
		}
	}
	return nil
}

func (s scale) askServer(ctx context.Context, event *record.Event, corpus *evidence.Corpus, trials []*trial) error {
	for some := range slices.Chunk(trials, unitsAtOnce) {
		asked := judge.Case{Question: event.Question}
		for _, t := range some {
			if premise := t.choose(corpus, wideWords); premise != "" && !slices.Contains(asked.Sources, premise) {
				asked.Sources = append(asked.Sources, premise)
			}
			asked.Units = append(asked.Units, t.wording)
		}
		if corpus.Words() <= wholeWords || asked.Sources == nil || slices.ContainsFunc(some, func(t *trial) bool { return t.of.Foreign }) {
			asked.Sources = judge.Sources(event)
		}
		findings, err := s.judge.Judge(ctx, asked)
		if err != nil {
			return err
		}
		for i, t := range some {
			t.Finding, t.copied = findings[i], false
		}
	}
	return nil
}
