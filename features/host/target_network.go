package host

import (
	"math/bits"
	"net/netip"

	"github.com/hark/hark/features/packet"
)

// Victim is a lane of one host, of its Subnet (a /24 or /64), or of its Wide network (a /16 or /48).
type Victim struct {
	Addr         packet.Addr
	Subnet, Wide bool
	Lane         Lane
}

// Around returns the lanes that may hold what a host receives, the narrowest first.
func Around(addr packet.Addr, lane Lane) [3]Victim {
	return [...]Victim{{Addr: addr, Lane: lane}, {Addr: addr.Subnet(), Subnet: true, Lane: lane}, {Addr: wideNetwork(addr), Subnet: true, Wide: true, Lane: lane}}
}

func wideNetwork(a packet.Addr) packet.Addr {
	if a.Is4() {
		return packet.Addr{Lo: a.Lo &^ 0xffff}
	}
	return packet.Addr{Hi: a.Hi &^ 0xffff}
}

// wider returns the key of the next wider lane, if there is one.
func (k key) wider() (key, bool) {
	if k.tag&subnetTag == 0 {
		return key{k.addr.Subnet(), k.tag | subnetTag}, Lane(k.tag) < Requests
	}
	return key{wideNetwork(k.addr), k.tag | wideTag}, k.tag&wideTag == 0
}

func (v Victim) key() key {
	k := key{v.Addr, uint64(v.Lane)}
	if v.Subnet {
		k.tag |= subnetTag
	}
	if v.Wide {
		k.tag |= wideTag
	}
	return k
}

// Prefix returns the victim's addresses.
func (v Victim) Prefix() netip.Prefix {
	ip := v.Addr.IP()
	subnet, wide := 64, 48
	if ip.Is4() {
		subnet, wide = 24, 16
	}
	switch {
	case v.Wide:
		return netip.PrefixFrom(ip, wide)
	case v.Subnet:
		return netip.PrefixFrom(ip, subnet)
	default:
		return netip.PrefixFrom(ip, ip.BitLen())
	}
}

// placeOf is an address's last 32 bits, or within a /48 its subnet and its last 16.
func placeOf(a packet.Addr, wide bool) uint32 {
	if wide && !a.Is4() {
		return uint32(a.Hi)<<16 | uint32(uint16(a.Lo))
	}
	return uint32(a.Lo)
}

// spanOf returns the narrowest prefix that holds nine in ten of a sample's destinations. One of them gives the bits that places lack.
func spanOf(s []sample, one packet.Addr, wide bool) netip.Prefix {
	var differing uint32
	for i := range s {
		differing |= s[i].dst ^ s[0].dst
	}
	// The prefix grows a bit at a time, for as long as one of its halves holds enough.
	place, hostBits := s[0].dst, bits.Len32(differing)
	for ; hostBits > 0; hostBits-- {
		var halves [2]int
		for i := range s {
			if half := (s[i].dst ^ place) >> (hostBits - 1); half < 2 {
				halves[half]++
			}
		}
		if max(halves[0], halves[1]) <= len(s)*9/10 {
			break
		}
		if halves[1] > halves[0] {
			place ^= 1 << (hostBits - 1)
		}
	}
	switch {
	case wide && !one.Is4():
		one.Hi, hostBits = one.Hi&^0xffff|uint64(place>>16), 64+max(hostBits-16, 0)
	case hostBits > 24: // identifiers that are drawn at random
		hostBits = 64
	default:
		one.Lo = one.Lo>>32<<32 | uint64(place)
	}
	return netip.PrefixFrom(one.IP(), one.IP().BitLen()-hostBits).Masked()
}
