package gateway

import (
	"context"
	"net/http"
	"time"

	"plumbline/pkg/input"
	"plumbline/pkg/record"
)

// check runs a pipeline in this process, and hands the result to the sink like any other.
func (g *Gateway) check(w http.ResponseWriter, r *http.Request) error {
	memory := &share{budget: g.checks}
	defer memory.release()
	rec, err := g.readOne(w, r, memory)
	if err != nil {
		return err
	}
	runner, err := g.pipelines.runner(r.Context(), r.URL.Query().Get("pipeline"))
	if err != nil {
		return err
	}
	if runner.Name != g.pipelines.live {
		rec.Result.Role = record.RoleShadow // Live figures select by role.
	}
	if err := runner.Run(r.Context(), []*record.Record{rec}); err != nil {
		return unavailable("pipeline", err)
	}
	if err := g.publishResult(r.Context(), rec); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, &rec.Result)
	return nil
}

// readOne reads the body's only event, and grows check by what checking it may take.
func (g *Gateway) readOne(w http.ResponseWriter, r *http.Request, check *share) (rec *record.Record, err error) {
	body := &share{budget: g.bodies}
	defer body.release()
	err = g.readEvents(w, r, body, func(row input.Row) error {
		if rec != nil {
			return refuse(http.StatusBadRequest, "row %d (line %d): /v1/check takes one event; send several to /v1/events", row.Number, row.Line)
		}
		rec = record.New(row.Event, time.Now().UTC())
		return check.grow(checkCost(row))
	})
	return rec, err
}

func (g *Gateway) publishResult(ctx context.Context, rec *record.Record) error {
	message, err := g.bus.Topics().Result(rec)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if err := g.bus.Publish(ctx, message); err != nil {
		failure := unpublished(err)
		failure.IDs = []string{rec.Event.ID}
		failure.Unconfirmed = failure.IDs
		return failure
	}
	g.unstoredCheck.Store(new(time.Now()))
	return nil
}
