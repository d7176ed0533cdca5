package packet

import (
	"encoding/binary"
	"strings"
)

// Security is the set of ways in which a network lets stations join. Zero is unknown, as where a beacon is cut short.
type Security uint8

// The ways. WPA is the first version, and is left out where a network offers a later one too.
const (
	Open Security = 1 << iota
	OWE           // encrypted, and open to all
	WEP
	WPA
	PSK // WPA2 with a passphrase
	SAE // WPA3 with a passphrase
	Enterprise
)

func (s Security) String() string {
	var names []string
	for bit, name := range [...]string{"open", "OWE", "WEP", "WPA", "WPA2", "WPA3", "802.1X"} {
		if s>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, "/")
}

// Element IDs (IEEE 802.11-2020, table 9-92).
const (
	elementSSID           = 0
	elementDSSS           = 3
	elementSwitch         = 37
	elementRSN            = 48
	elementExtendedSwitch = 60
	elementHTOperation    = 61
	elementVendor         = 221
)

var elementsRead = [256]bool{
	elementSSID: true, elementDSSS: true, elementSwitch: true, elementRSN: true, elementExtendedSwitch: true, elementHTOperation: true, elementVendor: true,
}

// readManagementBody reads an unprotected body, of which the capture may have cut the end.
func readManagementBody(body []byte, cut bool, frame *Frame) {
	switch kind := frame.Kind; {
	case (kind == Beacon || kind == ProbeResponse) && len(body) >= 12:
		frame.Clock, frame.Interval = binary.LittleEndian.Uint64(body), binary.LittleEndian.Uint16(body[8:])
		found := readElements(body[12:], frame)
		frame.Security = found.security(body[10]&0x10 != 0, cut)
		if cut {
			frame.Flags |= Truncated
		}
	case kind == ProbeRequest:
		readElements(body, frame)
	case (kind == Deauthentication || kind == Disassociation) && len(body) >= 2:
		frame.Code = binary.LittleEndian.Uint16(body)
	case kind == Authentication && len(body) >= 4:
		frame.Code = binary.LittleEndian.Uint16(body[2:])
	case kind == Action && len(body) >= 6:
		const spectrumManagement, public, channelSwitch = 0, 4, 4 // two categories, and an action of both
		if body[0] == spectrumManagement && body[1] == channelSwitch {
			readElements(body[2:], frame)
		} else if body[0] == public && body[1] == channelSwitch {
			frame.SwitchTo, frame.SwitchIn = body[4], body[5]
		}
	}
}

// offer is what a frame's elements say of security.
type offer struct {
	rsn      []byte
	wpa      bool
	complete bool // the elements end where the frame does
}

func readElements(elements []byte, frame *Frame) (found offer) {
	named := false
	at := 0
	for at+1 < len(elements) {
		id, start := elements[at], at+2
		end := start + int(elements[at+1])
		if end > len(elements) {
			break
		}
		at = end
		if !elementsRead[id] {
			continue
		}
		switch value := elements[start:end]; {
		case id == elementVendor:
			found.wpa = found.wpa || len(value) >= 4 && string(value[:4]) == "\x00\x50\xf2\x01"
		case id == elementSSID && !named:
			frame.SSID, named = NewSSID(value), true
		case id == elementDSSS && len(value) == 1 && frame.Primary == 0:
			frame.Primary = value[0]
			if value[0] <= 14 && frame.MHz < 5925 { // 6 GHz numbers its channels from 1 again
				frame.HomeMHz = dot11MHz(uint32(value[0]))
			}
		case id == elementHTOperation && len(value) == 22 && frame.Primary == 0:
			frame.Primary = value[0]
		case id == elementRSN && found.rsn == nil:
			found.rsn = value
		case id == elementSwitch && len(value) == 3:
			frame.SwitchTo, frame.SwitchIn = value[1], value[2]
		case id == elementExtendedSwitch && len(value) == 4:
			frame.SwitchTo, frame.SwitchIn = value[2], value[3]
		}
	}
	found.complete = at == len(elements) || at == len(elements)-4 // an FCS that nothing announced
	return found
}

// security needs the privacy bit of the capabilities. WEP shows only in what a frame lacks, so it takes a whole one.
func (o offer) security(privacy, cut bool) Security {
	switch {
	case o.rsn != nil:
		return keyManagement(o.rsn)
	case !privacy && !o.wpa:
		return Open
	case cut || !o.complete:
		return 0
	case o.wpa:
		return WPA
	}
	return WEP
}

// keyManagement reads the AKM suites of an RSN element (9.4.2.24, table 9-151).
func keyManagement(rsn []byte) (security Security) {
	if len(rsn) < 8 || binary.LittleEndian.Uint16(rsn) != 1 {
		return 0
	}
	at := 8 + 4*int(binary.LittleEndian.Uint16(rsn[6:])) // past the pairwise ciphers
	if len(rsn) < at+2 {
		return 0
	}
	suites, length := rsn[at+2:], 4*int(binary.LittleEndian.Uint16(rsn[at:]))
	if len(suites) < length {
		return 0
	}
	for ; length > 0; length -= 4 {
		switch suite := binary.BigEndian.Uint32(suites[length-4:]); suite - 0x000fac00 {
		case 2, 4, 6, 19, 20:
			security |= PSK
		case 8, 9, 24, 25:
			security |= SAE
		case 1, 3, 5, 11, 12, 13, 14, 15, 16, 17, 22, 23:
			security |= Enterprise
		case 18:
			security |= OWE
		}
	}
	return security
}
