package host

import (
	"math/bits"
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	mostContacts   = 64
	leastContacts  = 16
	maxFirstProbes = 1 << 12
	// answerTimeout is how long an attempt may wait for its answer before it counts as failed.
	answerTimeout = 300 * time.Millisecond
	// arpRetry is how soon a host repeats a request that gets no reply.
	arpRetry = time.Second
)

const arpRequest, arpReply = 1, 2

// contact is a host and port that a source has tried, so far in vain.
type contact struct {
	addr       packet.Addr
	time       capture.Time
	number     uint64
	port, size uint16
	tries      uint8
	marks      contactMark
}

type contactMark uint8

const (
	crafted    contactMark = 1 << iota // no network stack would send it
	stray                              // an acknowledgement outside any connection
	closedPort                         // it was refused
	shortLived
	rawProtocol // its port is a protocol's number
	surveyed    // it counts in its source's survey
)

func (c *contact) is(mark contactMark) bool { return c.marks&mark != 0 }

func (c *contact) markIf(holds bool, mark contactMark) {
	if holds {
		c.marks |= mark
	}
}

// prober is a source's attempts in one protocol.
type prober struct {
	contacts   []contact // the latest, oldest first
	counts     fading
	due        capture.Time
	overflowed capture.Time // when an attempt last found no room in the list
	news       uint32       // contacts since the last row
	// neighbours has a bit for the last byte of each nearby host that a source of ARP requests converses with.
	neighbours [4]uint64
}

// dropAnswered strikes off a contact that has turned out well.
func (p *prober) dropAnswered(at int, now capture.Time) {
	p.contacts, p.news = slices.Delete(p.contacts, at, at+1), max(p.news, 1)-1
	p.counts.add(now, 0, 1)
}

func (p *prober) reset() { *p = prober{contacts: p.contacts[:0]} }

func (p *prober) find(addr packet.Addr, port uint16) int {
	for i := len(p.contacts) - 1; i >= 0; i-- {
		if c := &p.contacts[i]; c.addr.Lo == addr.Lo && c.port == port && c.addr.Hi == addr.Hi {
			return i
		}
	}
	return -1
}

func probeLane(proto packet.Proto) Activity {
	return [...]Activity{TCP: TCPProbes, UDP: UDPProbes, ICMP: Pings}[laneOf(proto)]
}

// service is what a probe tries: a port, or in a protocol without ports the protocol itself.
func service(proto packet.Proto, port uint16) uint16 {
	if port == 0 && proto != packet.UDP && laneOf(proto) == UDP {
		return uint16(proto)
	}
	return port
}

func (m *Monitor) observeARP(p *packet.Packet) {
	switch {
	case p.Src == p.Dst || uint32(p.Src.Lo) == 0: // announces or tests its own address
	case p.DstPort == arpRequest && !m.usedARP.has(p.Dst.Digest()):
		m.probe(p, nil, ARPProbes)
		m.resolving = p.Time.Add(answerTimeout)
	case p.DstPort == arpReply:
		if !m.settle(p.Dst, p.Src, arpRequest, ARPProbes, p, true) && !m.usedARP.has(p.Src.Digest()) {
			m.matchAnswer(p, ARPProbes, arpRequest)
		}
	}
	// Replies are unicast and often go unheard; a host that has used ARP itself is there all the same.
	m.usedARP.add(p.Src.Digest())
}

// meetNeighbour books a conversation to a source of ARP requests. Living hosts stay in its cache, so one that
// polls many is heard asking for the dead ones alone.
func (m *Monitor) meetNeighbour(source, peer packet.Addr) {
	const nearby = 12 // bits
	if source.Lo>>nearby != peer.Lo>>nearby {
		return
	}
	if e := m.probers.find(key{source, uint64(ARPProbes)}); e != nil {
		e.state.neighbours[peer.Lo/64%4] |= 1 << (peer.Lo % 64)
	}
}

// probe books an attempt to its source. ARP has no flow.
func (m *Monitor) probe(p *packet.Packet, f *flow.Entry[note], activity Activity) {
	k := key{p.Src, uint64(activity)}
	var e *entry[prober]
	if f == nil || f.Packets[flow.Client]+f.Packets[flow.Server] == 1 {
		e = m.admitProber(k, p, f)
	} else if f.Note.traits&probed != 0 {
		e = m.probers.find(k)
	}
	if e == nil {
		return
	}
	s, port, first := &e.state, service(p.Proto, p.DstPort), f == nil || f.Note.traits&probed == 0
	if f != nil {
		f.Note.traits |= probed
	}
	if at := s.find(p.Dst, port); at >= 0 {
		s.contacts[at].tries = min(s.contacts[at].tries, 31) + 1
		return
	}
	if !first {
		return
	}
	s.counts.add(p.Time, 1, 0)
	c := contactOf(p, activity)
	if len(s.contacts) == mostContacts {
		// A fast scan fills the list at once; it then stands as a sample until it has been judged.
		if p.Time.Sub(s.contacts[0].time) < 2*sourceStep {
			s.overflowed = p.Time
			m.countProbe(k, &c, maxSurveys)
			return
		}
		m.countProbe(k, &s.contacts[0], maxSurveys/2)
		s.contacts = slices.Delete(s.contacts, 0, 1)
	}
	if s.contacts == nil {
		s.contacts = m.firstContacts()
	}
	s.contacts, s.news, e.weight = append(s.contacts, c), s.news+1, uint32(len(s.contacts)+1)
	if len(s.contacts) >= leastContacts {
		m.probers.touch(e)
	}
}

func contactOf(p *packet.Packet, activity Activity) contact {
	const shortLife = 24 // hops: what traceroute sends
	c := contact{addr: p.Dst, time: p.Time, number: p.Number, port: service(p.Proto, p.DstPort), size: uint16(min(p.Payload, 0xffff)), tries: 1}
	c.markIf(p.TTL <= shortLife && activity != ARPProbes, shortLived)
	c.markIf(c.port != p.DstPort, rawProtocol)
	if activity == TCPProbes {
		c.markIf(p.Flags&(packet.SYN|packet.ACK|packet.RST) == packet.ACK, stray)
		c.markIf(!c.is(stray) && (p.Flags&^(packet.ECE|packet.CWR) != packet.SYN || p.Header < 28), crafted)
	} else {
		c.markIf(p.Payload == 0 && activity != ARPProbes, crafted)
	}
	return c
}

// admitProber returns a source's entry from its second attempt on. The first waits outside the table, which forged
// senders would fill, and joins the list then unless it has been answered.
func (m *Monitor) admitProber(k key, p *packet.Packet, f *flow.Entry[note]) *entry[prober] {
	e := m.probers.admit(k, &m.proberAdmission, p)
	if e != nil && e.state.counts.faded != 0 {
		return e
	}
	if m.firstProbes == nil {
		m.firstProbes = new([maxFirstProbes]contact)
	}
	switch first := &m.firstProbes[k.digest()%maxFirstProbes]; {
	case e == nil:
		*first = contactOf(p, Activity(k.tag))
		if f != nil {
			f.Note.traits |= probed
		}
	case first.number == e.First && !m.reached.has(targetDigest(k.addr, first.addr, first.port)):
		e.state.contacts, e.state.news = append(m.firstContacts(), *first), 1
		e.state.counts.add(first.time, 1, 0)
		first.number = 0
	}
	return e
}

// firstContacts returns a short, empty list. Most sources never need more, so many lists share one allocation.
func (m *Monitor) firstContacts() (list []contact) {
	const short = 4
	if len(m.contactLot) == 0 {
		m.contactLot = make([]contact, 64*short)
	}
	list, m.contactLot = m.contactLot[:0:short], m.contactLot[short:]
	return list
}

// settle books the answer to an attempt. One that led to a conversation is no longer held against its source.
// It reports whether the attempt was heard, as far as the list of contacts can show.
func (m *Monitor) settle(source, addr packet.Addr, port uint16, activity Activity, p *packet.Packet, good bool) bool {
	if good && (activity != ARPProbes || p.Proto == packet.ARP) {
		m.reached.add(targetDigest(source, addr, port))
		if activity != TCPProbes { // whose reply is the SYN-ACK
			m.noteReply(source, addr, port, activity, p.Time)
		}
	}
	e := m.probers.find(key{source, uint64(activity)})
	if e == nil {
		return false
	}
	s := &e.state
	at, unlisted := s.find(addr, port), p.Time.Sub(s.overflowed) < 2*sourceStep
	switch {
	case at >= 0 && good:
		s.dropAnswered(at, p.Time)
		e.weight = uint32(len(s.contacts))
	case at >= 0:
		s.contacts[at].marks |= closedPort
	case good && unlisted && (activity != ARPProbes || p.Proto == packet.ARP):
		s.counts.add(p.Time, 0, 1)
	case good && activity != ARPProbes:
		s.counts.add(p.Time, 1, 1)
	}
	return at >= 0 || unlisted
}

// probing reports whether a host is itself trying many targets in vain, so that errors are bound to come back.
func (m *Monitor) probing(addr packet.Addr, now capture.Time) bool {
	for activity := range ARPProbes {
		if e := m.probers.find(key{addr, uint64(activity)}); e != nil && now.Sub(e.End) < longestRow {
			if counts := &e.state.counts; counts.acts[0]-counts.good[0] >= leastPackets/2 {
				return true
			}
		}
	}
	return false
}

// inFlood reports whether a source's contact was part of a flood, or the search for a flood's senders or victims by ARP.
func (m *Monitor) inFlood(source key, c *contact) bool {
	for i := range m.floods {
		f := &m.floods[i]
		aimed := f.Addr == c.addr || f.Subnet && f.Addr == c.addr.Subnet()
		if Activity(source.tag) == ARPProbes {
			if aimed || f.Addr == source.addr {
				return true
			}
		} else if aimed && f.Lane == Lane(source.tag) && (c.is(rawProtocol) || f.covers(c.port)) {
			return true
		}
	}
	return false
}

func (m *Monitor) reviewProber(e *entry[prober], now capture.Time, last bool) (again bool) {
	s := &e.state
	if len(s.contacts) < leastContacts || s.news == 0 {
		return false
	}
	if !last && (now < s.due || now.Sub(s.contacts[leastContacts-1].time) < answerTimeout) {
		return true
	}
	// A target that has answered this source before is no search, but a service that has gone down.
	s.contacts = slices.DeleteFunc(s.contacts, func(c contact) bool {
		caller := Activity(e.key.tag) == ARPProbes && m.spokeTo.has(pair(c.addr, e.key.addr)) // is looked up to be answered
		return now.Sub(c.time) > time.Hour || caller || m.inFlood(e.key, &c) || m.reached.has(targetDigest(e.key.addr, c.addr, c.port))
	})
	failed := s.contacts
	for !last && len(failed) > 0 && now.Sub(failed[len(failed)-1].time) < answerTimeout {
		failed = failed[:len(failed)-1]
	}
	if len(failed) >= leastContacts {
		m.describeProber(e, failed, now)
		s.news, s.due = uint32(len(s.contacts)-len(failed)), now.Add(sourceStep)
	}
	return s.news > 0
}

func (m *Monitor) describeProber(e *entry[prober], failed []contact, now capture.Time) {
	n, extent := len(failed), Extent{failed[0].time, e.End, failed[0].number, e.Last}
	row := m.newSource(e.key, extent, &e.state.counts, 1, now)
	m.describeTargets(row, n, func(i int) (packet.Addr, uint16) { return failed[i].addr, failed[i].port })
	row.Rate = float64(n) / max(failed[n-1].time.Sub(failed[0].time), time.Millisecond).Seconds()
	f, one, tries := &row.Features, 1/float32(n), 0
	f[sPace] = pace(row.Rate)
	for i := range failed {
		c := &failed[i]
		tries += int(c.tries)
		for _, trait := range [...]struct {
			mark   contactMark
			column int
		}{{crafted, sCrafted}, {stray, sStray}, {closedPort, sRefused}, {shortLived, sLowTTL}} {
			if c.is(trait.mark) {
				f[trait.column] += one
			}
		}
	}
	size, deviation := spread(n, func(i int) float32 { return float32(failed[i].size) })
	f[sTries], f[sSize], f[sSizeSpread], row.Refused = magnitude(float32(tries)*one), magnitude(size), deviation, f[sRefused]
	switch row.Activity {
	case ARPProbes:
		living := 0
		for _, word := range e.state.neighbours {
			living += bits.OnesCount64(word)
		}
		if n < mostContacts {
			row.Good = max(row.Good, share(living, living+n))
			f[sGood] = row.Good
		}
	case TCPProbes:
		f[sTCP] = 1
	case UDPProbes:
		f[sUDP] = 1
	}
}
