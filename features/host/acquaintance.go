package host

import (
	"math/bits"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// anyClient and everyoneAt stand in acquaintances for those that are not one host: the receivers of backscatter, and
// whoever answers a search that was sent to all from a port.
var anyClient = packet.Addr{Hi: 1}

func everyoneAt(port uint16) packet.Addr { return packet.Addr{Hi: 2, Lo: uint64(port)} }

// fragmenting stands for a host that is sent a stream of datagrams in fragments.
func fragmenting(to packet.Addr) packet.Addr { return packet.Addr{Hi: ^to.Hi, Lo: to.Lo} }

// refusing stands for anyone to whom a host has sent an ICMP error in the present few seconds.
func (m *Monitor) refusing(now capture.Time) packet.Addr {
	return packet.Addr{Hi: 3, Lo: uint64(now.Sub(m.origin) / (4 * time.Second))}
}

func (m *Monitor) acquaintance(from, to packet.Addr) (*uint16, uint16) {
	digest := from.Digest() + bits.RotateLeft64(to.Digest(), 17)
	return &m.acquaintances[digest%uint64(len(m.acquaintances))], uint16(digest>>48) | 1
}

// acquaint notes that one address has spoken to another. A later pair may overwrite the note.
func (m *Monitor) acquaint(from, to packet.Addr) {
	slot, fingerprint := m.acquaintance(from, to)
	*slot = fingerprint
}

func (m *Monitor) acquainted(from, to packet.Addr) bool {
	slot, fingerprint := m.acquaintance(from, to)
	return *slot == fingerprint
}
