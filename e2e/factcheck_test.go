package e2e

import (
	"testing"

	"plumbline/internal/testenv"
)

func TestTheDemoStoresRealFactChecks(t *testing.T) {
	data := t.TempDir()
	up(t, data, "--demo")
	testenv.Eventually(t, "a claim that the demo's knowledge base supports", func() bool {
		return sql(t, data, "SELECT DISTINCT app, sources[1].type FROM fact_checks WHERE finding = 'supported' AND confidence >= 0.8") == "visitor-guide\tknowledge_base"
	})
}
