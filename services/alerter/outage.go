package alerter

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"plumbline/services/alerter/internal/notify"
	"plumbline/services/alerter/internal/rules"
)

// outage is the one alert that cannot be kept in the store: that the store is away. The replica that acted
// last raises it from memory, so that it too is sent once.
type outage struct {
	actedLast     bool
	since, logged time.Time
	// over is nil unless the alert is raised.
	over    context.CancelFunc
	sending sync.WaitGroup
}

func storeAway(since time.Time) notify.Notice {
	return notify.Notice{
		Rule: rules.CannotCheck, Severity: "critical", Labels: map[string]string{"cause": "store"}, Since: since.UTC().Truncate(time.Millisecond),
		Summary: "The alerter cannot use the store, so no rule is being checked. Alerts that were firing may still hold.",
	}
}

func storeBack(since, now time.Time) notify.Notice {
	n := storeAway(since).As(notify.Resolved, now)
	n.Summary = "The alerter can use the store again."
	return n
}

func (a *Alerter) storeFailed(ctx context.Context, err error) {
	o, now := &a.outage, time.Now()
	if now.Sub(o.logged) > 30*time.Second {
		o.logged = now
		slog.Warn("the alerter cannot use the store, and checks no rule", "error", err)
	}
	if o.since.IsZero() {
		o.since = now
	}
	if !o.actedLast || o.over != nil || now.Sub(o.since) < a.file.BlindAfter {
		return
	}
	var away context.Context
	away, o.over = context.WithCancel(ctx)
	firing := storeAway(now).As(notify.Firing, now)
	logNotice(firing)
	for _, outlet := range a.outlets {
		o.sending.Go(func() {
			if taken, _ := outlet.deliver(away, firing, func() error { return outlet.Send(ctx, firing) }); !taken {
				return
			}
			if <-away.Done(); ctx.Err() == nil {
				back := storeBack(now, time.Now())
				_, _ = outlet.deliver(ctx, back, func() error { return outlet.Send(ctx, back) }) // It logs what fails.
			}
		})
	}
}

func (a *Alerter) storeWorks(acting bool) {
	o := &a.outage
	if o.over != nil {
		slog.Info("the alerter can use the store again")
		o.over()
	}
	o.actedLast, o.since, o.over = acting, time.Time{}, nil
}
