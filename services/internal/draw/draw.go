// Package draw samples events by their IDs, so that every process takes the same ones.
package draw

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
)

// Of gives an event its lasting place in [0, 1), so a higher rate keeps all that a lower one kept.
// Draws for different purposes are independent, also of the hashes that choose partitions and audits.
func Of(purpose, tenant, id string) float64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s:%d:%s%s", purpose, len(tenant), tenant, id))
	return float64(binary.BigEndian.Uint64(sum[:])>>11) / (1 << 53)
}
