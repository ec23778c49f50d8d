package worker

import (
	"errors"

	"github.com/prometheus/client_golang/prometheus"

	"plumbline/pkg/record"
)

// metrics count work, so an event that is delivered twice counts twice. The store has the exact figures.
type metrics struct {
	results, skips, deadLetters, retries *prometheus.CounterVec
	restarted                            prometheus.Counter
	wait, run                            *prometheus.HistogramVec
}

func newMetrics(namespace string) *metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}, []string{label})
	}
	byStage := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.00025, 4, 13) // up to 70 minutes
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: buckets}, []string{"stage"})
	}
	return &metrics{
		results:     counter("worker_results_total", "Records that finished the pipeline.", "verdict"),
		skips:       counter("worker_skipped_total", "Events that were sampled out or shed.", "reason"),
		deadLetters: counter("stage_dead_letters_total", "Messages that the stage gave up on.", "stage"),
		retries:     counter("stage_retries_total", "Records that were tried again after the stage failed.", "stage"),
		restarted: prometheus.NewCounter(prometheus.CounterOpts{
			Namespace: namespace, Name: "worker_restarted_total", Help: "Records that another pipeline had begun, and that were started again.",
		}),
		wait: byStage("stage_wait_seconds", "Time that a record waited for the stage."),
		run:  byStage("stage_run_seconds", "Time that a record's batch spent in the stage."),
	}
}

func (m *metrics) observe(runs []record.StageRun) {
	for _, run := range runs {
		m.wait.WithLabelValues(run.Name).Observe(run.WaitMS / 1000)
		m.run.WithLabelValues(run.Name).Observe(run.RunMS / 1000)
	}
}

func (m *metrics) register(registry prometheus.Registerer, hops []string, more ...prometheus.Collector) (err error) {
	for _, hop := range hops {
		m.deadLetters.WithLabelValues(hop)
		m.retries.WithLabelValues(hop)
	}
	for _, collector := range append([]prometheus.Collector{m.results, m.deadLetters, m.retries, m.wait, m.run}, more...) {
		err = errors.Join(err, registry.Register(collector))
	}
	return err
}
