package packet

import "encoding/binary"

// The decoders of this file change p only where they succeed. They return the type and bytes of what
// a tunnel carries, or typeNone and the payload. missing is how many bytes the capture cut off.
// They set p field by field: a literal is built on the stack, and the processor stalls on copying what it has just written.

func (p *Packet) decodeIPv4(data []byte, missing int) (inner uint16, _ []byte, ok bool) {
	if len(data) < 20 {
		return typeShort, nil, false
	}
	if data[0]>>4 != 4 {
		return typeNone, nil, false
	}
	header, length := int(data[0]&15)*4, int(binary.BigEndian.Uint16(data[2:]))
	if length == 0 { // segmentation offload
		length = len(data) + missing
	}
	if header < 20 || length < header {
		return typeNone, nil, false
	}
	*p = Packet{}
	p.Src, p.Dst, p.Length, p.Proto, p.TTL = addr4(data[12:]), addr4(data[16:]), uint32(length), Proto(data[9]), data[8]
	p.Datagram = binary.BigEndian.Uint16(data[4:])
	if field := binary.BigEndian.Uint16(data[6:]); field&0x3fff != 0 {
		p.Fragment = fragmentAt(field & 0x1fff)
	}
	inner, data = p.decodeTransport(from(data[:min(length, len(data))], header), length-header)
	return inner, data, true
}

func (p *Packet) decodeIPv6(data []byte, missing int) (inner uint16, _ []byte, ok bool) {
	if len(data) < 40 {
		return typeShort, nil, false
	}
	if data[0]>>4 != 6 {
		return typeNone, nil, false
	}
	const noNextHeader = 59
	length := 40 + int(binary.BigEndian.Uint16(data[4:]))
	if length == 40 && data[6] != noNextHeader { // offload, or a jumbogram
		length = len(data) + missing
	}
	*p = Packet{}
	p.Src, p.Dst, p.Length, p.Proto, p.TTL = addr16(data[8:]), addr16(data[24:]), uint32(length), Proto(data[6]), data[7]
	inner, data = p.decodeTransport(data[40:min(length, len(data))], length-40)
	return inner, data, true
}

func fragmentAt(offset uint16) Fragment {
	if offset == 0 {
		return FirstFragment
	}
	return LaterFragment
}

// skipExtensions passes IPv6's extension headers and AH (RFC 8200, RFC 4302), and returns their size.
func (p *Packet) skipExtensions(data []byte) (size int) {
	for len(data)-size >= 8 && p.Fragment != LaterFragment {
		header := data[size:]
		switch {
		case p.Proto == 51:
			size += (int(header[1]) + 2) * 4
		case p.Src.Is4():
			return size
		case p.Proto == 0, p.Proto == 43, p.Proto == 60, p.Proto == 135:
			size += (int(header[1]) + 1) * 8
		case p.Proto == 44:
			if field := binary.BigEndian.Uint16(header[2:]); field&^6 != 0 {
				p.Fragment, p.Datagram = fragmentAt(field>>3), binary.BigEndian.Uint16(header[6:])
			}
			size += 8
		default:
			return size
		}
		p.Proto = Proto(header[0])
	}
	return size
}

// decodeTransport reads what follows the IP header: data as captured, of length bytes as sent.
func (p *Packet) decodeTransport(data []byte, length int) (inner uint16, _ []byte) {
	if p.Proto != TCP && p.Proto != UDP {
		size := p.skipExtensions(data)
		data, length = from(data, size), length-size
		if p.Proto == ARP { // the reserved number, really sent
			p.Proto--
		}
	}
	switch {
	case p.Fragment == LaterFragment:
	case p.Proto == TCP && len(data) >= 14:
		p.SrcPort, p.DstPort = binary.BigEndian.Uint16(data), binary.BigEndian.Uint16(data[2:])
		p.Seq, p.Ack = binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
		p.Header, p.Flags = max(data[12]>>4*4, 20), Flags(data[13])
		p.Window = 0xffff
		if len(data) >= 16 { // a window that is cut off must not read as closed
			p.Window = binary.BigEndian.Uint16(data[14:])
		}
	case (p.Proto == UDP || p.Proto == TCP) && len(data) >= 4:
		p.SrcPort, p.DstPort, p.Header = binary.BigEndian.Uint16(data), binary.BigEndian.Uint16(data[2:]), 8
	case p.Proto == SCTP && len(data) >= 4:
		p.SrcPort, p.DstPort, p.Header = binary.BigEndian.Uint16(data), binary.BigEndian.Uint16(data[2:]), 12
	case (p.Proto == ICMP || p.Proto == ICMPv6) && len(data) >= 2:
		p.DstPort, p.Header = binary.BigEndian.Uint16(data), 8
		if echo := data[0] == 0 || data[0] == 8 || data[0]&^1 == 128; echo && len(data) >= 6 {
			p.SrcPort = binary.BigEndian.Uint16(data[4:])
			if len(data) >= 8 {
				p.Seq = uint32(binary.BigEndian.Uint16(data[6:]))
			}
		}
	}
	p.Payload = uint32(max(length-int(p.Header), 0))
	return p.decodePayload(from(data, int(p.Header)))
}

// decodePayload reads what was captured after the transport header.
func (p *Packet) decodePayload(data []byte) (inner uint16, _ []byte) {
	if len(data) >= len(p.Head) {
		p.Head = [8]byte(data)
	} else {
		p.Cut = uint32(copy(p.Head[:], data)) < p.Payload
	}
	switch {
	case p.Fragment == LaterFragment:
	case p.Proto != TCP:
		if inner, carried := p.tunnel(data); inner != typeNone {
			return inner, carried
		}
	case len(data) >= 8:
		p.Web = webOf(data, p.Payload)
		if p.Web.IsRequest() {
			p.readRequest(data)
		}
	}
	if p.Proto == TCP && p.Fragment != LaterFragment {
		p.readService(data)
	}
	return typeNone, data
}

const arpLength = 28

// decodeARP reads ARP for IPv4 over 48-bit addresses.
func (p *Packet) decodeARP(data []byte) bool {
	if len(data) < arpLength || binary.BigEndian.Uint16(data[2:]) != typeIPv4 || data[4] != 6 || data[5] != 4 {
		return false
	}
	*p = Packet{Src: addr4(data[14:]), Dst: addr4(data[24:]), Length: arpLength, Proto: ARP, DstPort: binary.BigEndian.Uint16(data[6:])}
	return true
}

// from is data[n:], or nothing where data is shorter.
func from(data []byte, n int) []byte { return data[min(n, len(data)):] }
