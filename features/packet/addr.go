package packet

import (
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"net/netip"
)

// Addr is an IPv6 address, or an IPv4 address mapped into one. Unlike netip.Addr it holds no pointer,
// so the garbage collector skips tables of them.
type Addr struct{ Hi, Lo uint64 }

const mapped = 0xffff << 32

func addr4(b []byte) Addr { return Addr{Lo: mapped | uint64(binary.BigEndian.Uint32(b))} }

func addr16(b []byte) Addr {
	return Addr{binary.BigEndian.Uint64(b), binary.BigEndian.Uint64(b[8:])}
}

// AddrFrom converts an address of the standard library.
func AddrFrom(ip netip.Addr) Addr {
	b := ip.As16()
	return addr16(b[:])
}

// Is4 reports whether a is an IPv4 address.
func (a Addr) Is4() bool { return a.Hi == 0 && a.Lo>>32 == mapped>>32 }

// IP converts a to the standard library's type.
func (a Addr) IP() netip.Addr {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:], a.Hi)
	binary.BigEndian.PutUint64(b[8:], a.Lo)
	return netip.AddrFrom16(b).Unmap()
}

func (a Addr) String() string { return a.IP().String() }

// Multicast reports whether a stands for a group of hosts: multicast, or IPv4's limited broadcast.
func (a Addr) Multicast() bool {
	return a.Hi>>56 == 0xff || a.Is4() && (uint32(a.Lo)>>28 == 0xe || uint32(a.Lo) == 0xffffffff)
}

// Subnet returns the start of a's /24, or for IPv6 of its /64.
func (a Addr) Subnet() Addr {
	if a.Is4() {
		return Addr{Lo: a.Lo &^ 0xff}
	}
	return Addr{Hi: a.Hi}
}

// Digest folds a into 64 bits, alike in every run. Tables that hostile traffic can fill need a Hasher instead.
func (a Addr) Digest() uint64 {
	x := (a.Hi*0x9e3779b97f4a7c15 ^ a.Hi>>32 ^ a.Lo) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>32) * 0x94d049bb133111eb
	return x ^ x>>29
}

// Hasher is a keyed hash of addresses.
type Hasher [3]uint64

// NewHasher draws a key.
func NewHasher() (h Hasher) {
	seed := maphash.MakeSeed()
	for i := range h {
		h[i] = maphash.Comparable(seed, i) | 1
	}
	return h
}

// Sum hashes an address with a port or another small number, by folded products as wyhash does. With only one,
// about one key in a hundred puts consecutive addresses into a few long runs.
func (h *Hasher) Sum(a Addr, number uint64) uint32 {
	hi, lo := bits.Mul64(a.Hi^h[0], a.Lo^(h[1]+number*h[2]))
	hi, lo = bits.Mul64(hi^lo, h[2])
	return uint32((hi ^ lo) >> 16)
}
