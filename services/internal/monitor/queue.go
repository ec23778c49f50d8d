package monitor

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"plumbline/services/internal/backlog"
)

// Queue is the messages of a topic that a group has not finished.
type Queue struct {
	Topic, Group string
	// Stage names the hop that reads the queue, if one does.
	Stage string
	// Patience is longer than a sound consumer can take over one message.
	Patience time.Duration
	// Aside means that the queue may have to wait for the others, so it has no bearing on health.
	Aside bool
}

func (q Queue) consumer() string {
	if q.Stage != "" {
		return "the " + q.Stage + " stage"
	}
	return "the " + q.Group + " group"
}

type sample struct {
	Queue
	backlog.Reading
}

func (s *Settings) sample(ctx context.Context) []sample {
	samples := make([]sample, len(s.Queues))
	var asking sync.WaitGroup
	for i, queue := range s.Queues {
		asking.Go(func() { samples[i] = sample{queue, backlog.Read(ctx, s.Bus, queue.Topic, queue.Group)} })
	}
	asking.Wait()
	return samples
}

var (
	stageLag = prometheus.NewDesc("plumbline_stage_lag",
		"Messages that wait for the stage or are in it. NaN if the bus does not say.", []string{"stage"}, nil)
	stageAge = prometheus.NewDesc("plumbline_stage_age_seconds",
		"Age of the oldest message that the stage has not finished. NaN if the bus does not say.", []string{"stage"}, nil)
	topicLag = prometheus.NewDesc("plumbline_topic_lag",
		"Messages of the topic that the group has not finished. NaN if the bus does not say.", []string{"topic", "group"}, nil)
	topicAge = prometheus.NewDesc("plumbline_topic_age_seconds",
		"Age of the oldest message that the group has not finished. NaN if the bus does not say.", []string{"topic", "group"}, nil)
	stalled = prometheus.NewDesc("plumbline_consumer_stalled_seconds",
		"How long a queue that this process consumes has stood still with work waiting. Absent in its first minute.", []string{"topic", "group"}, nil)
)

// queueMetrics asks the bus at each scrape.
type queueMetrics struct{ *Monitor }

func (queueMetrics) Describe(out chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{stageLag, stageAge, topicLag, topicAge, stalled} {
		out <- description
	}
}

func (m queueMetrics) Collect(out chan<- prometheus.Metric) {
	settings := m.settings.Load()
	if settings == nil {
		return
	}
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	for _, s := range settings.sample(context.Background()) {
		lag, age := float64(s.Lag), s.Age.Seconds()
		if s.Err != nil {
			lag, age = math.NaN(), math.NaN()
		}
		if s.Stage != "" {
			gauge(stageLag, lag, s.Stage)
			gauge(stageAge, age, s.Stage)
		} else {
			gauge(topicLag, lag, s.Topic, s.Group)
			gauge(topicAge, age, s.Topic, s.Group)
		}
	}
	for _, stall := range m.progress.stalls() {
		gauge(stalled, stall.since.Seconds(), stall.Topic, stall.Group)
	}
}
