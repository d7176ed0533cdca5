package flow

import (
	"testing"

	"github.com/hark/hark/features/packet"
)

// Half full, linear probing passes half a cell on average (Knuth 6.4). A weak hash passed hundreds under some keys.
func TestScansSpreadOverTheIndexUnderAnyKey(t *testing.T) {
	const flows = 1 << 12
	for name, target := range map[string]func(i int) (packet.Addr, uint16){
		"hosts":    func(i int) (packet.Addr, uint16) { return addr(i), 80 },
		"ports":    func(i int) (packet.Addr, uint16) { return addr(1), uint16(i) },
		"networks": func(i int) (packet.Addr, uint16) { return packet.Addr{Hi: 0x20010db8<<32 + uint64(i), Lo: 1}, 80 },
	} {
		for range 300 {
			x, passed := index{cells: make([]uint64, 2*flows), hasher: packet.NewHasher()}, 0
			for i := range flows {
				at := x.end(target(i))
				for ; *x.cell(at) != 0; at++ {
					passed++
				}
				*x.cell(at) = 1
			}
			if passed > 2*flows {
				t.Fatalf("a scan of %d %s passes %d cells", flows, name, passed)
			}
		}
	}
}
