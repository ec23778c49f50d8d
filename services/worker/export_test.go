package worker

import "time"

// SendBackLimit replaces the limit and the pauses, so that tests reach the end quickly.
const SendBackLimit = 4

func init() {
	sendBack.limit, sendBack.firstPause, sendBack.longerPause = SendBackLimit, time.Millisecond, 10*time.Millisecond
}
