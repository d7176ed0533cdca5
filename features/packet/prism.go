package packet

import "encoding/binary"

// readPrism returns the length of a Prism header. Drivers also file AVS headers and bare frames under this link type.
func readPrism(data []byte, frame *Frame, heard *reception) (int, bool) {
	heard.fcs = true
	if len(data) < 8 {
		return 0, false
	}
	isPrism := func(code uint32) bool { return code == 0x41 || code == 0x44 }
	switch big := binary.BigEndian.Uint32(data); {
	case big&^3 == 0x80211000:
		return readAVS(data, frame, heard)
	case isPrism(big):
		return readPrismItems(data, binary.BigEndian, frame, heard)
	case isPrism(binary.LittleEndian.Uint32(data)):
		return readPrismItems(data, binary.LittleEndian, frame, heard)
	default:
		return 0, true
	}
}

// readPrismItems reads the ten items, which are in the byte order of the machine that captured them.
func readPrismItems(data []byte, order binary.ByteOrder, frame *Frame, heard *reception) (int, bool) {
	const (
		size                                   = 144
		channel, signal, noise, rate, transmit = 3, 6, 7, 8, 9
	)
	if len(data) < size {
		return 0, false
	}
	for at := 24; at < size; at += 12 {
		id, status, value := order.Uint32(data[at:]), order.Uint16(data[at+4:]), order.Uint32(data[at+8:])
		if status != 0 { // not supplied
			continue
		}
		item := id >> 16
		if id&0xff == 0x41 {
			item = id >> 12
		}
		switch item {
		case channel:
			frame.MHz = channelOrMHz(value)
		case signal:
			frame.Signal = signalDBm(int32(value))
		case noise:
			frame.Noise = noiseDBm(int32(value))
		case rate:
			setLegacyRate(frame, heard, value&0xff, false)
		case transmit:
			if value == 1 {
				frame.Flags |= Sent
			}
		}
	}
	return size, true
}

func readAVS(data []byte, frame *Frame, heard *reception) (int, bool) {
	const inDBm, shortPreamble = 2, 1
	be := binary.BigEndian
	length := be.Uint32(data[4:])
	if length < 64 || uint64(length) > uint64(len(data)) {
		return 0, false
	}
	frame.MHz = channelOrMHz(be.Uint32(data[28:]))
	setLegacyRate(frame, heard, be.Uint32(data[32:])/5, be.Uint32(data[56:]) == shortPreamble) // from 100 kb/s
	if be.Uint32(data[44:]) == inDBm {
		frame.Signal, frame.Noise = signalDBm(int32(be.Uint32(data[48:]))), noiseDBm(int32(be.Uint32(data[52:])))
	}
	return int(length), true
}

// channelOrMHz reads a field that holds a channel number, MHz or kHz, as the driver pleases.
func channelOrMHz(value uint32) uint16 {
	switch {
	case value < 256:
		return dot11MHz(value)
	case value < 10000:
		return uint16(value)
	default:
		return uint16(value / 1000)
	}
}
