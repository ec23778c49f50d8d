package alerter

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"plumbline/services/alerter/internal/rules"
)

type metrics struct {
	acting                       prometheus.Gauge
	firing, checked, queued      *prometheus.GaugeVec
	unchecked, notices, failures *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer, file *rules.File) metrics {
	const prefix = "plumbline_alerter_"
	factory := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	m := metrics{
		acting:    gauge("acting", "1 in the replica that checks and sends, and 0 in the others.").WithLabelValues(),
		firing:    gauge("firing", "Alerts of the rule that fire. Only the acting replica has it.", "rule"),
		checked:   gauge("checked_timestamp_seconds", "When this replica last checked the rule with success.", "rule"),
		queued:    gauge("queued", "Notices that wait for the receiver. Only the acting replica has it.", "receiver"),
		unchecked: counter("check_failures_total", "Checks of the rule that failed.", "rule"),
		notices:   counter("notices_total", "Notices that were sent or dropped.", "receiver", "outcome"),
		failures:  counter("send_failures_total", "Attempts that the receiver did not take.", "receiver"),
	}
	// A counter that began with its first event would hide that from increase().
	for _, rule := range file.Rules {
		m.unchecked.WithLabelValues(rule.Name)
	}
	for _, name := range file.ReceiverNames() {
		m.failures.WithLabelValues(name)
		m.notices.WithLabelValues(name, "sent")
		m.notices.WithLabelValues(name, "dropped")
	}
	return m
}

// standDown removes the figures that only an acting replica knows.
func (m metrics) standDown() {
	m.acting.Set(0)
	m.firing.Reset()
	m.queued.Reset()
}
