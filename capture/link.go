package capture

// Link is a LINKTYPE_ value of the tcpdump.org registry.
type Link uint16

// The link types that hark decodes.
const (
	LinkNull      Link = 0
	LinkEthernet  Link = 1
	LinkRaw       Link = 101
	LinkDot11     Link = 105
	LinkLoop      Link = 108
	LinkSLL       Link = 113
	LinkPrism     Link = 119
	LinkRadiotap  Link = 127
	LinkPPI       Link = 192
	LinkWPAN      Link = 195 // 802.15.4 with two trailing bytes
	LinkIPv4      Link = 228
	LinkIPv6      Link = 229
	LinkWPANNoFCS Link = 230
	LinkSLL2      Link = 276
	LinkWPANTap   Link = 283
)

// LinkNone marks a record that only keeps the numbering: a block of a pcapng file that Wireshark lists among the packets.
const LinkNone Link = 0xffff

// Radio reports whether frames of this type come off the air.
func (l Link) Radio() bool {
	switch l {
	case LinkDot11, LinkPrism, LinkRadiotap, LinkPPI, LinkWPAN, LinkWPANNoFCS, LinkWPANTap:
		return true
	default:
		return false
	}
}

// Supported reports whether hark decodes this type.
func (l Link) Supported() bool {
	switch l {
	case LinkNull, LinkEthernet, LinkRaw, LinkLoop, LinkSLL, LinkIPv4, LinkIPv6, LinkSLL2:
		return true
	default:
		return l.Radio()
	}
}
