package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"plumbline/internal/launch"
	"plumbline/pkg/input"
	"plumbline/pkg/record"
)

// event is ready to send.
type event struct {
	id   string
	json []byte
}

// encodeEvents returns n events with distinct IDs, made up unless a file is named.
func encodeEvents(path string, n int) ([]event, error) {
	next := launch.Event
	if path != "" {
		read, err := readEvents(path, n)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		next = func(i int) record.Event { return read[i%len(read)] }
	}
	events := make([]event, n)
	for i := range events {
		e := next(i)
		e.ID, e.Tenant = fmt.Sprint("load-", i), ""
		data, err := json.Marshal(e)
		if err != nil {
			return nil, err
		}
		events[i] = event{e.ID, append(data, '\n')}
	}
	return events, nil
}

func readEvents(path string, limit int) ([]record.Event, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var events []record.Event
	for reader := input.NewReader(file); len(events) < limit; {
		row, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		events = append(events, row.Event)
	}
	if len(events) == 0 {
		return nil, errors.New("it holds no events")
	}
	return events, nil
}
