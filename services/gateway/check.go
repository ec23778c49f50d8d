package gateway

import (
	"net/http"
	"time"

	"plumbline/pkg/input"
	"plumbline/pkg/record"
)

// check runs a pipeline in this process, and hands the result to the sink like any other.
func (g *Gateway) check(w http.ResponseWriter, r *http.Request) error {
	var rec *record.Record
	err := g.limits.readEvents(w, r, func(row input.Row) error {
		if rec != nil {
			return refuse(http.StatusBadRequest, "row %d (line %d): /v1/check takes one event; send several to /v1/events", row.Number, row.Line)
		}
		rec = record.New(row.Event, time.Now().UTC())
		return nil
	})
	if err != nil {
		return err
	}
	runner, err := g.pipelines.runner(r.Context(), r.URL.Query().Get("pipeline"))
	if err != nil {
		return err
	}
	if err := runner.Run(r.Context(), []*record.Record{rec}); err != nil {
		return unavailable("pipeline", err)
	}
	message, err := g.bus.Topics().Result(rec)
	if err != nil {
		return err
	}
	if err := g.bus.Publish(r.Context(), message); err != nil {
		failure := unpublished(err)
		failure.IDs = []string{rec.Event.ID}
		return failure
	}
	g.unstoredCheck.Store(new(time.Now()))
	writeJSON(w, http.StatusOK, &rec.Result)
	return nil
}
