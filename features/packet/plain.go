package packet

import (
	"encoding/binary"

	"github.com/hark/hark/capture"
)

// Where the headers of a plain packet begin, and where the shortest of TCP and UDP end.
const (
	plainIP        = 14
	plainTransport = plainIP + 20
	plainUDP       = plainTransport + 8
	plainTCP       = plainTransport + 20
)

// decodePlain is a short cut for most of a wired capture: TCP or UDP in IPv4 in Ethernet, without tags, IP options,
// fragments or tunnels. Its fields lie at fixed places, which takes a third of the instructions. It reports whether
// an Ethernet record is such a packet, and else leaves the rows as they were.
func (r *Rows) decodePlain(record *capture.Record, number uint64) bool {
	const typeAndVersion = typeIPv4<<8 | 0x45
	data, n, be := record.Data, len(r.Packets), binary.BigEndian
	if len(data) < plainTCP || n >= cap(r.Packets) || record.Kind != capture.KindPacket || record.Untimed {
		return false
	}
	ip, transport := (*[20]byte)(data[plainIP:]), (*[20]byte)(data[plainTransport:])
	length, proto, header := int(be.Uint16(ip[2:])), Proto(ip[9]), plainUDP-plainTransport
	if proto == TCP {
		header = int(transport[12] >> 4 * 4)
	}
	start := plainTransport + header
	if be.Uint32(data[plainIP-2:])>>8 != typeAndVersion || be.Uint16(ip[6:])&0x3fff != 0 || plainIP+length < start ||
		proto != UDP && (proto != TCP || start < plainTCP) {
		return false
	}
	p := &r.Packets[:n+1][n]
	*p = Packet{}
	p.Time, p.Number, p.Src, p.Dst = record.Time, number, addr4(ip[12:]), addr4(ip[16:])
	p.Length, p.Datagram, p.TTL, p.Proto = uint32(length), be.Uint16(ip[4:]), ip[8], proto
	p.SrcPort, p.DstPort, p.Header, p.Payload = be.Uint16(transport[:]), be.Uint16(transport[2:]), uint8(header), uint32(plainIP+length-start)
	if proto == TCP {
		p.Seq, p.Ack, p.Flags, p.Window = be.Uint32(transport[4:]), be.Uint32(transport[8:]), Flags(transport[13]), be.Uint16(transport[14:])
	}
	if p.Payload > 0 {
		inner, payload := p.decodePayload(from(data[:min(plainIP+length, len(data))], start))
		if inner != typeNone {
			return false
		}
		r.decodeDetails(p, record, payload)
	}
	r.Packets = r.Packets[:n+1]
	return true
}
