// Command gen writes package vec's AVX2 kernels. Run it by go generate.
// Each kernel has a twin in plain.go that says what it computes.
package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes     = 8 // float32 values in a register
	laneBytes = 4
	maskLanes = 32 // the longest run that can be masked
)

type vector = reg.VecVirtual

var (
	masks     operand.Mem // maskLanes set lanes, then as many clear ones
	constants = map[uint32]operand.Mem{}
)

func main() {
	asm.ConstraintExpr("!purego")
	masks = asm.GLOBL("masks", attr.RODATA|attr.NOPTR)
	for i := 0; i < 2*maskLanes; i += 2 {
		var pair uint64
		if i < maskLanes {
			pair = math.MaxUint64
		}
		asm.DATA(i*laneBytes, operand.U64(pair))
	}
	reductions()
	elementwise()
	firstBelow()
	below()
	leastByLane()
	distances()
	tile(4)
	tile(1)
	transpose()
	standardise()
	addMoments()
	asm.Generate()
}

func function(name, signature string) {
	asm.TEXT(name, attr.NOSPLIT, "func"+signature)
	asm.Pragma("noescape")
}

func finish() {
	asm.VZEROUPPER()
	asm.RET()
}

// bits returns a memory operand that holds v in every lane.
func bits(v uint32) operand.Mem {
	if _, ok := constants[v]; !ok {
		constants[v] = asm.GLOBL(fmt.Sprintf("all%08x", v), attr.RODATA|attr.NOPTR)
		for i := 0; i < lanes; i += 2 {
			asm.DATA(i*laneBytes, operand.U64(uint64(v)<<32|uint64(v)))
		}
	}
	return constants[v]
}

func number(v float32) operand.Mem { return bits(math.Float32bits(v)) }

func zero() vector {
	v := asm.YMM()
	asm.VXORPS(v, v, v)
	return v
}

func fetch(from operand.Op) vector {
	v := asm.YMM()
	asm.VMOVUPS(from, v)
	return v
}

func base(slice string) reg.Register   { return asm.Load(asm.Param(slice).Base(), asm.GP64()) }
func length(slice string) reg.Register { return asm.Load(asm.Param(slice).Len(), asm.GP64()) }
func integer(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }

func copyOf(r reg.Register) reg.Register {
	c := asm.GP64()
	asm.MOVQ(r, c)
	return c
}

// broadcast returns a float32 parameter in every lane.
func broadcast(name string) vector {
	v := asm.YMM()
	asm.VBROADCASTSS(address(name), v)
	return v
}

func address(name string) operand.Mem {
	param, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

// firstLanes returns registers whose first n lanes, counted across all of
// them, are set. n is at most maskLanes.
func firstLanes(n reg.Register, registers int) []vector {
	table, back := asm.GP64(), copyOf(n)
	asm.LEAQ(masks, table)
	asm.NEGQ(back)
	out := make([]vector, registers)
	for i := range out {
		out[i] = fetch(operand.Mem{Base: table, Index: back, Scale: laneBytes, Disp: (maskLanes + i*lanes) * laneBytes})
	}
	return out
}

// load reads eight lanes, or with a mask only the set ones, leaving zero in the rest.
func load(from operand.Mem, mask vector) vector {
	if mask == nil {
		return fetch(from)
	}
	v := asm.YMM()
	asm.VMASKMOVPS(from, mask, v)
	return v
}

func store(v vector, to operand.Mem, mask vector) {
	if mask == nil {
		asm.VMOVUPS(v, to)
	} else {
		asm.VMASKMOVPS(v, mask, to)
	}
}

// whileAtLeast repeats body, taking step from left each time, while left >= step.
func whileAtLeast(label string, left reg.Register, step int, body func()) {
	asm.CMPQ(left, operand.U8(step))
	asm.JL(operand.LabelRef(label + "_end"))
	asm.Label(label)
	body()
	asm.SUBQ(operand.U8(step), left)
	asm.CMPQ(left, operand.U8(step))
	asm.JGE(operand.LabelRef(label))
	asm.Label(label + "_end")
}
