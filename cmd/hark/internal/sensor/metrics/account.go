package metrics

import (
	"iter"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hark/hark/features/packet"
)

// addAccount adds what became of the records, and how many inputs bring none.
func (m *Metrics) addAccount() {
	count := func(name, help string, outcomes iter.Seq2[packet.Outcome, uint64]) {
		for outcome := range outcomes {
			options := prometheus.CounterOpts{Name: name, Help: help, ConstLabels: prometheus.Labels{"reason": outcome.Key()}}
			m.registry.MustRegister(prometheus.NewCounterFunc(options, func() float64 {
				return float64(new(m.latest().Account).Count(outcome))
			}))
		}
	}
	count("hark_discarded_total", "Records that were not judged.", new(packet.Account).Discarded())
	count("hark_header_only_total", "Radio frames that were judged without their content.", new(packet.Account).Partial())
	m.Counter("judged_total", "Records that were not discarded.", func() uint64 { return new(m.latest().Account).Judged() })
	m.Gauge("inputs_deaf", "Inputs that cannot listen now.", func() float64 { return float64(len(m.latest().Outages)) })
}
