// Package metrics serves the sensor's counters to Prometheus. No label holds an address or captured text.
package metrics

import (
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/registry"
)

// Metrics is safe for concurrent use.
type Metrics struct {
	mu      sync.Mutex
	summary engine.Summary
	// families are by name, and incidents by their labels.
	families  map[string]family
	incidents map[string]*atomic.Uint64
}

// New returns the metrics of the analysis and of the process.
func New() *Metrics {
	m := &Metrics{families: map[string]family{}, incidents: map[string]*atomic.Uint64{}}
	m.Counter("records_total", "Records heard.", func() uint64 { return m.latest().Records })
	m.Counter("bytes_total", "Bytes heard.", func() uint64 { return m.latest().Bytes })
	m.Counter("malformed_total", "Records that could not be decoded.", func() uint64 { return m.latest().Malformed() })
	m.addAccount()
	m.Counter("dropped_total", "Records lost before hark saw them.", func() uint64 { return m.latest().Dropped })
	m.Gauge("last_record_timestamp_seconds", "Capture time of the last record.", func() float64 { return float64(m.latest().End) / 1e9 })
	for i, detector := range registry.Names {
		for _, kind := range registry.Kinds(detector) {
			m.incidentsOf(detector, kind.Name) // a counter that is born at 1 shows no increase
		}
		for state := detect.NoData; state <= detect.Alarm; state++ {
			m.add("detector_state", gauge, "1 for the state that a detector is in.", labels("detector", detector, "state", state.String()),
				func() float64 { return Truth(m.state(i) == state) })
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
	m.add(name, counter, help, "", func() float64 { return float64(read()) })
}

// Gauge adds hark_NAME, which is read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() float64) {
	m.add(name, gauge, help, "", read)
}

func (m *Metrics) add(name, kind, help, labels string, read func() float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A scrape may be reading the old series.
	series := map[string]func() float64{labels: read}
	maps.Copy(series, m.families[name].series)
	m.families[name] = family{"hark_" + name, kind, help, series}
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
	m.incidentsOf(incident.Detector, incident.Kind).Add(1)
}

// incidentsOf returns the count of a kind, which it adds if need be.
func (m *Metrics) incidentsOf(detector, kind string) *atomic.Uint64 {
	key := labels("detector", detector, "kind", kind)
	m.mu.Lock()
	count, known := m.incidents[key]
	if !known {
		count = new(atomic.Uint64)
		m.incidents[key] = count
	}
	m.mu.Unlock()
	if !known {
		m.add("incidents_total", counter, "Incidents reported.", key, func() float64 { return float64(count.Load()) })
	}
	return count
}

func (m *Metrics) scrape(out http.ResponseWriter, _ *http.Request) {
	m.mu.Lock()
	families := maps.Clone(m.families)
	m.mu.Unlock()
	out.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
	for _, name := range slices.Sorted(maps.Keys(families)) {
		families[name].write(out)
	}
	writeProcess(out)
}

// Server returns a server that answers GET /metrics and nothing else.
func (m *Metrics) Server() *http.Server {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", m.scrape)
	const scrapeTimeout = 10 * time.Second
	return &http.Server{Handler: mux, ReadTimeout: scrapeTimeout, WriteTimeout: scrapeTimeout, IdleTimeout: scrapeTimeout, MaxHeaderBytes: 8 << 10}
}
