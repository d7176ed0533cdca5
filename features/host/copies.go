package host

import (
	"encoding/binary"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// sighting is enough of a packet to know it again.
type sighting struct {
	microsecond uint32
	src         uint32 // an IPv4 address, or the end of an IPv6 one
	srcPort     uint16
	dst         uint16 // a digest of the address and port
	fingerprint uint16 // of what neither a router nor a NAT changes
	ttl         uint8
	again       bool
}

// How much later a mirror port shows a packet again, and a router whose queue it has passed.
const mirrorDelay, routerDelay = 1000, 50_000 // µs

// copied reports whether a packet has just been heard: a mirror port shows what enters and what leaves a switch, and a
// router shows it again with a lower TTL. A run of equal packets loses only its second. A NAT also changes a local
// sender, or the receiver to a local one; the flow that such a copy opens is marked as translated.
func (m *Monitor) copied(p *packet.Packet, e *flow.Entry[note]) bool {
	const odd = 0x9e3779b97f4a7c15
	x := (uint64(p.Seq)<<32|uint64(p.Ack))*odd + (uint64(p.Datagram)<<32 | uint64(p.Length)<<8 | uint64(p.Flags))
	x = (x^x>>32)*odd + binary.LittleEndian.Uint64(p.Head[:])
	x = (x ^ x>>32) * odd
	last := &m.sightings[x>>53]
	microsecond, src, dst, fingerprint := uint32(p.Time/1000), uint32(p.Src.Lo), uint16(p.Dst.Lo*odd>>48)^p.DstPort, uint16(x>>32)|1
	remember := func() {
		last.microsecond, last.src, last.srcPort, last.dst, last.fingerprint, last.ttl, last.again = microsecond, src, p.SrcPort, dst, fingerprint, p.TTL, false
	}
	if last.fingerprint != fingerprint || p.Fragment == packet.LaterFragment { // a datagram's fragments all look alike
		remember()
		return false
	}
	elapsed := microsecond - last.microsecond
	routed := p.TTL+1 == last.ttl && elapsed < routerDelay
	sameSrc, sameDst := last.src == src && last.srcPort == p.SrcPort, last.dst == dst
	switch {
	case !sameSrc || !sameDst:
		if routed && !last.again && p.Src.Is4() && e.Packets[flow.Client]+e.Packets[flow.Server] == 1 &&
			(sameSrc && m.private(p.Dst) || sameDst && m.private(packet.Addr{Lo: p.Src.Lo>>32<<32 | uint64(last.src)})) {
			last.again = true
			e.Note.traits |= translated
			return true
		}
	case routed:
		return true
	case elapsed < mirrorDelay:
		second := !last.again
		last.microsecond, last.again = microsecond, true
		return second
	case elapsed < uint32(leastTimeout.Microseconds()): // its sender repeats itself, so none is known for a copy
		last.microsecond, last.again = microsecond, true
		return false
	}
	remember()
	return false
}
