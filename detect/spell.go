package detect

import (
	"net/netip"
	"strconv"
)

// SpellPrefix spells a victim or a source: one host as its address, and a network as its prefix.
func SpellPrefix(prefix netip.Prefix) string {
	if prefix.IsSingleIP() {
		return prefix.Addr().String()
	}
	return prefix.String()
}

// SpellCount rounds a measured count or rate to a whole number of three significant digits, with commas.
func SpellCount(count float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(count, 'e', 2, 64), 64)
	text := strconv.FormatFloat(rounded, 'f', 0, 64)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}
