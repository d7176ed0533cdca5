package host

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// Lane is one part of what a destination receives. Each is judged apart, so that ordinary traffic in one cannot
// hide a flood in another.
type Lane uint8

// The lanes of a destination.
const (
	TCP         Lane = iota // segments outside established connections
	UDP                     // unanswered datagrams, and protocols without a lane
	ICMP                    // all but the replies that were asked for
	Fragments               // the later fragments of unanswered datagrams
	Requests                // web requests
	Connections             // web connections that are held open
	Sessions                // other TCP connections that are held or closed unused
)

func (l Lane) String() string {
	return [...]string{"tcp", "udp", "icmp", "fragments", "requests", "connections", "sessions"}[l]
}

func laneOf(proto packet.Proto) Lane {
	switch proto {
	case packet.TCP:
		return TCP
	case packet.ICMP, packet.ICMPv6:
		return ICMP
	default:
		return UDP
	}
}

// mark is something true of one packet or connection. Some bits serve several lanes.
type mark uint32

const (
	isNew      mark = 1 << iota // the first packet of its flow, or request of its connection
	isSYN                       // or an ICMP query
	isReply                     // a SYN-ACK or an ICMP reply
	isError                     // an RST or an ICMP error
	isBare                      // TCP without options, or a fragment without a first
	isRepeat                    // a SYN sent again, a datagram that starts as the last did, or a request before the last was answered
	isFramed                    // starts with the header of a stream
	isKnown                     // from a host that the receiver has spoken to
	isRaw                       // neither TCP, UDP nor ICMP
	isSplit                     // a first fragment
	isQuery                     // a DNS query, or a request for "/?…", which passes every cache
	isPartial                   // a request that is unfinished
	isDripping                  // a request that arrives in small, slow parts
	isMute                      // a connection on which the server has sent no data
	isStalled                   // a connection whose client has stopped reading
	isJunk                      // content that no real program would send there
	isAnswer                    // a DNS answer
	isGreeted                   // a connection that logged in to a broker, and did nothing more
	isClosed                    // a connection that was closed unused
	isVerified                  // from an address that is not forged; from here on, none is a feature
	isRequest                   // a web request outside any connection
	isRefusal                   // an RST with ACK
	isPosing                    // a web request of a program that poses as a browser
)

// outcome is what became of something that a destination received.
type outcome uint8

const (
	accepted  outcome = iota // with a SYN-ACK, an ICMP reply or a web response
	completed                // it grew into a conversation
	refused                  // with an RST, an ICMP error or a web failure
	abandoned                // the client left without waiting for the response
	outcomes
)

const (
	admitAfter = 8
	sampleSize = 100
	// A lane gives a row once it has this much, if that takes no longer than longestRow.
	leastPackets     = 100
	leastRequests    = 50
	leastConnections = 32
	longestRow       = 10 * time.Second
	// leastTail is the fewest packets of a flood's last row.
	leastTail = 10
	// busyRate is the packets a second from which a lane keeps its packets out of the wider ones.
	busyRate = 300
	// longestLead is the oldest that a lane may be for a flood to be dated from its beginning.
	longestLead = 3 * time.Second
	// requestRow gives a web server time to answer.
	requestRow         = time.Second
	subnetTag, wideTag = 1 << 8, 1 << 9
)

// sample is what a lane keeps of one packet, in 32 bytes.
type sample struct {
	src              packet.Addr
	dst              uint32 // its place in the lane's network
	marks            mark   // with the protocol in the top byte
	head             uint16 // a digest of the payload's start, or of a request's page and query
	srcPort, dstPort uint16
	size             uint16
}

func protoMark(proto packet.Proto) mark { return mark(proto) << 24 }

func (s *sample) proto() packet.Proto { return packet.Proto(s.marks >> 24) }

// target is one lane of a destination, since its last row.
type target struct {
	samples      []sample // a uniform sample of the packets
	seen         uint64
	missed       uint64 // at admission
	bytes        uint64
	outcomes     [outcomes]uint32
	sources      Sketch
	latest       packet.Addr // destination
	passed       uint64      // packets that a wider lane took too
	readyToJudge bool        // it had enough at the end of the last window
	admitted     Lead        // the packet with which the lane was admitted
	calm         Lead        // the end of the last window after which the row was still mostly conversations
	history
}

// history is what a lane keeps from row to row.
type history struct {
	flood    int  // its place in Monitor.floods, from 1
	busy     bool // its last row had the busyRate
	lead     Lead
	answered capture.Time // when a row last had a fair share of conversations
}

// Lead is what a lane received before a row.
type Lead struct {
	Start        capture.Time
	First, Count uint64
}

func (t *target) reset() { *t = target{samples: t.samples[:0], missed: admitAfter - 1} }

// add counts a packet. If that is drawn for the sample, it returns the place to fill in.
func (t *target) add(length uint32, source packet.Addr) *sample {
	t.seen++
	t.bytes += uint64(length)
	t.sources.Add(source)
	if len(t.samples) < sampleSize {
		if len(t.samples) == cap(t.samples) && 2*len(t.samples) > sampleSize { // append would overshoot
			t.samples = append(make([]sample, 0, sampleSize), t.samples...)
		}
		t.samples = append(t.samples, sample{})
		return &t.samples[len(t.samples)-1]
	}
	// Vitter's algorithm R, with a hash of the count for its random number.
	x := t.seen * 0x9e3779b97f4a7c15
	if at := (x ^ x>>31) * 0xbf58476d1ce4e5b9 >> 32 * t.seen >> 32; at < sampleSize {
		return &t.samples[at]
	}
	return nil
}

// Flood tells a Monitor of a victim, so that the flood's packets do not pass for scans and its senders are watched.
type Flood struct {
	Victim
	// Port is where nearly all of the flood goes, if HasPort.
	Port    uint16
	HasPort bool
	// Spoofed and Reflected say that the sources are not to blame; Suspected, that there is no verdict yet.
	Spoofed, Reflected, Suspected bool
}

// covers reports whether a packet in the flood's lane, to one of its victims, is taken for part of it.
func (f *Flood) covers(port uint16) bool {
	switch {
	case f.Lane == UDP && f.Reflected:
		return true
	case f.HasPort:
		return port == f.Port
	default: // forged sources never come twice, so their SYNs cannot pass for a scanner's
		return f.Lane != TCP || !f.Spoofed
	}
}

// setFloods replaces the list of floods.
func (m *Monitor) setFloods(floods []Flood) {
	mark := func(floods []Flood, on int) {
		for i := range floods {
			if e := m.targets.find(floods[i].key()); e != nil {
				e.state.flood = on * (i + 1)
			}
		}
	}
	mark(m.floods, 0)
	m.floods = append(m.floods[:0], floods...)
	mark(m.floods, 1)
}

// receive books a packet to a lane of its destination, and reports whether it is part of a flood.
func (m *Monitor) receive(p *packet.Packet, lane Lane, marks mark) bool {
	flood := 0
	var narrower *target
	// A network is judged on what is left once its flooded and its busy parts are.
	for k, more := (key{p.Dst, uint64(lane)}), true; more; k, more = k.wider() {
		var e *entry[target]
		// A flood on a wide network is fast, so one packet in four is enough to admit it.
		if k.tag&wideTag == 0 || p.Number*0x9e3779b97f4a7c15>>62 == 0 {
			e = m.targets.admit(k, &m.targetAdmission, p)
		} else if known := m.targets.find(k); known != nil {
			e = known
			e.include(p)
		}
		if e == nil {
			continue
		}
		if narrower != nil {
			narrower.passed++
		}
		narrower, flood = &e.state, e.state.flood
		narrower.latest = p.Dst
		if narrower.seen == 0 && narrower.missed > 0 {
			narrower.admitted = Lead{Start: p.Time, First: p.Number}
		}
		if s := narrower.add(p.Length, p.Src); s != nil {
			s.src, s.dst, s.marks, s.head = p.Src, placeOf(p.Dst, k.tag&wideTag != 0), marks|protoMark(p.Proto), headOf(p, lane, marks)
			s.srcPort, s.dstPort, s.size = p.SrcPort, p.DstPort, uint16(min(p.Payload, 0xffff))
		}
		if flood != 0 || narrower.busy {
			break
		}
	}
	if flood == 0 || !m.floods[flood-1].covers(p.DstPort) {
		return false
	}
	if f := &m.floods[flood-1]; !f.Suspected && !f.Spoofed && !f.Reflected && m.private(p.Src) {
		m.observeFlooder(p, f.Victim)
	}
	return true
}

// headOf is a sample's head.
func headOf(p *packet.Packet, lane Lane, marks mark) uint16 {
	switch {
	case lane == Requests && p.Page == 0 && marks&isNew == 0: // under TLS, only a connection's first turn is known to be like the others
		return uint16(p.Number*0x9e3779b97f4a7c15>>56) << 8
	case lane == Requests:
		return uint16(p.Page)<<8 | uint16(p.Query)
	case p.Cut: // what was not captured is not known to repeat
		return uint16(p.Number)
	}
	return uint16(p.Head[6])<<8 | uint16(p.Head[7]) ^ uint16(p.Head[0])*251 ^ uint16(p.Head[1])<<5
}

// credit books an outcome to a lane that is being watched. It reports whether there is one, and not flooded.
func (m *Monitor) credit(dst packet.Addr, lane Lane, what outcome) (calm bool) {
	for k, more := (key{dst, uint64(lane)}), true; more; k, more = k.wider() {
		if e := m.targets.find(k); e != nil {
			e.state.outcomes[what]++
			calm = e.state.flood == 0
			if !calm || e.state.busy {
				break
			}
		}
	}
	return calm
}

// Targets returns the rows that are due at the end of a window. They are valid until the next call.
func (m *Monitor) Targets(now capture.Time, last bool) []Target {
	m.targetRows = m.targetRows[:0]
	if now >= m.nextHeldCount || last {
		m.countHeld(now, last)
	} else if len(m.watched) > mostWatched/2 {
		m.pruneWatched()
	}
	for i := len(m.targets.entries) - 1; i >= 0; i-- {
		e := m.targets.entries[i]
		t, lane := &e.state, Lane(e.key.tag)
		count, age := t.seen+t.missed, now.Sub(e.Start)
		e.weight = uint32(min(count, 1<<20)) + uint32(t.flood)<<20
		counted := lane >= Connections // all at once
		least := [...]uint64{leastPackets, leastPackets, leastPackets, leastPackets, Requests: leastRequests, leastConnections, leastConnections}[lane]
		enough := count >= least
		// It has fallen silent, or lags too far behind the pace of one row in longestRow.
		faded := age > longestRow || age > longestLead && (now.Sub(e.End) > longestLead || time.Duration(2*count)*longestRow < time.Duration(least)*age)
		switch {
		case enough && (last || counted || t.readyToJudge && (lane != Requests || age >= requestRow)):
			m.describeTarget(e, now, last)
			*t = target{samples: t.samples[:0], history: t.history}
			e.Extent = Extent{Start: now, End: now}
		case enough: // one more window lets the answers arrive
			t.readyToJudge = true
		case faded || last || counted && t.seen > 0:
			if t.flood != 0 && !counted && t.seen >= leastTail {
				m.describeTarget(e, e.End, last)
			}
			m.targets.remove(e)
		case 2*uint64(t.outcomes[completed]) >= t.seen && t.seen > 0:
			t.calm = Lead{Start: now, First: m.number + 1}
		}
	}
	return m.targetRows
}
