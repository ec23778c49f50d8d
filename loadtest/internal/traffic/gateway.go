package traffic

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"plumbline/internal/pause"
	"plumbline/internal/plainjson"
)

// Lines returns the events [from, to) of a seed as JSON Lines.
func Lines(seed uint64, from, to int) []byte {
	var lines bytes.Buffer
	for n, encoder := from, plainjson.NewEncoder(&lines); n < to; n++ {
		_ = encoder.Encode(Event(seed, n)) // An event holds only text, and a buffer takes any.
	}
	return lines.Bytes()
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostAtOnce}}

const retryPause = 100 * time.Millisecond

// Post sends JSON Lines to the gateway at url, and returns nil once it has accepted them. Like a careful
// producer, it sends them again while the gateway is away, full or failing, until ctx ends.
func Post(ctx context.Context, url string, lines []byte) error {
	for {
		status, err := post(ctx, url, lines)
		if err == nil || status != 0 && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
			return err
		}
		if stopped := pause.For(ctx, retryPause); stopped != nil {
			return fmt.Errorf("%w; the last try: %w", stopped, err)
		}
	}
}

// post returns the status 0 if there was no answer.
func post(ctx context.Context, url string, lines []byte) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url+"/v1/events", bytes.NewReader(lines))
	if err != nil {
		return http.StatusBadRequest, err
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // The status has said all that matters.
	if response.StatusCode != http.StatusAccepted {
		return response.StatusCode, fmt.Errorf("the gateway answered %s: %.300s", response.Status, body)
	}
	return response.StatusCode, nil
}
