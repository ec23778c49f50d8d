package gateway

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"plumbline/services/internal/export"
	"plumbline/services/internal/urlfilter"
)

// maxExports leaves connections to the store for the sink and for short reads.
const maxExports = 8

func exportParameters() map[string]string {
	parameters := urlfilter.Parameters()
	parameters["format"] = "jsonl (the default), csv or xlsx for a row for each result, or pdf for a report on them."
	return parameters
}

func exportMedia() map[string]string {
	media := map[string]string{}
	for _, format := range export.Formats() {
		media[format.MediaType] = ""
	}
	media[mediaLines] = "Stored"
	return media
}

func chooseFormat(name string) (export.Format, error) {
	var names []string
	for _, format := range export.Formats() {
		if name == "" || strings.EqualFold(name, format.Name) {
			return format, nil
		}
		names = append(names, format.Name)
	}
	return export.Format{}, badParameter("format", fmt.Sprintf("expected one of %s, got %.40q", strings.Join(names, ", "), name))
}

func (g *Gateway) export(w http.ResponseWriter, r *http.Request) error {
	filter, err := urlfilter.Parse(r.URL.Query(), time.Now())
	if bad, ok := errors.AsType[*urlfilter.Error](err); ok {
		return badParameter(bad.Parameter, bad.Why)
	}
	format, err := chooseFormat(r.URL.Query().Get("format"))
	if err != nil {
		return err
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

	w.Header().Set("Content-Type", format.MediaType)
	w.Header().Set("Content-Disposition", fmt.Sprintf(`attachment; filename="plumbline-%s.%s"`, time.Now().UTC().Format("2006-01-02-150405"), format.Name))
	client := &exportClient{w: w}
	buffer := bufio.NewWriterSize(client, 64<<10)
	if err = format.Write(r.Context(), buffer, st, filter); err == nil {
		err = buffer.Flush()
	}
	switch {
	case err == nil:
		return nil
	case !client.started:
		if w.Header().Del("Content-Disposition"); errors.Is(err, export.ErrTooLarge) {
			return refuse(http.StatusBadRequest, "%v", err)
		}
		return unavailable("store", err)
	case r.Context().Err() == nil:
		g.log.Warn("an export failed midway", "error", err)
		// The status has gone out. A last line that is no row tells a client that saved the body,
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
