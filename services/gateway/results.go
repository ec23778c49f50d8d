package gateway

import (
	"bufio"
	"errors"
	"net/http"
	"time"

	"plumbline/internal/plainjson"
	"plumbline/pkg/store"
	"plumbline/services/internal/urlfilter"
)

// maxExports leaves connections to the store for the sink and for short reads.
const maxExports = 8

func (g *Gateway) result(w http.ResponseWriter, r *http.Request) error {
	st, err := g.readableStore(r.Context())
	if err != nil {
		return err
	}
	query := r.URL.Query()
	stored, err := st.Result(r.Context(), query.Get("tenant"), r.PathValue("id"), query.Get("pipeline"))
	if errors.Is(err, store.ErrNotFound) {
		return refuse(http.StatusNotFound, "%v", err)
	}
	if err != nil {
		return unavailable("store", err)
	}
	writeJSON(w, http.StatusOK, stored)
	return nil
}

func (g *Gateway) export(w http.ResponseWriter, r *http.Request) error {
	filter, err := urlfilter.Parse(r.URL.Query(), time.Now())
	if bad, ok := errors.AsType[*urlfilter.Error](err); ok {
		return badParameter(bad.Parameter, bad.Why)
	}
	select {
	case g.exports <- struct{}{}:
		defer func() { <-g.exports }()
	default:
		return refuse(http.StatusTooManyRequests, "%d exports are running already; try again when one has ended", maxExports)
	}
	st, err := g.readableStore(r.Context())
	if err != nil {
		return err
	}

	w.Header().Set("Content-Type", mediaLines)
	client := &exportClient{w: w}
	buffer := bufio.NewWriterSize(client, 64<<10)
	encoder := plainjson.NewEncoder(buffer)
	err = st.Export(r.Context(), filter, func(stored *store.Stored) error { return encoder.Encode(stored) })
	if err == nil {
		err = buffer.Flush()
	}
	switch {
	case err == nil:
		return nil
	case !client.started:
		return unavailable("store", err)
	case r.Context().Err() == nil:
		g.log.Warn("an export failed midway", "error", err)
		// The status has gone out. A last line that is not JSON tells a client that saved the body,
		// and the broken connection tells the others.
		_, _ = buffer.WriteString("plumbline: the export failed here and is incomplete\n")
		_ = buffer.Flush()
		_ = http.NewResponseController(w).Flush()
	}
	panic(http.ErrAbortHandler)
}

// exportClient gives up on a client that has stopped reading.
type exportClient struct {
	w       http.ResponseWriter
	started bool
}

func (c *exportClient) Write(data []byte) (int, error) {
	c.started = true
	_ = http.NewResponseController(c.w).SetWriteDeadline(time.Now().Add(patience)) // Not every ResponseWriter has deadlines.
	return c.w.Write(data)
}
