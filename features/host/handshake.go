package host

import (
	"time"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// leastTimeout is sooner than any network stack repeats a SYN, and later than a mirror port does.
const leastTimeout = 200 * time.Millisecond

// near reports whether two sequence numbers are within a megabyte.
func near(a, b uint32) bool { return a-b+1<<20 < 2<<20 }

// observeHandshake takes a TCP segment that belongs to no established connection.
func (m *Monitor) observeHandshake(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	if e.Packets[step.From.Other()] > 0 && step.From == flow.Server || step.Event&(flow.Accepted|flow.Refused) != 0 {
		if step.Event&flow.Accepted != 0 {
			m.credit(p.Src, TCP, accepted)
			m.noteReply(p.Dst, p.Src, p.SrcPort, TCPProbes, p.Time)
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
	numbers, before := uint64(p.Seq)<<32|uint64(p.Ack), uint64(e.Note.straySeq)<<32|uint64(e.Note.ack)
	e.Note.straySeq, e.Note.ack = p.Seq, p.Ack
	switch again := step.Event&flow.Opened == 0; p.Flags & (packet.SYN | packet.ACK | packet.RST) {
	case packet.SYN:
		marks = isSYN
		if again && numbers == before && p.Time.Sub(e.Start) >= leastTimeout {
			marks |= isRepeat
		}
	case packet.ACK:
		if numbers != before {
			e.Note.traits &^= inSequence
			if again && near(p.Seq, uint32(before>>32)) && near(p.Ack, uint32(before)) {
				e.Note.traits |= inSequence
			}
		}
		if e.Note.traits&inSequence != 0 {
			return // still in flight when its connection was reset
		}
	case packet.SYN | packet.ACK:
		marks = isReply
	case packet.RST:
		marks = isError
	case packet.RST | packet.ACK:
		marks = isError | isRefusal
	}
	if p.Web.IsRequest() {
		marks |= isRequest
	}
	if p.Header <= 20 {
		marks |= isBare
	}
	if e.Packets[step.From] == 1 {
		marks |= isNew
	}
	if p.Payload > 0 && p.Flags&packet.ACK != 0 && (p.Web == packet.HeaderLine || step.From == flow.Client) {
		joinRequest(p, &e.Note)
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
		m.backscatter.add(p.Src.Digest())
	case !m.backscatter.has(p.Src.Digest()):
		m.probe(p, e, TCPProbes)
	}
}
