package packet

import "strconv"

// String gives the usual name of a protocol, or its number.
func (p Proto) String() string {
	switch p {
	case ICMP:
		return "ICMP"
	case TCP:
		return "TCP"
	case UDP:
		return "UDP"
	case ICMPv6:
		return "ICMPv6"
	case SCTP:
		return "SCTP"
	case ARP:
		return "ARP"
	default:
		return strconv.Itoa(int(p))
	}
}

// Control is the part that an ICMP or ICMPv6 message plays.
type Control uint8

// Other protocols, later fragments and neighbour discovery are NoControl.
const (
	NoControl Control = iota
	Query             // echo, timestamp or mask request
	Reply
	Error
)

// Control classifies an ICMP or ICMPv6 packet. A reply also gives the type of the query that it answers.
func (p *Packet) Control() (_ Control, query uint8) {
	kind := uint8(p.DstPort >> 8)
	switch {
	case p.Fragment == LaterFragment:
	case p.Proto == ICMP && (kind == 8 || kind == 13 || kind == 17), p.Proto == ICMPv6 && kind == 128:
		return Query, kind
	case p.Proto == ICMP && kind == 0:
		return Reply, 8
	case p.Proto == ICMP && (kind == 14 || kind == 18), p.Proto == ICMPv6 && kind == 129:
		return Reply, kind - 1
	case p.Proto == ICMP && (kind == 3 || kind == 5 || kind == 11 || kind == 12), p.Proto == ICMPv6 && kind <= 4:
		return Error, 0
	}
	return NoControl, 0
}
