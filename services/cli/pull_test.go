package cli

import (
	"net/http"
	"testing"
)

func TestPullReportsEachFailureAndNeverSettlesForFast(t *testing.T) {
	bareMachine(t, http.NotFound)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantOutput(t, []string{"pull"}, 1, "install Node.js", "HF_HUB_OFFLINE")
}

func TestPullNeedsNothingForTextSignalsAndAnOutsideStore(t *testing.T) {
	bareMachine(t, func(http.ResponseWriter, *http.Request) { t.Error("the hub was asked") })
	wantOutput(t, []string{"pull", "--pipeline", "fast", "--clickhouse", "clickhouse://" + heldAddress(t)}, 0, "fast is ready")
}
