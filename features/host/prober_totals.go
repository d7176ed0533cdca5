package host

import (
	"math"
	"net/netip"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

const (
	maxSurveys = 64
	maxReplies = 1 << 13
	mostOpen   = 64
)

// survey counts the targets of a scan, and of what may prove to be one.
type survey struct {
	hosts, ports     bitmap
	probes, reported int
	block            packet.Addr // the /16, or the IPv6 /112, of the first target
	scattered        bool        // some are in others
	answered         int
	open             []netip.AddrPort
	repliesRead      uint64
	due              capture.Time
	convicted        bool
	expires          capture.Time
}

// bitmap is a set of 16-bit numbers.
type bitmap struct {
	words [1 << 10]uint64
	count int
}

func (b *bitmap) has(i uint16) bool { return b.words[i/64]&(1<<(i%64)) != 0 }

func (b *bitmap) add(i uint16) {
	if !b.has(i) {
		b.words[i/64] |= 1 << (i % 64)
		b.count++
	}
}

func blockOf(addr packet.Addr) packet.Addr { return packet.Addr{Hi: addr.Hi, Lo: addr.Lo &^ 0xffff} }

// hostBit differs for any two addresses of a block.
func hostBit(addr packet.Addr) uint16 { return uint16(addr.Lo) ^ uint16(blockOf(addr).Digest()) }

func (s *survey) add(addr packet.Addr, port uint16) {
	if s.probes == 0 {
		s.block = blockOf(addr)
	}
	s.probes++
	s.scattered = s.scattered || blockOf(addr) != s.block
	s.hosts.add(hostBit(addr))
	s.ports.add(port)
}

// fits reports whether a target is like the scan's others: on one of its hosts, or in a sweep on one of its ports.
func (s *survey) fits(addr packet.Addr, port uint16) bool {
	const fewHosts, manyHosts = 8, 1 << 12
	near := s.scattered || blockOf(addr) == s.block
	return near && (s.hosts.count < manyHosts && s.hosts.has(hostBit(addr)) || s.hosts.count >= fewHosts && s.ports.has(port))
}

// distinctHosts is exact within a block, and beyond it is linear counting (Whang et al. 1990).
func (s *survey) distinctHosts() int {
	const size = 1 << 16
	if !s.scattered {
		return s.hosts.count
	}
	return int(min(math.Round(-size*math.Log(1-float64(s.hosts.count)/size)), float64(s.probes)))
}

// reply is a target that answered its client.
type reply struct {
	client, server packet.Addr
	time           capture.Time
	port           uint16
	activity       Activity
}

// noteReply keeps the latest replies of all, since a scanner finds most open ports before it is known for one.
func (m *Monitor) noteReply(client, server packet.Addr, port uint16, activity Activity, now capture.Time) {
	if m.replies == nil {
		m.replies = new([maxReplies]reply)
	}
	m.replies[m.repliesNoted%maxReplies] = reply{client, server, now, port, activity}
	m.repliesNoted++
}

// countProbe adds a probe that leaves its source's list unanswered, or finds no room in it. It starts a survey only
// while there are fewer than room, which leaves the rest to faster and to convicted sources.
func (m *Monitor) countProbe(k key, c *contact, room int) {
	e := m.surveys.find(k)
	if e == nil && len(m.surveys.entries) < room {
		e = m.surveys.add(k)
	}
	if e != nil && !c.is(surveyed) {
		m.addProbe(e, c)
	}
}

func (m *Monitor) addProbe(e *entry[survey], c *contact) {
	c.marks |= surveyed
	e.state.add(c.addr, c.port)
	if e.First == 0 || c.number < e.First {
		e.Start, e.First = c.time, c.number
	}
	e.End, e.Last = max(e.End, c.time), max(e.Last, c.number)
	if e.state.convicted {
		m.surveys.touch(e)
	}
}

func (m *Monitor) confirmScan(source *entry[prober], row *Source, now capture.Time, hold time.Duration) {
	e := m.surveys.find(source.key)
	if e != nil && (e.state.convicted && now > e.state.expires || !e.state.convicted && row.Start.Sub(e.End) > hold) {
		m.surveys.remove(e)
		e = nil
	}
	if e == nil {
		e = m.surveys.add(source.key)
	}
	s := &e.state
	for i := range source.state.contacts {
		if c := &source.state.contacts[i]; !c.is(surveyed) {
			m.addProbe(e, c)
		}
	}
	if !s.convicted { // what failed long before is no part of the scan
		e.Start, e.First = row.Start, row.First
	}
	s.convicted, s.expires, e.weight = true, max(s.expires, now.Add(hold)), 1
	source.state.contacts = source.state.contacts[:0]
	m.surveys.touch(e)
	m.totals = append(m.totals, m.scanTotals(e))
}

// reviewSurvey reports on a convicted scan while its incident is open. The last few probes make no row, but count.
func (m *Monitor) reviewSurvey(e *entry[survey], now capture.Time, last bool) (again bool) {
	s := &e.state
	if now > s.expires {
		return false
	}
	if now < s.due && !last {
		return true
	}
	s.due = now.Add(sourceStep)
	probes, answered := s.reported, s.answered
	if source := m.probers.find(e.key); source != nil {
		for i := range source.state.contacts {
			c := &source.state.contacts[i]
			if !c.is(surveyed) && (last || now.Sub(c.time) >= answerTimeout) && s.fits(c.addr, c.port) {
				m.addProbe(e, c)
			}
		}
	}
	if totals := m.scanTotals(e); s.probes != probes || s.answered != answered {
		m.totals = append(m.totals, totals)
	}
	return true
}

func (m *Monitor) scanTotals(e *entry[survey]) Totals {
	s, activity := &e.state, Activity(e.key.tag)
	for i := max(s.repliesRead, m.repliesNoted-min(m.repliesNoted, maxReplies)); i < m.repliesNoted; i++ {
		r := &m.replies[i%maxReplies]
		if r.client != e.key.addr || r.activity != activity || r.time < e.Start.Add(-sourceStep) || !s.fits(r.server, r.port) {
			continue
		}
		target := netip.AddrPortFrom(r.server.IP(), r.port)
		if slices.Contains(s.open, target) {
			continue
		}
		s.answered++
		s.hosts.add(hostBit(r.server))
		s.ports.add(r.port)
		if len(s.open) < mostOpen {
			s.open = append(s.open, target)
		}
	}
	s.repliesRead, s.reported = m.repliesNoted, s.probes
	return Totals{
		Addr: e.key.addr, Activity: activity, Extent: e.Extent,
		Acts: s.probes, Hosts: s.distinctHosts(), Ports: s.ports.count, Answered: s.answered, Open: s.open,
	}
}

// expireSurveys drops those of scans that have ended, and those that have waited a minute for a conviction.
func (m *Monitor) expireSurveys(now capture.Time) {
	for _, e := range slices.Backward(m.surveys.entries) {
		if now > e.state.expires && now.Sub(e.Start) > time.Minute {
			m.surveys.remove(e)
		}
	}
}
