package metrics

import (
	"math"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/hark/hark/detect"
)

func scrape(t *testing.T, m *Metrics) string {
	answer := httptest.NewRecorder()
	m.Server().Handler.ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), "GET", "/metrics", nil))
	return answer.Body.String()
}

func TestPrometheusReadsTheText(t *testing.T) {
	m := New()
	m.Count(&detect.Incident{Detector: "ddos", Kind: "a\"b\\c\nd\xff"})
	m.Count(&detect.Incident{Detector: "ddos", Kind: "a\"b\\c\nd\xff"})
	text := scrape(t, m)
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("%v, %v", problems, err)
	}
	if !strings.Contains(text, `hark_incidents_total{detector="ddos",kind="a\"b\\c\nd?"} 2`+"\n") {
		t.Errorf("the incidents are missing from\n%s", text)
	}
}

func TestProcessMetricsAreThoseOfPrometheusClient(t *testing.T) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	families, _ := registry.Gather()
	text := scrape(t, New())
	for _, f := range families {
		_, rest, found := strings.Cut(text, "# TYPE "+f.GetName()+" "+strings.ToLower(f.GetType().String())+"\n"+f.GetName()+" ")
		value, _, _ := strings.Cut(rest, "\n")
		got, err := strconv.ParseFloat(value, 64)
		want := f.GetMetric()[0].GetGauge().GetValue() + f.GetMetric()[0].GetCounter().GetValue()
		// The others move between two readings.
		steady := f.GetName() == "process_start_time_seconds" || f.GetName() == "process_max_fds"
		if !found || err != nil || steady && math.Abs(got-want) > want/1000 {
			t.Errorf("%s is %q, want %g", f.GetName(), value, want)
		}
	}
}
