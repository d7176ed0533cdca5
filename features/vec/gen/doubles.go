package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const doubleLanes = 4 // float64 values in a register

var wideConstants = map[uint64]operand.Mem{}

// wideBits returns a memory operand that holds v in every 64-bit lane.
func wideBits(v uint64) operand.Mem {
	if _, ok := wideConstants[v]; !ok {
		wideConstants[v] = asm.GLOBL(fmt.Sprintf("all%016x", v), attr.RODATA|attr.NOPTR)
		for i := range doubleLanes {
			asm.DATA(8*i, operand.U64(v))
		}
	}
	return wideConstants[v]
}

func double(v float64) operand.Mem { return wideBits(math.Float64bits(v)) }

// apply returns the result of an instruction on a and b, in the order of a-b.
func apply(instruction func(...operand.Op), a vector, b operand.Op) vector {
	result := asm.YMM()
	instruction(b, a, result)
	return result
}

// standardise returns a bit for each lane that met a number out of range.
func standardise() {
	function("standardiseAVX2", "(dst []float32, x []float64, knee, mean, deviation, largest, farthest float64) int")
	dst, x, left, outside := base("dst"), base("x"), length("dst"), zero()
	knee, mean, deviation, largest, farthest := wide("knee"), wide("mean"), wide("deviation"), wide("largest"), wide("farthest")
	lowest := apply(asm.VSUBPD, zero(), farthest)
	step := func(label string, value vector) operand.Op {
		size, beyond, narrow := apply(asm.VANDPD, value, wideBits(math.MaxInt64)), asm.YMM(), asm.XMM()
		asm.VCMPPD(notAtMost, largest, size, beyond)
		asm.VORPD(beyond, outside, outside)
		asm.VUCOMISD(zero().AsX(), knee.AsX())
		asm.JEQ(operand.LabelRef(label))
		sign := apply(asm.VXORPD, value, size)
		asm.VORPD(logarithm(apply(asm.VADDPD, apply(asm.VDIVPD, size, knee), double(1))), sign, value)
		asm.Label(label)
		scaled := apply(asm.VDIVPD, apply(asm.VSUBPD, value, mean), deviation)
		asm.VCVTPD2PSY(apply(asm.VMAXPD, apply(asm.VMINPD, scaled, farthest), lowest), narrow)
		return narrow
	}
	whileAtLeast("next", left, doubleLanes, func() {
		asm.VMOVUPS(step("compressed", fetch(operand.Mem{Base: x})), operand.Mem{Base: dst})
		asm.ADDQ(operand.U8(8*doubleLanes), x)
		asm.ADDQ(operand.U8(laneBytes*doubleLanes), dst)
	})
	halves, lanesOutside := copyOf(left), asm.GP64()
	asm.ADDQ(left, halves)
	last := step("last_compressed", load(operand.Mem{Base: x}, firstLanes(halves, 1)[0]))
	asm.VMASKMOVPS(last, firstLanes(left, 1)[0].AsX(), operand.Mem{Base: dst})
	asm.VMOVMSKPD(outside, lanesOutside.As32())
	asm.Store(lanesOutside, asm.ReturnIndex(0))
	finish()
}

// wide returns a float64 parameter in every lane.
func wide(name string) vector {
	v := asm.YMM()
	asm.VBROADCASTSD(address(name), v)
	return v
}

// logarithm emits Sun's fdlibm method, which math.Log uses too. No step is fused, so the two round alike.
func logarithm(value vector) vector {
	const (
		ln2High, ln2Low = 6.93147180369123816490e-01, 1.90821492927058770002e-10
		wholeNumbers    = 1 << 52 // the low bits of this number count in ones
	)
	// The value is fraction·2^power, with the fraction between √½ and √2.
	fraction := apply(asm.VORPD, apply(asm.VANDPD, value, wideBits(wholeNumbers-1)), double(0.5))
	power, small := asm.YMM(), asm.YMM()
	asm.VPSRLQ(operand.U8(52), value, power)
	power = apply(asm.VSUBPD, apply(asm.VORPD, power, double(wholeNumbers)), double(wholeNumbers+1022))
	asm.VCMPPD(atMost, double(math.Sqrt2/2), fraction, small)
	power = apply(asm.VSUBPD, power, apply(asm.VANDPD, small, double(1)))
	f := apply(asm.VSUBPD, apply(asm.VADDPD, fraction, apply(asm.VANDPD, small, fraction)), double(1))

	s := apply(asm.VDIVPD, f, apply(asm.VADDPD, f, double(2)))
	s2 := apply(asm.VMULPD, s, s)
	s4 := apply(asm.VMULPD, s2, s2)
	odd := unfused(s4, 1.479819860511658591e-01, 1.818357216161805012e-01, 2.857142874366239149e-01, 6.666666666666735130e-01)
	even := unfused(s4, 1.531383769920937332e-01, 2.222219843214978396e-01, 3.999999999940941908e-01)
	series := apply(asm.VADDPD, apply(asm.VMULPD, s2, odd), apply(asm.VMULPD, s4, even))
	halfSquare := apply(asm.VMULPD, apply(asm.VMULPD, f, double(0.5)), f)
	tail := apply(asm.VMULPD, s, apply(asm.VADDPD, halfSquare, series))
	tail = apply(asm.VADDPD, tail, apply(asm.VMULPD, power, double(ln2Low)))
	tail = apply(asm.VSUBPD, apply(asm.VSUBPD, halfSquare, tail), f)
	return apply(asm.VSUBPD, apply(asm.VMULPD, power, double(ln2High)), tail)
}

// unfused returns a polynomial's value at x; the coefficients run from the highest power down.
func unfused(x vector, coefficients ...float64) vector {
	y := fetch(double(coefficients[0]))
	for _, c := range coefficients[1:] {
		y = apply(asm.VADDPD, apply(asm.VMULPD, y, x), double(c))
	}
	return y
}

// addMoments takes four columns at a time: their origins, their sums and their squares.
func addMoments() {
	function("addMomentsAVX2", "(sums *float64, row []float32, weight float64)")
	sums, row, left, weight := integer("sums"), base("row"), length("row"), wide("weight")
	step := func(values operand.Op) {
		doubles := asm.YMM()
		asm.VCVTPS2PD(values, doubles)
		offset := apply(asm.VSUBPD, doubles, lane(sums, 0))
		weighted := apply(asm.VMULPD, offset, weight)
		asm.VMOVUPD(apply(asm.VADDPD, weighted, lane(sums, 1)), lane(sums, 1))
		asm.VMOVUPD(apply(asm.VADDPD, apply(asm.VMULPD, weighted, offset), lane(sums, 2)), lane(sums, 2))
	}
	whileAtLeast("next", left, doubleLanes, func() {
		step(operand.Mem{Base: row})
		asm.ADDQ(operand.U8(doubleLanes*laneBytes), row)
		asm.ADDQ(operand.U8(3*8*doubleLanes), sums)
	})
	asm.TESTQ(left, left)
	asm.JZ(operand.LabelRef("done"))
	step(load(operand.Mem{Base: row}, firstLanes(left, 1)[0]).AsX())
	asm.Label("done")
	finish()
}
