package backlog_test

import (
	"testing"

	"plumbline/services/internal/backlog"
)

func TestCalmWaitsForWorkThatIsInNoQueue(t *testing.T) {
	t.Parallel()
	looks := 0
	(&backlog.Calm{Busy: func() bool {
		looks++
		return looks <= 2 || looks == 4
	}}).Wait(t.Context())
	if looks != 6 {
		t.Errorf("it went on after %d looks, and the first two calm ones in a row end with the sixth", looks)
	}
}
