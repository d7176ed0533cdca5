package packet

import (
	"encoding/binary"

	"github.com/hark/hark/capture"
)

// The frame types of the first header byte.
const (
	typeManagement = 0
	typeControl    = 1
	typeData       = 2
)

// The control subtypes whose headers differ from the others' (IEEE 802.11-2020, 9.3.1).
const (
	controlExtension = 6 // of 60 GHz radios; half of its flags hold a further subtype
	controlWrapper   = 7 // carries another control frame, and an HT Control field
)

// dot11Kinds is indexed by type and subtype. Unreadable here stands for Other.
var dot11Kinds = [4][16]FrameKind{
	typeManagement: {
		0: AssociationRequest, 1: AssociationResponse, 2: AssociationRequest, 3: AssociationResponse,
		4: ProbeRequest, 5: ProbeResponse, 8: Beacon, 10: Disassociation, 11: Authentication, 12: Deauthentication,
		13: Action, 14: Action,
	},
	typeControl: {8: BlockAckRequest, 9: BlockAck, 10: PSPoll, 11: RTS, 12: CTS, 13: Ack, 14: CFEnd, 15: CFEnd},
	typeData:    {Data, Data, Data, Data, Null, Null, Null, Null, Data, Data, Data, Data, Null, Null, Null, Null},
}

// decodeDot11 reads the MAC frame in data, which is frame.Length bytes unless the capture cut it.
func (s *sensor) decodeDot11(rows *Rows, record *capture.Record, data []byte, frame *Frame, heard *reception) bool {
	cut := len(data) < int(frame.Length)
	if len(data) < 10 {
		return cut || frame.Has(BadFCS)
	}
	header := dot11HeaderLength(data)
	start, end := header, int(frame.Length) // of the body
	aligned := (header + 3) &^ 3
	if end > header+4 && (heard.padded || aligned > header && hasSNAP(data, aligned)) {
		start = aligned
	}
	switch {
	case !heard.fcs:
	case cut && (s.fcsCredit > 0 || record.Link == capture.LinkRadiotap):
		end -= 4
	case !cut && s.checkFCS(data, header, start, frame):
		end -= 4
	}
	if frame.Has(BadFCS) {
		return true
	}
	if data[0]&3 != 0 || len(data) < header { // an unknown protocol version, or no whole header
		return cut
	}
	readDot11Header(data, header, frame)
	if start >= min(end, len(data)) || frame.Has(Protected) {
		return true
	}
	body := data[start:min(end, len(data))]
	switch {
	case !frame.Has(Sequenced) || data[22]&15 != 0 || data[1]&0x04 != 0: // a fragment holds no whole body
	case data[0]>>2&3 == typeManagement:
		readManagementBody(body, len(data) < end, frame)
	case frame.Kind != Data:
	case frame.Has(QoS) && data[qosOffset(data)]&0x80 != 0:
		return rows.decodeAMSDU(record, frame.Number, body)
	default:
		return rows.decodeMSDU(record, frame.Number, body, end-start)
	}
	return true
}

// hasSNAP reports whether an LLC/SNAP header begins at an offset. It shows padding that a driver did not flag.
func hasSNAP(data []byte, at int) bool {
	return len(data) >= at+5 && string(data[at:at+5]) == "\xaa\xaa\x03\x00\x00"
}

// checkFCS sets or clears BadFCS, and reports whether the last four bytes are an FCS at all.
// The padding from header to start was added by the sensor and is no part of the sum. Drivers flag it wrongly
// both ways, so a sum that fails is tried with the other layout.
func (s *sensor) checkFCS(data []byte, header, start int, frame *Frame) bool {
	const credit = 100
	end := len(data) - 4
	stated := binary.LittleEndian.Uint32(data[end:])
	if stated == 0 { // simulators and some drivers leave it blank
		return end >= header
	}
	aligned := (header + 3) &^ 3
	mayBePadded := aligned > header && aligned <= end
	padded := mayBePadded && start > header
	switch {
	case !padded && updateFCS(0, data[:end]) == stated,
		mayBePadded && updateFCS(updateFCS(0, data[:header]), data[aligned:end]) == stated,
		padded && updateFCS(0, data[:end]) == stated:
		s.fcsCredit = credit
		frame.Flags &^= BadFCS
		return true
	case s.fcsCredit > 0 && end >= header && !frame.Has(Sent|BadFCS):
		s.fcsCredit--
		frame.Flags |= BadFCS
	}
	return false
}

func dot11HeaderLength(data []byte) int {
	subtype, htControl := data[0]>>4, int(data[1]>>7)*4
	switch data[0] >> 2 & 3 {
	case typeManagement:
		return 24 + htControl
	case typeData:
		if subtype&8 != 0 {
			return qosOffset(data) + 2 + htControl
		}
		return qosOffset(data)
	case typeControl:
		if subtype >= 2 && subtype != controlExtension && subtype != 12 && subtype != 13 {
			return 16
		}
	}
	return 10
}

// qosOffset is where the addresses and the sequence number of a data frame end.
func qosOffset(data []byte) int {
	if data[1]&3 == 3 {
		return 30
	}
	return 24
}

// readDot11Header reads a header of a length that dot11HeaderLength has given.
func readDot11Header(data []byte, length int, frame *Frame) {
	kind, flags := data[0]>>2&3, FrameFlags(data[1])
	frame.Kind = max(dot11Kinds[kind][data[0]>>4], Other)
	if kind > typeData {
		return
	}
	if kind == typeControl && data[0]>>4 == controlExtension {
		flags &^= 0x0f
	}
	frame.Flags |= flags&(ToDS|FromDS) | flags>>1&(Retry|Dozing) | flags>>2&Protected
	if duration := binary.LittleEndian.Uint16(data[2:]); duration < 0x8000 && frame.Kind != PSPoll {
		frame.Duration = duration
	}
	frame.Receiver = mac48(data[4:])
	if kind == typeControl {
		readControlHeader(data, length, frame)
		return
	}
	frame.Transmitter = mac48(data[10:])
	frame.Sequence = binary.LittleEndian.Uint16(data[22:]) >> 4
	frame.Flags |= Sequenced
	switch {
	case kind == typeManagement || flags&3 == 0:
		frame.Network = mac48(data[16:])
	case flags&3 == ToDS:
		frame.Network = frame.Receiver
	case flags&3 == FromDS:
		frame.Network = frame.Transmitter
	}
	if frame.Network.Group() { // a wildcard
		frame.Network = 0
	}
	noAck := frame.Receiver.Group() || data[0] == 0xe0 // "action, no ack"
	if kind == typeData && data[0]&0x80 != 0 {
		qos := data[qosOffset(data)]
		frame.Flags |= QoS
		frame.TID = qos & 15
		noAck = noAck || qos>>5&3 != 0
	}
	if !noAck {
		frame.Flags |= WantsAck
	}
}

// readControlHeader finds the transmitter, which a CTS and an acknowledgement lack, and unwraps a wrapped frame.
func readControlHeader(data []byte, length int, frame *Frame) {
	at := 10
	if data[0]>>4 == controlWrapper {
		frame.Kind = max(dot11Kinds[typeControl][data[10]>>4], Other)
		at = 16
	}
	if length == 16 && len(data) >= at+6 && frame.Kind != CTS && frame.Kind != Ack {
		frame.Transmitter = mac48(data[at:]) &^ (1 << 40) // here the group bit signals bandwidth
	}
}

// decodeMSDU follows an LLC/SNAP header, which a mesh control field may precede. The MSDU had length bytes as sent.
func (r *Rows) decodeMSDU(record *capture.Record, number uint64, msdu []byte, length int) bool {
	at := 0
	if len(msdu) > 0 && msdu[0] <= 2 {
		at = 6 + 6*int(msdu[0])
	}
	if len(msdu) < at+8 {
		return true
	}
	// The organisation is 0 (RFC 1042) or 0xf8 (802.1H).
	if snap := msdu[at : at+6]; string(snap[:5]) != "\xaa\xaa\x03\x00\x00" || snap[5] != 0 && snap[5] != 0xf8 {
		return true
	}
	return r.decodeEtherType(record, number, binary.BigEndian.Uint16(msdu[at+6:]), msdu[at+8:], length-at-8)
}

func (r *Rows) decodeAMSDU(record *capture.Record, number uint64, body []byte) bool {
	const header = 14
	ok := true
	for len(body) > header {
		length := int(binary.BigEndian.Uint16(body[12:]))
		ok = r.decodeMSDU(record, number, body[header:min(header+length, len(body))], length) && ok
		body = body[min((header+length+3)&^3, len(body)):]
	}
	return ok
}
