package dashboard

import (
	"bufio"
	"context"
	"log/slog"
	"net/http"
	"time"

	"plumbline/services/internal/review"
)

// exportTimeout takes the place of pageTimeout for the labels' file.
const exportTimeout = 30 * time.Minute

func (d *dashboard) exportLabels(w http.ResponseWriter, r *http.Request) {
	file := &labelFile{ResponseWriter: w}
	err := d.writeLabels(file, &view{page: new(page), request: r, Now: time.Now().UTC()})
	switch {
	case err == nil:
	case file.started: // The status has gone out, so only a broken connection can tell that the file is incomplete.
		slog.Warn("an export of labels failed midway", "error", err)
		panic(http.ErrAbortHandler)
	default:
		p := problemOf(err)
		w.Header().Del("Content-Disposition")
		http.Error(w, p.Title+": "+p.Detail, p.status)
	}
}

func (d *dashboard) writeLabels(file *labelFile, v *view) error {
	if err := v.readQuery(); err != nil {
		return err
	}
	if _, err := chosenQueue(v); err != nil {
		return err
	}
	st, err := d.Store()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.request.Context()), exportTimeout)
	defer cancel()
	_ = http.NewResponseController(file.ResponseWriter).SetWriteDeadline(time.Now().Add(exportTimeout)) // Not every ResponseWriter has deadlines.
	file.Header().Set("Content-Type", "application/x-ndjson")
	file.Header().Set("Content-Disposition", `attachment; filename="labels.jsonl"`)
	buffer := bufio.NewWriterSize(file, 64<<10)
	if err := review.Export(ctx, st, v.Filter, buffer); err != nil {
		return err
	}
	return buffer.Flush()
}

// labelFile notes whether the reply has begun.
type labelFile struct {
	http.ResponseWriter
	started bool
}

func (f *labelFile) Write(data []byte) (int, error) {
	f.started = true
	return f.ResponseWriter.Write(data)
}
