package eve

import (
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"net/netip"
	"strconv"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// tuple names a flow. For ICMP, dstPort is type<<8|code.
type tuple struct {
	src, dst         netip.Addr
	srcPort, dstPort uint16
	proto            packet.Proto
}

func (t *tuple) isICMP() bool { return t.proto == packet.ICMP || t.proto == packet.ICMPv6 }

func (t *tuple) hasPorts() bool {
	return t.proto == packet.TCP || t.proto == packet.UDP || t.proto == packet.SCTP
}

// counterpart gives the ICMP type that goes the other way in an exchange, as Community ID pairs them.
func counterpart(proto packet.Proto, kind uint16) (uint16, bool) {
	pairs := [][2]uint16{{8, 0}, {13, 14}, {15, 16}, {10, 9}, {17, 18}}
	if proto == packet.ICMPv6 {
		pairs = [][2]uint16{{128, 129}, {130, 131}, {133, 134}, {135, 136}, {139, 140}, {144, 145}}
	}
	for _, pair := range pairs {
		if kind == pair[0] || kind == pair[1] {
			return pair[0] + pair[1] - kind, true
		}
	}
	return 0, false
}

// hash is version 1 of Corelight's Community ID with seed 0: the same for both directions of a flow.
func (t *tuple) hash() [sha1.Size]byte {
	first, second, twoWay := t.srcPort, t.dstPort, true
	if t.isICMP() {
		first = t.dstPort >> 8
		second, twoWay = counterpart(t.proto, first)
		if !twoWay {
			second = t.dstPort & 0xff
		}
	}
	a, b := t.src.As16(), t.dst.As16()
	if order := bytes.Compare(a[:], b[:]); twoWay && (order > 0 || order == 0 && first > second) {
		a, b, first, second = b, a, second, first
	}
	skip := 16 - t.src.BitLen()/8
	text := append(append(append(make([]byte, 2, 40), a[skip:]...), b[skip:]...), byte(t.proto), 0)
	if t.hasPorts() || t.isICMP() {
		text = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(text, first), second)
	}
	return sha1.Sum(text)
}

// append adds the tuple's keys, each after a comma. The flow_id comes from the hash too, so that it joins an
// alert to its flow and tells no more than the addresses shown; it fits the 53 bits of a JSON number.
func (t *tuple) append(out []byte) []byte {
	hash := t.hash()
	out = appendNumber(out, "flow_id", binary.BigEndian.Uint64(hash[:])>>13)
	out = appendAddress(appendAddress(out, "src_ip", t.src), "dest_ip", t.dst)
	switch {
	case t.hasPorts():
		out = appendNumber(appendNumber(out, "src_port", uint64(t.srcPort)), "dest_port", uint64(t.dstPort))
	case t.isICMP():
		out = appendNumber(appendNumber(out, "icmp_type", uint64(t.dstPort>>8)), "icmp_code", uint64(t.dstPort&0xff))
	}
	name := t.proto.String()
	if t.proto == packet.ICMPv6 {
		name = "IPv6-ICMP"
	}
	out = appendWord(out, "proto", name)
	return append(base64.StdEncoding.AppendEncode(append(out, `,"community_id":"1:`...), hash[:]), '"')
}

// The append functions write JSON by hand, since a flood makes a flow record of every packet.
// They are given nothing that needs escaping.

func appendKey(out []byte, key string) []byte {
	if out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(append(append(out, '"'), key...), '"', ':')
}

func appendNumber(out []byte, key string, value uint64) []byte {
	return strconv.AppendUint(appendKey(out, key), value, 10)
}

func appendWord(out []byte, key, word string) []byte {
	return append(append(append(appendKey(out, key), '"'), word...), '"')
}

func appendAddress(out []byte, key string, address netip.Addr) []byte {
	return append(address.AppendTo(append(appendKey(out, key), '"')), '"')
}

// clock spells times as Suricata does. It remembers the last minute that it spelled, since most times share it.
type clock struct {
	minute capture.Time
	prefix []byte
}

func (c *clock) append(out []byte, key string, t capture.Time) []byte {
	if c.prefix == nil || t < c.minute || t.Sub(c.minute) >= time.Minute {
		minute := t.UTC().Truncate(time.Minute)
		c.minute, c.prefix = capture.At(minute), minute.AppendFormat(c.prefix[:0], `"2006-01-02T15:04:`)
	}
	out = append(append(appendKey(out, key), c.prefix...), `00.000000+0000"`...)
	digits, micros := out[len(out)-len(`00.000000+0000"`):], uint32(t.Sub(c.minute)/time.Microsecond)
	for _, at := range [...]int{8, 7, 6, 5, 4, 3, 1, 0} {
		digits[at] += byte(micros % 10)
		micros /= 10
	}
	return out
}
