package host

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// flooder is what a local device sends into a flood, whose victim's own clients send some too.
type flooder struct {
	victim Victim
	port   uint16
	counts fading
	due    capture.Time
}

// leastFloodPackets is more packets than a client's retries come to.
const leastFloodPackets = 12

func (m *Monitor) observeFlooder(p *packet.Packet, victim Victim) {
	if e := m.flooders.admit(key{p.Src, uint64(Flooding)}, &m.floodAdmission, p); e != nil {
		e.state.victim, e.state.port = victim, p.DstPort
		e.state.counts.add(p.Time, 1, 0)
		e.weight++
		m.flooders.touch(e)
	}
}

// creditFlooder books a conversation that came of a packet into a flood.
func (m *Monitor) creditFlooder(sender, receiver packet.Addr, p *packet.Packet) {
	if e := m.flooders.find(key{sender, uint64(Flooding)}); e != nil && e.state.victim.Addr == receiver && e.state.victim.Lane == laneOf(p.Proto) {
		e.state.counts.add(p.Time, 0, 1)
	}
}

func (m *Monitor) reviewFlooder(e *entry[flooder], now capture.Time, last bool) (again bool) {
	s := &e.state
	if s.counts.acts[0] < leastFloodPackets {
		return false
	}
	if !last && (now < s.due || now.Sub(e.Start) < answerTimeout) {
		return true
	}
	s.due = now.Add(2 * sourceStep)
	row := m.newSource(e.key, e.Extent, &s.counts, 1, now)
	row.Flood, row.Host, row.Port = s.victim, Commonest[packet.Addr]{s.victim.Addr, 1}, Commonest[uint16]{s.port, 1}
	row.Rate = float64(e.weight) / max(e.End.Sub(e.Start), 100*time.Millisecond).Seconds()
	row.Features[sFlooding], row.Features[sTries] = 1, magnitude(min(row.Rate, 300))
	return false
}
