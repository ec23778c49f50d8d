package output

import (
	"github.com/tidwall/gjson"

	"plumbline/pkg/record"
	"plumbline/services/cli/internal/bench/internal/row"
)

// Findings sums up the results in the column of a whole pipeline.
type Findings struct {
	Verdicts map[record.Verdict]int `json:"verdicts"`
	Metrics  map[string]Mean        `json:"metrics"`
}

// Mean is taken over the Rows that have a metric. What a missing one should count as differs from metric to metric.
type Mean struct {
	Mean float64 `json:"mean"`
	Rows int     `json:"rows"`
}

// Result returns the pipeline's result for a row. It does not exist if the pipeline was not run.
func Result(r *row.Row, metric Metric) gjson.Result { return r.Get(metric.Name).Get("extra_outut") }

// Add counts a result. A row with none counts as an error.
func (f *Findings) Add(result gjson.Result) {
	if f.Verdicts == nil {
		f.Verdicts, f.Metrics = map[record.Verdict]int{}, map[string]Mean{}
	}
	verdict := record.Error
	if result.IsObject() {
		verdict = record.Verdict(result.Get("verdict").Str)
	}
	f.Verdicts[verdict]++
	for name, value := range result.Get("metrics").Map() {
		m := f.Metrics[name]
		f.Metrics[name] = Mean{m.Mean + (value.Num-m.Mean)/float64(m.Rows+1), m.Rows + 1}
	}
}
