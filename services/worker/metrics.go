package worker

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"plumbline/pkg/bus"
	"plumbline/pkg/record"
)

// metrics count work, so an event that is delivered twice counts twice. The store has the exact figures.
type metrics struct {
	results, deadLetters, retries *prometheus.CounterVec
	restarted                     prometheus.Counter
	wait, run                     *prometheus.HistogramVec
}

func newMetrics() *metrics {
	counter := func(name, help, label string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{label})
	}
	byStage := func(name, help string) *prometheus.HistogramVec {
		buckets := prometheus.ExponentialBuckets(0.00025, 4, 13) // up to 70 minutes
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"stage"})
	}
	return &metrics{
		results:     counter("plumbline_worker_results_total", "Records that finished the pipeline.", "verdict"),
		deadLetters: counter("plumbline_stage_dead_letters_total", "Messages that the stage gave up on.", "stage"),
		retries:     counter("plumbline_stage_retries_total", "Records that were tried again after the stage failed.", "stage"),
		restarted: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "plumbline_worker_restarted_total", Help: "Records that another pipeline had begun, and that were started again.",
		}),
		wait: byStage("plumbline_stage_wait_seconds", "Time that a record waited for the stage."),
		run:  byStage("plumbline_stage_run_seconds", "Time that a record's batch spent in the stage."),
	}
}

func (m *metrics) observe(runs []record.StageRun) {
	for _, run := range runs {
		m.wait.WithLabelValues(run.Name).Observe(run.WaitMS / 1000)
		m.run.WithLabelValues(run.Name).Observe(run.RunMS / 1000)
	}
}

func (w *Worker) register(registry prometheus.Registerer) error {
	m := w.processor.metrics
	collectors := []prometheus.Collector{m.results, m.deadLetters, m.retries, m.restarted, m.wait, m.run}
	for i, hop := range w.settings.Pipeline.Hops {
		m.deadLetters.WithLabelValues(hop.Name)
		m.retries.WithLabelValues(hop.Name)
		collectors = append(collectors, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
			Name: "plumbline_stage_lag", Help: "Messages that wait for the stage or are in it. NaN if the bus does not answer.",
			ConstLabels: prometheus.Labels{"stage": hop.Name},
		}, func() float64 { return w.lag(w.processor.inputs[i]) }))
	}
	var err error
	for _, collector := range collectors {
		err = errors.Join(err, registry.Register(collector))
	}
	return err
}

func (w *Worker) lag(topic string) float64 {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	lag, err := w.settings.Bus.Lag(ctx, topic, bus.GroupWorker)
	if err != nil {
		return math.NaN()
	}
	return float64(lag)
}
