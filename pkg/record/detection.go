package record

// Detection says how a record stood when its pipeline's leading stages had settled the claims and the
// verdict. A shadow that begins with the same stages goes on from there.
type Detection struct {
	// Revision is a hash of those stages.
	Revision string `json:"revision"`
	// Stages and Splits count the result's entries that they made.
	Stages int `json:"stages"`
	Splits int `json:"splits,omitempty"`
	// Metrics are theirs alone, without the tokens that later stages spent.
	Metrics map[string]float64 `json:"metrics,omitempty"`
}
