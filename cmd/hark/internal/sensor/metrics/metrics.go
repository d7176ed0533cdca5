// Package metrics serves the sensor's counters to Prometheus. No label holds an address or captured text.
package metrics

import (
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/registry"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	registry  *prometheus.Registry
	incidents *prometheus.CounterVec
	mu        sync.Mutex
	summary   engine.Summary
}

// New returns the metrics of the analysis and of the process.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), incidents: prometheus.NewCounterVec(
		prometheus.CounterOpts{Name: "hark_incidents_total", Help: "Incidents reported."}, []string{"detector", "kind"})}
	m.registry.MustRegister(m.incidents, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Counter("records_total", "Records heard.", func() uint64 { return m.latest().Records })
	m.Counter("bytes_total", "Bytes heard.", func() uint64 { return m.latest().Bytes })
	m.Counter("malformed_total", "Records that could not be decoded.", func() uint64 { return m.latest().Malformed() })
	m.addAccount()
	m.Counter("dropped_total", "Records lost before hark saw them.", func() uint64 { return m.latest().Dropped })
	m.Gauge("last_record_timestamp_seconds", "Capture time of the last record.", func() float64 { return float64(m.latest().End) / 1e9 })
	for i, detector := range registry.Names {
		for _, kind := range registry.Kinds(detector) {
			m.incidents.WithLabelValues(detector, kind.Name) // a counter that is born at 1 shows no increase
		}
		for state := detect.NoData; state <= detect.Alarm; state++ {
			m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
				Name: "hark_detector_state", Help: "1 for the state that a detector is in.",
				ConstLabels: prometheus.Labels{"detector": detector, "state": state.String()},
			}, func() float64 { return Truth(m.state(i) == state) }))
		}
	}
	return m
}

// Truth is 1 or 0.
func Truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// Counter adds hark_NAME, which only grows. It is read at each scrape.
func (m *Metrics) Counter(name, help string, read func() uint64) {
	m.registry.MustRegister(prometheus.NewCounterFunc(prometheus.CounterOpts{Namespace: "hark", Name: name, Help: help},
		func() float64 { return float64(read()) }))
}

// Gauge adds hark_NAME, which is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{Namespace: "hark", Name: name, Help: help}, read))
}

// OnWindow is an engine's callback.
func (m *Metrics) OnWindow(_ detect.Window, summary *engine.Summary) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.summary = *summary
}

func (m *Metrics) latest() engine.Summary {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.summary
}

func (m *Metrics) state(detector int) detect.State {
	if statuses := m.latest().Statuses; statuses != nil {
		return statuses[detector].State
	}
	return detect.NoData
}

// Count adds a new incident.
func (m *Metrics) Count(incident *detect.Incident) {
	m.incidents.WithLabelValues(incident.Detector, incident.Kind).Inc()
}

// Server returns a server that answers GET /metrics and nothing else.
func (m *Metrics) Server() *http.Server {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true}))
	const scrapeTimeout = 10 * time.Second
	return &http.Server{Handler: mux, ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: scrapeTimeout, MaxHeaderBytes: 8 << 10}
}
