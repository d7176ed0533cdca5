package flow

import "github.com/hark/hark/features/packet"

// index finds the slot of a flow by linear probing. Its hash is keyed, so that traffic cannot be crafted to
// collide; nothing walks the cells to make a result, so the key changes none.
type index struct {
	cells  []uint64 // hash<<32 | slot+1, or 0
	used   int
	most   int // cells; until there are so many, at most a quarter are in use, which keeps the probes short
	hasher packet.Hasher
}

func newIndex(flows int) index {
	return index{cells: make([]uint64, 256), most: 2 * flows, hasher: packet.NewHasher()}
}

// end hashes one end of a flow. A flow's hash is the sum of its ends' and its protocol, the same in both directions.
func (x *index) end(addr packet.Addr, port uint16) uint32 { return x.hasher.Sum(addr, uint64(port)) }

func (x *index) cell(hash uint32) *uint64 { return &x.cells[int(hash)&(len(x.cells)-1)] }

// likeliest returns the slot in a hash's first cell or the next, where most flows lie, or else any slot.
func (x *index) likeliest(hash uint32) uint32 {
	first, second := *x.cell(hash), *x.cell(hash + 1)
	if uint32(first>>32) == hash {
		second = first
	}
	return max(uint32(second), 1) - 1
}

func (x *index) insert(hash, slot uint32) {
	x.used++
	if 4*x.used > len(x.cells) && len(x.cells) < x.most {
		old := x.cells
		x.cells = make([]uint64, 2*len(old))
		for _, cell := range old {
			if cell != 0 {
				x.place(cell)
			}
		}
	}
	x.place(uint64(hash)<<32 | uint64(slot+1))
}

func (x *index) place(cell uint64) {
	mask := uint32(len(x.cells) - 1)
	at := uint32(cell>>32) & mask
	for x.cells[at] != 0 {
		at = (at + 1) & mask
	}
	x.cells[at] = cell
}

// remove deletes a cell and shifts its followers back, which leaves no tombstones (Knuth 6.4, algorithm R).
func (x *index) remove(hash, slot uint32) {
	mask := uint32(len(x.cells) - 1)
	hole := hash & mask
	for uint32(x.cells[hole]) != slot+1 {
		hole = (hole + 1) & mask
	}
	for at := (hole + 1) & mask; x.cells[at] != 0; at = (at + 1) & mask {
		if home := uint32(x.cells[at] >> 32); (at-home)&mask >= (at-hole)&mask {
			x.cells[hole], hole = x.cells[at], at
		}
	}
	x.cells[hole] = 0
	x.used--
}
