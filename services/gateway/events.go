package gateway

import (
	"errors"
	"fmt"
	"net/http"

	"plumbline/pkg/bus"
	"plumbline/pkg/input"
	"plumbline/pkg/record"
)

type accepted struct {
	Accepted int      `json:"accepted"`
	IDs      []string `json:"ids"`
}

// events publishes nothing until the whole body has been read and found good.
func (g *Gateway) events(w http.ResponseWriter, r *http.Request) error {
	var messages []bus.Message
	var ids []string
	limit, room := min(record.MaxEventBytes, g.bus.MaxMessage()), 2*g.limits.bytes
	err := g.limits.readEvents(w, r, func(row input.Row) error {
		message, err := g.bus.Topics().Event(row.Event)
		if err != nil {
			return err
		}
		if len(message.Data) > limit {
			return badRow(row.Number, row.Line, fmt.Errorf("the event is %d bytes on the bus, which takes %d", len(message.Data), limit))
		}
		// An event grows by its id, its tenant and the long form of its contexts.
		if room -= int64(len(message.Data)); room < 0 {
			return g.limits.unreadable(input.ErrLimit)
		}
		messages, ids = append(messages, message), append(ids, row.Event.ID)
		return nil
	})
	if err != nil {
		return err
	}
	if err := g.bus.Publish(r.Context(), messages...); err != nil {
		failure := unpublished(err)
		failure.IDs = ids
		return failure
	}
	g.accepted.Add(float64(len(ids)))
	writeJSON(w, http.StatusAccepted, accepted{Accepted: len(ids), IDs: ids})
	return nil
}

func unpublished(err error) *problem {
	switch {
	case errors.Is(err, bus.ErrFull):
		return refuse(http.StatusTooManyRequests, "the bus is full until the backlog shrinks; send the same ids again later")
	case errors.Is(err, bus.ErrTooLarge):
		return refuse(http.StatusRequestEntityTooLarge, "%v", err)
	default:
		return unavailable("bus", err)
	}
}
