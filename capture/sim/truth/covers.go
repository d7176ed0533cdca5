package truth

import "net/netip"

// Covers reports whether a label's Victim or Source, which is an address, a prefix or empty for any, takes in
// some of the given addresses.
func Covers(spelling string, addresses netip.Prefix) bool {
	if addr, err := netip.ParseAddr(spelling); err == nil {
		return addresses.Contains(addr.Unmap())
	}
	prefix, err := netip.ParsePrefix(spelling)
	return spelling == "" || err == nil && prefix.Overlaps(addresses)
}
