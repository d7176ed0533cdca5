package host

import (
	"encoding/binary"
	"math/bits"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// observeDatagram takes ICMP, and any other packet outside TCP to which its receiver has not answered.
func (m *Monitor) observeDatagram(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	if broadcast(p.Dst) || p.Dst.Multicast() {
		m.searchedAt.add(hostPort(p.Src, p.SrcPort))
		// No service answers to a group, but a capture whose addresses were scrambled may say so.
		if p.Dst.Multicast() && (p.SrcPort == p.DstPort || Reflector(p.SrcPort) == "") {
			return
		}
	}
	lane, sent := laneOf(p.Proto), e.Packets[step.From]
	control, _ := p.Control()
	var marks mark
	switch {
	case p.Fragment == packet.LaterFragment:
		lane = Fragments
		if e.Established && step.From == flow.Server {
			return
		}
	case control == packet.Error:
		marks = isError
		m.credit(p.Src, UDP, refused)
		m.credit(p.Src, Fragments, refused)
		m.refusedIn.add(m.hostSpan(p.Src, p.Time))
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
		marks |= isNew
		if m.spokeTo.has(pair(p.Dst, p.Src)) || m.searchedAt.has(hostPort(p.Dst, p.DstPort)) {
			e.Note.traits |= known
		}
	}
	if sent%64 == 1 && marks&isError == 0 && step.From == flow.Client {
		m.spokeTo.add(pair(p.Src, p.Dst))
	}
	if e.Note.traits&known != 0 {
		marks |= isKnown
	}
	marks |= payloadMarks(p, &e.Note)
	switch {
	case step.Event&flow.Orphan != 0 && m.fragmentsTo.has(pair(p.Src, p.Dst)):
		marks |= isFramed // its first fragment was lost
	case step.Event&flow.Orphan != 0:
		marks |= isBare
	case marks&(isSplit|isFramed) == isSplit|isFramed && e.Note.traits&framedBefore != 0:
		m.fragmentsTo.add(pair(p.Src, p.Dst))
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

// broadcast reports whether an address is that of all hosts, in a subnet of 256 or more.
func broadcast(a packet.Addr) bool { return a.Is4() && uint8(a.Lo) == 255 }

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
	difference := head ^ n.datagramHead
	sameBytes := 8 - bits.OnesCount64((difference&low7+low7|difference)&^low7)
	var traits trait
	switch filling := head == bits.RotateLeft64(head, 8); {
	case p.Payload == 0, p.Junk:
	case p.Cut && n.size == 0: // a flow's first datagram makes no stream
	case p.Cut, textHeader(head), streamHeader(head) && sameBytes >= 1, difference != 0 && sameBytes >= 2 && n.datagramHead != 0,
		difference == 0 && !filling && uint16(p.Payload) != n.size:
		marks, traits = isFramed, framed
		if n.traits&framed != 0 {
			traits |= framedBefore
		}
	case difference == 0:
		marks = isRepeat
	}
	n.datagramHead, n.size, n.traits = head, uint16(p.Payload), n.traits&^(framed|framedBefore)|traits
	if p.Fragment == packet.FirstFragment {
		marks |= isSplit
	}
	return marks | contentMarks(p, head)
}

// contentMarks says whether a datagram starts as its ports promise.
func contentMarks(p *packet.Packet, head uint64) mark {
	const opcodeAndQuestions, oneQuestion, response = 0x7800_ffff_0000, 0x0001_0000, 0x8000_0000_0000
	first := uint8(head >> 56)
	dns := head&opcodeAndQuestions == oneQuestion || head&(opcodeAndQuestions|response) == response // a refusal may repeat no question
	switch {
	case p.Junk, p.Payload == 0:
		return isJunk
	case p.Cut, head == 0 && p.Payload <= largestQuery: // unknown, or blanked for privacy
		return portMarks(p)
	case head == bits.RotateLeft64(head, 8) && first != 0 && first != 0xff: // one letter over and over
		return isJunk
	case p.Proto != packet.UDP:
		return 0
	case dns && head&response != 0 && p.SrcPort == 53:
		return isAnswer
	case dns && head&response == 0 && p.DstPort == 53:
		return isQuery
	case p.DstPort == 53, p.SrcPort == 53, p.DstPort == 123 && first>>3&7-1 >= 4: // NTP has versions 1 to 4
		return isJunk
	}
	return 0
}

// largestQuery is the most bytes that a DNS query usually has.
const largestQuery = 200

// portMarks takes a datagram for what its ports promise.
func portMarks(p *packet.Packet) mark {
	switch {
	case p.Proto == packet.UDP && p.SrcPort == 53:
		return isAnswer
	case p.Proto == packet.UDP && p.DstPort == 53 && p.Payload <= largestQuery:
		return isQuery
	}
	return 0
}

// amplified is the payload from which an answer is worth an attacker's while.
const amplified = 400

// forgedQuery reports whether a large answer is to a query that was heard, but that its receiver did not send: the
// receiver refuses answers, or the queries all bear one DNS identifier.
func (m *Monitor) forgedQuery(answer *packet.Packet, e *flow.Entry[note]) bool {
	if Reflector(answer.SrcPort) == "" || streams(answer.SrcPort) || m.copied(answer, e) {
		return false
	}
	before := m.lastAnswer
	if answer.SrcPort == 53 && !answer.Cut {
		m.lastAnswer = answer.Dst.Digest() + uint64(binary.BigEndian.Uint16(answer.Head[:]))
		if m.lastAnswer == before {
			return true
		}
	}
	return m.refusedIn.has(m.hostSpan(answer.Dst, answer.Time))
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
