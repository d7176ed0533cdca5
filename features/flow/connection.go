package flow

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// connection is what a Tracker keeps of a flow. It fills one cache line.
type connection struct {
	addrs             [2]packet.Addr // by Side, as the other arrays are
	end               capture.Time
	next              [2]uint32 // each side's next sequence number, followed until the flow is established
	serial            uint32    // the order of creation
	ports             [2]uint16
	proto             packet.Proto
	flags             [2]packet.Flags
	packets           [2]uint8 // each side's, up to provenPackets
	established, live bool
	settled           bool // it is established and proven
}

// provenPackets is more than a forged packet and its answers come to.
const provenPackets = 16

func (c *connection) closed() bool { return closed(c.flags[Client], c.flags[Server]) }

// differs is 0 if one side has this address and port.
func (c *connection) differs(side Side, addr packet.Addr, port uint16) uint64 {
	return (c.addrs[side&1].Hi ^ addr.Hi) | (c.addrs[side&1].Lo ^ addr.Lo) | uint64(c.ports[side&1]^port)
}

// sender is the side that sent a packet of the connection. Either is as likely, so it is computed without a branch.
func (c *connection) sender(p *packet.Packet, step *Step) Side {
	bits := c.differs(Client, p.Src, step.srcPort)
	return Side((bits | -bits) >> 63)
}

// carries reports whether the connection is in use, for this protocol.
func (c *connection) carries(proto packet.Proto) bool { return c.proto == proto && c.live }

// goesOn reports whether a packet of the connection changes nothing but its counts.
func (c *connection) goesOn(p *packet.Packet) bool {
	return c.settled && p.Flags&(packet.SYN|packet.FIN|packet.RST) == 0 && p.Time-c.end <= capture.Time(closedTimeout)
}

// count takes a packet of the connection.
func (c *connection) count(p *packet.Packet, from Side) {
	c.end = p.Time
	c.packets[from&1] += 1 - c.packets[from&1]/provenPackets
	c.flags[from&1] |= p.Flags
}

// The silences that end a flow.
const (
	closedTimeout = 15 * time.Second // the shortest; long enough for the last acknowledgement and late repeats
	dnsTimeout    = 15 * time.Second
	idleTimeout   = 120 * time.Second // as CICFlowMeter's
	streamTimeout = 300 * time.Second // established TCP, whose keep-alives are far apart
)

func (c *connection) deadline() capture.Time {
	switch {
	case c.closed():
		return c.end.Add(closedTimeout)
	case c.proto == packet.TCP && c.established:
		return c.end.Add(streamTimeout)
	case c.ports[Server] == 53:
		return c.end.Add(dnsTimeout)
	default:
		return c.end.Add(idleTimeout)
	}
}

// proven reports whether the flow is more than a forged packet and its answer can make.
func (c *connection) proven() bool {
	packets := c.packets[Client] + c.packets[Server]
	return c.established && (c.proto == packet.TCP || packets > 2) || packets >= provenPackets
}

// follow takes a TCP segment of a flow that is not yet established, before it is counted.
func (c *connection) follow(p *packet.Packet, from Side) Event {
	to, next := from.Other(), p.Seq+p.Payload
	answers := c.packets[from] == 0 && c.packets[to] > 0
	switch {
	case p.Flags&packet.RST != 0:
		if answers {
			return Refused
		}
		return 0
	case p.Flags&packet.SYN != 0:
		c.next[from] = next + 1
		if answers && p.Flags&packet.ACK != 0 {
			return Accepted
		}
		return 0
	case p.Flags&packet.ACK != 0 && !c.closed() && c.inSequence(p, from):
		c.established = true
		if from == Client && c.flags[Client]&c.flags[Server]&packet.SYN != 0 {
			return Established | Verified
		}
		return Established
	}
	if c.flags[from]&packet.SYN == 0 {
		c.next[from] = next
	}
	if c.packets[to] == 0 {
		c.next[to] = p.Ack
	}
	return 0
}

// inSequence reports whether an acknowledgement fits what was heard before, as one forged blindly does not.
func (c *connection) inSequence(p *packet.Packet, from Side) bool {
	const reach = 1 << 22 // bytes that may be in flight
	near := func(a, b uint32) bool { return a-b+reach < 2*reach }
	switch to := from.Other(); {
	case c.flags[to]&packet.SYN != 0:
		return p.Ack == c.next[to] || from == Server && near(p.Ack, c.next[to])
	case c.packets[to] > 0:
		return near(p.Ack, c.next[to])
	case c.packets[from] == 0 || !near(p.Seq, c.next[from]):
		return false
	case c.flags[from]&packet.SYN != 0:
		return true
	default:
		return near(p.Ack, c.next[to]) && (p.Ack != c.next[to] || p.Seq+p.Payload != c.next[from])
	}
}

// reused reports whether a packet starts a new connection on the flow's ports.
func (c *connection) reused(p *packet.Packet, from Side) bool {
	return p.Flags&(packet.SYN|packet.ACK) == packet.SYN && (c.closed() || c.established && p.Seq+p.Payload+1 != c.next[from])
}

// firstSender infers which end sent the first packet that was heard of a flow.
func firstSender(p *packet.Packet, srcPort, dstPort uint16) Side {
	answer := false
	switch p.Proto {
	case packet.TCP:
		switch {
		case p.Flags&packet.SYN != 0:
			answer = p.Flags&packet.ACK != 0
		case p.Flags&packet.RST != 0:
			answer = rank(srcPort) >= rank(dstPort)
		case p.Flags&packet.ACK != 0:
			const ephemeral = 32768 // the first port that Linux gives to clients; Windows and macOS start higher
			src, dst := rank(srcPort), rank(dstPort)
			answer = src > dst || src == dst && srcPort < ephemeral && dstPort >= ephemeral
		}
	case packet.UDP:
		answer = rank(srcPort) > rank(dstPort) && !p.Dst.Multicast()
	default:
		control, _ := p.Control()
		answer = control == packet.Reply
	}
	if answer {
		return Server
	}
	return Client
}

// rank grows with the odds that a server listens on a port.
func rank(port uint16) int {
	switch port {
	case 0:
		return 0
	case 1194, 1433, 1434, 1521, 1701, 1723, 1883, 1900, 1935, 2049, 2323, 3283, 3306, 3389, 3478, 3702, 4500, 5060, 5061,
		5222, 5223, 5228, 5351, 5353, 5432, 5683, 5900, 6379, 8000, 8008, 8009, 8080, 8443, 8883, 8888, 9000, 11211, 19302,
		25565, 27015, 37810, 47808:
		return 1
	}
	if port < 1024 {
		return 2
	}
	return 0
}
