// Package host turns packets into rows about addresses: a Target for what a destination receives that it did
// not ask for, and a Source for how a sender behaves. No feature holds an address or a time of day.
package host

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// The limits of a Monitor. Full, its tables take about 120 MB.
const (
	MaxFlows    = 1 << 18
	MaxUnproven = 1 << 15
	MaxTargets  = 4096
	MaxSources  = 12288
	MaxDevices  = 4096 // for logins, floods and uploads, each
)

// Options set up a Monitor.
type Options struct {
	// Local lists the watched network's prefixes beyond the private ones.
	Local []netip.Prefix
	// OnFlow sees each flow as it ends.
	OnFlow func(*flow.Flow)
	// Meter, if set, is given every packet.
	Meter *Meter
}

// Monitor follows the flows and hosts of one capture. It is told the time and has one owner.
type Monitor struct {
	options Options
	flows   *flow.Table[note]
	origin  capture.Time // of the first packet
	number  uint64       // of the latest packet
	// acquaintances remembers who has lately spoken to whom: a fingerprint of each ordered pair, in a slot of its own choosing.
	acquaintances *[1 << 15]uint16

	targets    table[target]
	targetDoor door
	floods     []Flood
	watched    []flow.Ref // web connections that may be held open
	nextCensus capture.Time

	probers    roster[prober]
	proberDoor door
	resolving  capture.Time // until when a packet may show that an ARP request was answered unheard
	guessers   roster[guesser]
	flooders   roster[flooder]
	floodDoor  door
	uploaders  roster[uploader]
	nextExpiry capture.Time

	tally      tally
	targetRows []Target
	sourceRows []Source
}

// note is what a Monitor keeps with each flow.
type note struct {
	head    uint64 // of the last datagram
	pending uint32 // bytes uploaded and not yet booked to the device
	ack     uint32 // the client's, as it made its request
	asked   uint32 // when the client last sent part of its request, in milliseconds of the flow's age
	traits  trait
	drips   uint8
}

type trait uint16

const (
	uploads trait = 1 << iota // from a local client to the outside
	booked
	known // the receiver had spoken to the sender before
	probed
	shell
	web
	watching
	requested
	waiting
	unfinished
	stalled
	served
	framed // the last datagram began with a stream's header
)

// NewMonitor returns a monitor with empty tables, which grow on demand.
func NewMonitor(options Options) *Monitor {
	m := &Monitor{
		options:    options,
		targets:    table[target]{limit: MaxTargets, reset: (*target).reset},
		targetDoor: door{size: 1 << 13, knocks: targetKnocks, within: 500 * time.Millisecond},
		proberDoor: door{size: 1 << 14, knocks: 2, within: time.Hour},
		floodDoor:  door{size: 1 << 12, knocks: 4, within: 2 * time.Second},
	}
	m.probers.table = table[prober]{limit: MaxSources, reset: (*prober).reset}
	m.guessers.table = table[guesser]{limit: MaxDevices, reset: (*guesser).reset}
	m.flooders.table = table[flooder]{limit: MaxDevices, reset: func(f *flooder) { *f = flooder{} }}
	m.uploaders.table = table[uploader]{limit: MaxDevices, reset: func(u *uploader) { *u = uploader{} }}
	var finish func(*flow.Entry[note])
	if options.OnFlow != nil {
		finish = func(e *flow.Entry[note]) { options.OnFlow(&e.Flow) }
	}
	m.flows = flow.NewTable(flow.Limits{Flows: MaxFlows, Unproven: MaxUnproven}, finish)
	return m
}

// Counts are a Monitor's running totals.
type Counts struct {
	ActiveFlows  int
	OpenedFlows  uint64
	EvictedFlows uint64
	EvictedHosts uint64
}

// Counts returns the totals so far.
func (m *Monitor) Counts() Counts {
	return Counts{m.flows.Len(), m.flows.Opened, m.flows.Evicted,
		m.targets.evicted + m.probers.evicted + m.guessers.evicted + m.flooders.evicted + m.uploaders.evicted}
}

// Observe takes packets in time order.
func (m *Monitor) Observe(packets []packet.Packet) {
	const warmAhead = 32
	if m.acquaintances == nil && len(packets) > 0 {
		m.acquaintances, m.origin = new([1 << 15]uint16), packets[0].Time
	}
	for i := range packets {
		if i%warmAhead == 0 {
			m.flows.Warm(packets[i:min(i+warmAhead, len(packets))])
		}
		p := &packets[i]
		if m.number = p.Number; p.Proto == packet.ARP {
			m.observeARP(p)
			continue
		}
		e, step := m.flows.Track(p)
		if m.options.Meter != nil {
			m.options.Meter.add(p, step.Ref)
		}
		if step.Event&flow.Opened != 0 && p.Time < m.resolving {
			m.settle(p.Src, p.Dst, arpRequest, ARPProbes, p, true)
		}
		if step.Event&flow.Established != 0 {
			m.establish(p, e, step)
		}
		switch {
		case p.Proto == packet.TCP && e.Established:
			m.observeStream(p, e, step)
		case p.Proto == packet.TCP && p.Fragment != packet.LaterFragment:
			m.observeHandshake(p, e, step)
		case !e.Established || p.Proto == packet.ICMP || p.Proto == packet.ICMPv6:
			m.observeDatagram(p, e, step)
		case step.From == flow.Server && p.Payload >= amplified && Reflector(p.SrcPort) != "" && !streams(p.SrcPort) && m.acquainted(p.Dst, m.refusing(p.Time)):
			// The query was heard too, but a host that refuses the answers did not send it.
			m.receive(p, UDP, payloadMarks(p, &e.Note))
		}
		if e.Note.traits&uploads != 0 && step.From == flow.Client && p.Payload > 0 {
			m.observeUpload(p, e)
		}
	}
}

// Expire drops what has fallen silent, and at the end of the input every flow. Call it after each window's rows.
func (m *Monitor) Expire(now capture.Time, last bool) {
	if m.flows.Expire(now); last {
		m.flows.Flush()
	}
	if now >= m.nextExpiry {
		m.nextExpiry = now.Add(time.Minute)
		m.probers.expire(now.Add(-time.Hour))
		m.guessers.expire(now.Add(-time.Hour))
		m.flooders.expire(now.Add(-time.Minute))
		m.uploaders.expire(now.Add(-48 * time.Hour))
	}
}

// establish credits a flow that has turned out to be a conversation.
func (m *Monitor) establish(p *packet.Packet, e *flow.Entry[note], step flow.Step) {
	lane := laneOf(p.Proto)
	// The end that received the flow's first packets, unasked.
	sender, receiver := p.Dst, p.Src
	if p.Proto == packet.TCP && (e.Flags[step.From]&packet.SYN != 0 && step.From == flow.Client || e.Packets[step.From.Other()] == 0) {
		sender, receiver = receiver, sender
	}
	m.credit(receiver, lane, completed)
	m.acquaint(receiver, sender)
	m.acquaint(sender, receiver)
	if e.Note.traits&probed != 0 {
		m.settle(e.Client, e.Server, service(e.Proto, e.ServerPort), probeLane(p.Proto), p, true)
	}
	if lane != ICMP { // a ping flood is answered too
		m.creditFlooder(sender, receiver, p)
	}
	if m.private(e.Client) && !m.private(e.Server) {
		e.Note.traits |= uploads
	}
	if p.Proto != packet.TCP {
		return
	}
	if shellPort(e.ServerPort) && e.Flags[flow.Client]&packet.SYN != 0 {
		e.Note.traits |= shell
	}
	if webPort(e.ServerPort) {
		e.Note.traits |= web
		m.watch(p, e, step.Ref)
	}
}

// observeHandshake takes a TCP segment that belongs to no established connection.
func (m *Monitor) observeHandshake(p *packet.Packet, e *flow.Entry[note], step flow.Step) {
	if e.Packets[step.From.Other()] > 0 && step.From == flow.Server || step.Event&(flow.Accepted|flow.Refused) != 0 {
		if step.Event&flow.Accepted != 0 {
			m.credit(p.Src, TCP, accepted)
		} else if step.Event&flow.Refused != 0 {
			m.credit(p.Src, TCP, refused)
			if e.Note.traits&probed != 0 {
				m.settle(p.Dst, p.Src, p.SrcPort, TCPProbes, p, false)
			}
		}
		if e.Flags[step.From.Other()]&(packet.SYN|packet.RST) != packet.RST && (p.Flags&packet.SYN == 0 || e.Flags[flow.Client]&packet.SYN != 0) {
			return // an answer, unlike a SYN-ACK that is repeated although it was reset
		}
	}
	if p.Flags&packet.RST != 0 && e.Packets[step.From.Other()] > 0 {
		return
	}
	var marks mark
	switch p.Flags & (packet.SYN | packet.ACK | packet.RST) {
	case packet.SYN:
		marks = isSYN
	case packet.SYN | packet.ACK:
		marks = isReply
	case packet.RST, packet.RST | packet.ACK:
		marks = isError
	}
	if p.Header <= 20 {
		marks |= isBare
	}
	if step.Event&flow.Opened != 0 {
		marks |= isNew
	}
	if p.Fragment == packet.FirstFragment {
		marks |= isSplit
	}
	if m.receive(p, TCP, marks) {
		return
	}
	// SYN-ACKs and RSTs are backscatter, unless their sender aims them at servers' ports alone.
	switch {
	case marks&(isReply|isError) == 0:
		if step.From == flow.Client {
			m.probe(p, e, TCPProbes)
		}
	case p.SrcPort < 1024:
	case p.DstPort >= 1024:
		m.acquaint(p.Src, anyClient)
	case !m.acquainted(p.Src, anyClient):
		m.probe(p, e, TCPProbes)
	}
}

// observeDatagram takes ICMP, and any other packet outside TCP to which its receiver has not answered.
func (m *Monitor) observeDatagram(p *packet.Packet, e *flow.Entry[note], step flow.Step) {
	if broadcast := p.Dst.Is4() && uint8(p.Dst.Lo) == 255; broadcast || p.Dst.Multicast() {
		if m.acquaint(p.Src, everyoneAt(p.SrcPort)); p.Dst.Multicast() {
			return
		}
	}
	lane, sent := laneOf(p.Proto), e.Packets[step.From]
	control, _ := p.Control()
	var marks mark
	switch {
	case p.Fragment == packet.LaterFragment:
		if lane = Fragments; e.Established && step.From == flow.Server {
			return
		}
	case control == packet.Error:
		marks = isError
		m.credit(p.Src, UDP, refused)
		m.credit(p.Src, Fragments, refused)
		m.acquaint(p.Src, m.refusing(p.Time))
	case control == packet.Reply && e.Packets[flow.Client] > 0:
		m.credit(p.Src, ICMP, accepted)
		return
	case control == packet.Reply:
		marks = isReply
	case control == packet.Query:
		marks = isSYN
	case p.Proto == packet.ICMPv6 && p.DstPort>>8 >= 130: // neighbour and group discovery
		return
	case lane == ICMP:
		marks = isError
	case p.Proto != packet.UDP:
		marks = isRaw
	}
	if step.Event&flow.Opened != 0 {
		if marks |= isNew; m.acquainted(p.Dst, p.Src) || m.acquainted(p.Dst, everyoneAt(p.DstPort)) {
			e.Note.traits |= known
		}
	}
	if sent%64 == 1 && marks&isError == 0 && step.From == flow.Client {
		m.acquaint(p.Src, p.Dst)
	}
	if e.Note.traits&known != 0 {
		marks |= isKnown
	}
	if step.Event&flow.Orphan != 0 {
		marks |= isBare
	}
	if m.receive(p, lane, marks|payloadMarks(p, &e.Note)) {
		return
	}
	if sent <= 8 && !e.Established && step.From == flow.Client && lane != Fragments && (lane == UDP || control == packet.Query) {
		m.probe(p, e, probeLane(p.Proto))
	}
}

// payloadMarks compares a datagram's first bytes with the last one's. The headers of a real stream count or name
// something; a flood's filling is constant or random.
func payloadMarks(p *packet.Packet, n *note) mark {
	if p.Fragment == packet.LaterFragment {
		if n.traits&framed != 0 {
			return isFramed
		}
		return 0
	}
	head, marks := binary.BigEndian.Uint64(p.Head[:]), mark(0)
	const low7 = 0x7f7f7f7f7f7f7f7f
	difference := head ^ n.head
	sameBytes := 8 - bits.OnesCount64((difference&low7+low7|difference)&^low7)
	switch {
	case p.Payload == 0:
	case p.Cut, streamHeader(head) && sameBytes >= 1, difference != 0 && sameBytes >= 2 && n.head != 0:
		marks = isFramed
	case difference == 0:
		marks = isRepeat
	}
	if n.head, n.traits = head, n.traits&^framed; marks == isFramed {
		n.traits |= framed
	}
	if p.Fragment == packet.FirstFragment {
		marks |= isSplit
	}
	if p.DstPort == 53 && head&0xfa00_ffff_ffff == 0x0001_0000 { // a standard query with one question
		marks |= isQuery
	}
	return marks
}

// streamHeader recognises the streams whose first bytes do not change, or whose next ones are random.
func streamHeader(head uint64) bool {
	const wireGuard, dtls, transportStream = 0x04000000, 0x17fe, 0x47
	return head>>32 == wireGuard || head>>48 == dtls || head>>56 == transportStream && uint8(head>>48) != transportStream ||
		head>>56 == '<' && uint8(head>>48)-'0' < 10 // syslog
}

// anyClient and everyoneAt stand in acquaintances for those that are not one host: the receivers of backscatter, and
// whoever answers a search that was sent to all from a port.
var anyClient = packet.Addr{Hi: 1}

func everyoneAt(port uint16) packet.Addr { return packet.Addr{Hi: 2, Lo: uint64(port)} }

// refusing stands for anyone to whom a host has sent an ICMP error in the present few seconds.
func (m *Monitor) refusing(now capture.Time) packet.Addr {
	return packet.Addr{Hi: 3, Lo: uint64(now.Sub(m.origin) / (4 * time.Second))}
}

// amplified is the payload from which an answer is worth an attacker's while.
const amplified = 400

func (m *Monitor) acquaintance(from, to packet.Addr) (*uint16, uint16) {
	digest := from.Digest() + bits.RotateLeft64(to.Digest(), 17)
	return &m.acquaintances[digest%uint64(len(m.acquaintances))], uint16(digest>>48) | 1
}

func (m *Monitor) acquaint(from, to packet.Addr) {
	slot, print := m.acquaintance(from, to)
	*slot = print
}

func (m *Monitor) acquainted(from, to packet.Addr) bool {
	slot, print := m.acquaintance(from, to)
	return *slot == print
}

// private reports whether an address belongs to the watched network.
func (m *Monitor) private(a packet.Addr) bool {
	if a.Is4() {
		if v4 := uint32(a.Lo); v4>>24 == 10 || v4>>20 == 0xac1 || v4>>16 == 0xc0a8 || v4>>16 == 0xa9fe || v4>>22 == 0x191 || v4>>24 == 127 {
			return true // RFC 1918, link-local, RFC 6598 and loopback
		}
	} else if a.Hi>>57 == 0x7e || a.Hi>>54 == 0x3fa {
		return true // unique local and link-local
	}
	for _, prefix := range m.options.Local {
		if prefix.Contains(a.IP()) {
			return true
		}
	}
	return false
}
