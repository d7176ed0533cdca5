package packet

import (
	"encoding/binary"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/cache"
)

// Rows holds what a batch of records decodes to, in record order.
type Rows struct {
	Frames  []Frame
	Packets []Packet
	Details
	skipped Outcome  // why the latest record gave no packet
	scatter *scatter // the decoder's
}

// Reset empties the rows and keeps their memory.
func (r *Rows) Reset() {
	r.Frames, r.Packets = cache.Reclaim(r.Frames), cache.Reclaim(r.Packets)
	r.reset()
}

// Decoder decodes the packet records of one stream, in order. The zero value is ready.
type Decoder struct {
	radio   radioDecoder
	scatter scatter
}

// Decode appends the rows of a packet record with a supported link type, and reports whether it was well
// formed. A protocol that hark has no use for is well formed and gives no row.
func (d *Decoder) Decode(rows *Rows, record *capture.Record, number uint64) bool {
	data := record.Data
	rows.scatter = &d.scatter
	var header, typeAt int
	if record.Link == capture.LinkRadiotap {
		return d.radio.decode(rows, record, number)
	}
	if record.Link != capture.LinkEthernet {
		if link, wrapper := record.Inner(); wrapper > 0 {
			return d.decodeInner(rows, record, number, link, wrapper)
		}
	}
	switch record.Link {
	case capture.LinkEthernet:
		header, typeAt = 14, 12
		if len(data) > header && binary.BigEndian.Uint16(data[typeAt:]) == typeWPAN {
			return d.decodeInner(rows, record, number, capture.LinkWPAN, header)
		}
	case capture.LinkSLL:
		header, typeAt = 16, 14
	case capture.LinkSLL2:
		header, typeAt = 20, 0
	case capture.LinkNull, capture.LinkLoop:
		// The family is in the writer's byte order and numbering; the IP version says the same.
		return len(data) > 4 && rows.decodeEtherType(record, number, ipType(data[4:]), data[4:], int(record.Length)-4)
	case capture.LinkRaw, capture.LinkIPv4, capture.LinkIPv6:
		return ipType(data) != typeNone && rows.decodeEtherType(record, number, ipType(data), data, int(record.Length))
	default:
		return d.radio.decode(rows, record, number)
	}
	return len(data) >= header &&
		rows.decodeEtherType(record, number, binary.BigEndian.Uint16(data[typeAt:]), data[header:], int(record.Length)-header)
}

// decodeInner decodes the frame that follows another link's header.
func (d *Decoder) decodeInner(rows *Rows, record *capture.Record, number uint64, link capture.Link, header int) bool {
	if !link.Supported() {
		rows.skipped = UnreadLink
		return false
	}
	inner := *record
	inner.Link, inner.Data, inner.Length = link, record.Data[header:], max(record.Length, uint32(header))-uint32(header)
	return d.Decode(rows, &inner, number)
}

// maxLayers bounds the tags and tunnels of one packet.
const maxLayers = 16

// decodeEtherType appends the innermost IP or ARP packet of a link's payload, which was wireLength bytes
// before the capture cut it. Where the inside of a tunnel cannot be read, the tunnel's own packet stands,
// unless the capture cut it: all of a mirrored network would then pass for one host's flood.
func (r *Rows) decodeEtherType(record *capture.Record, number uint64, etherType uint16, payload []byte, wireLength int) bool {
	r.Packets = append(r.Packets, Packet{})
	p, found, sound := &r.Packets[len(r.Packets)-1], false, true
	missing := max(wireLength-len(payload), 0)
	last := etherType
	for layer := 0; layer < maxLayers && sound && etherType < typeShort; layer++ {
		last = etherType
		if found && (etherType == typeIPv4 || etherType == typeIPv6) && r.scatter.madeUp(p.Dst, payload) {
			p.Junk, payload = true, nil
			break
		}
		switch etherType {
		case typeIPv4:
			etherType, payload, sound = p.decodeIPv4(payload, missing)
		case typeIPv6:
			etherType, payload, sound = p.decodeIPv6(payload, missing)
		case typeARP:
			etherType, found = typeNone, p.decodeARP(payload) || found
			if len(payload) < arpLength {
				etherType = typeShort
			}
			continue
		default:
			etherType, payload = untag(etherType, payload)
			continue
		}
		found = found || sound
	}
	if !found || etherType == typeShort && missing > 0 {
		r.Packets = r.Packets[:len(r.Packets)-1]
		switch {
		case etherType == typeShort && (missing > 0 || last > 1500):
			r.skipped = shortOutcome(missing)
		case !sound:
			r.skipped = Malformed
		default:
			r.skipped = protocolOutcome(last)
		}
		return r.skipped != Malformed
	}
	p.Time, p.Number = record.Time, number
	if p.Proto != TCP || len(payload) > 0 {
		r.decodeDetails(p, record, payload)
	}
	return true
}
