package metrics

import (
	"iter"

	"github.com/hark/hark/features/packet"
)

// addAccount adds what became of the records, and how many inputs bring none.
func (m *Metrics) addAccount() {
	count := func(name, help string, outcomes iter.Seq2[packet.Outcome, uint64]) {
		for outcome := range outcomes {
			m.add(name, counter, help, labels("reason", outcome.Key()), func() float64 {
				return float64(new(m.latest().Account).Count(outcome))
			})
		}
	}
	count("discarded_total", "Records that were not judged.", new(packet.Account).Discarded())
	count("header_only_total", "Radio frames that were judged without their content.", new(packet.Account).Partial())
	m.Counter("judged_total", "Records that were not discarded.", func() uint64 { return new(m.latest().Account).Judged() })
	m.Gauge("inputs_deaf", "Inputs that cannot listen now.", func() float64 { return float64(len(m.latest().Outages)) })
}
