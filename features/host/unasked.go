package host

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// leastTimeout is sooner than any network stack repeats a SYN, and later than a mirror port does.
const leastTimeout = 200 * time.Millisecond

// near reports whether two sequence numbers are within a megabyte.
func near(a, b uint32) bool { return a-b+1<<20 < 2<<20 }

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
	numbers, before := uint64(p.Seq)<<32|uint64(p.Ack), e.Note.head
	e.Note.head = numbers
	switch again := step.Event&flow.Opened == 0; p.Flags & (packet.SYN | packet.ACK | packet.RST) {
	case packet.SYN:
		if marks = isSYN; again && numbers == before && p.Time.Sub(e.Start) >= leastTimeout {
			marks |= isRepeat
		}
	case packet.ACK:
		if numbers != before {
			if e.Note.traits &^= steady; again && near(p.Seq, uint32(before>>32)) && near(p.Ack, uint32(before)) {
				e.Note.traits |= steady
			}
		}
		if e.Note.traits&steady != 0 {
			return // still in flight when its connection was reset
		}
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
	if marks&(isReply|isNew) == isReply|isNew {
		m.observeUnpaired(p, e)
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
	switch marks |= payloadMarks(p, &e.Note); {
	case step.Event&flow.Orphan != 0 && m.acquainted(p.Src, fragmenting(p.Dst)):
		marks |= isFramed // its first fragment was lost
	case step.Event&flow.Orphan != 0:
		marks |= isBare
	case marks&(isSplit|isFramed) == isSplit|isFramed && e.Note.traits&steady != 0:
		m.acquaint(p.Src, fragmenting(p.Dst))
	}
	if m.receive(p, lane, marks) {
		return
	}
	if marks&isNew != 0 && step.From == flow.Server {
		m.observeUnpaired(p, e)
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
	var traits trait
	switch filling := head == bits.RotateLeft64(head, 8); {
	case p.Payload == 0:
	case p.Cut, textHeader(head), streamHeader(head) && sameBytes >= 1, difference != 0 && sameBytes >= 2 && n.head != 0,
		difference == 0 && !filling && p.Payload != n.ack:
		if marks, traits = isFramed, framed; n.traits&framed != 0 {
			traits |= steady
		}
	case difference == 0 && n.traits&(framed|echoed) == framed: // a mirror port's copy
		marks, traits = isFramed, framed|echoed
	case difference == 0:
		marks = isRepeat
	}
	n.head, n.ack, n.traits = head, p.Payload, n.traits&^(framed|echoed|steady)|traits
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
	return head>>32 == wireGuard || head>>48 == dtls || head>>56 == transportStream && uint8(head>>48) != transportStream
}

// textHeader recognises the start of a syslog message or of a JSON object.
func textHeader(head uint64) bool {
	return head>>56 == '<' && uint8(head>>48)-'0' < 10 || head>>48 == '{'<<8|'"'
}
