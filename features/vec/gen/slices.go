package main

import (
	"math"

	asm "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// group is the same eight lanes of each of a kernel's slices.
type group struct {
	bases map[string]reg.Register
	index reg.Register
	copy  int    // which copy of an unrolled body this is
	mask  vector // the lanes that exist, in the last group only
}

func (g group) at(slice string) operand.Mem {
	return operand.Mem{Base: g.bases[slice], Index: g.index, Scale: laneBytes, Disp: g.copy * lanes * laneBytes}
}

func (g group) get(slice string) vector    { return load(g.at(slice), g.mask) }
func (g group) put(slice string, v vector) { store(v, g.at(slice), g.mask) }

// walk emits body over the length of the first slice: unrolled, then a group
// at a time, then once under a mask. An element's result therefore does not
// depend on its position.
func walk(unroll int, slices []string, body func(group)) {
	g := group{bases: map[string]reg.Register{}, index: asm.GP64()}
	for _, name := range slices {
		g.bases[name] = base(name)
	}
	left := length(slices[0])
	asm.XORQ(g.index, g.index)
	loop := func(label string, copies int) {
		whileAtLeast(label, left, copies*lanes, func() {
			for i := range copies {
				body(group{bases: g.bases, index: g.index, copy: i})
			}
			asm.ADDQ(operand.U8(copies*lanes), g.index)
		})
	}
	if unroll > 1 {
		loop("unrolled", unroll)
	}
	loop("single", 1)
	asm.TESTQ(left, left)
	asm.JZ(operand.LabelRef("done"))
	g.mask = firstLanes(left, 1)[0]
	body(g)
	asm.Label("done")
}

// reduce emits the rest of a kernel that returns the sum of what add adds to total.
func reduce(unroll int, slices []string, add func(g group, total vector)) {
	totals := make([]vector, unroll)
	for i := range totals {
		totals[i] = zero()
	}
	walk(unroll, slices, func(g group) { add(g, totals[g.copy]) })
	for _, t := range totals[1:] {
		asm.VADDPS(t, totals[0], totals[0])
	}
	fold(totals[0], asm.VADDPS)
	asm.VZEROUPPER()
	asm.Store(totals[0].AsX(), asm.ReturnIndex(0))
	asm.RET()
}

func reductions() {
	function("dotAVX2", "(a, b []float32) float32")
	reduce(4, []string{"a", "b"}, func(g group, total vector) { asm.VFMADD231PS(g.get("a"), g.get("b"), total) })

	function("sqDistAVX2", "(a, b []float32) float32")
	reduce(4, []string{"a", "b"}, func(g group, total vector) {
		d := g.get("a")
		asm.VSUBPS(g.get("b"), d, d)
		asm.VFMADD231PS(d, d, total)
	})

	function("sumAVX2", "(x []float32) float32")
	reduce(4, []string{"x"}, func(g group, total vector) { asm.VADDPS(g.get("x"), total, total) })

	extremes()
}

// extremes takes at least eight values. It begins with the last eight, which may overlap the others.
func extremes() {
	function("extremesAVX2", "(x []float32) (lo, hi float32)")
	x, left := base("x"), length("x")
	last := operand.Mem{Base: x, Index: left, Scale: laneBytes, Disp: -lanes * laneBytes}
	lo, hi := fetch(last), fetch(last)
	whileAtLeast("next", left, lanes, func() {
		asm.VMINPS(lane(x, 0), lo, lo)
		asm.VMAXPS(lane(x, 0), hi, hi)
		asm.ADDQ(operand.U8(lanes*laneBytes), x)
	})
	fold(lo, asm.VMINPS)
	fold(hi, asm.VMAXPS)
	asm.VZEROUPPER()
	asm.Store(lo.AsX(), asm.Return("lo"))
	asm.Store(hi.AsX(), asm.Return("hi"))
	asm.RET()
}

// fold combines all lanes of v in its first.
func fold(v vector, combine func(...operand.Op)) {
	low, high := v.AsX(), asm.XMM()
	asm.VEXTRACTF128(operand.U8(1), v, high)
	combine(high, low, low)
	asm.VMOVHLPS(low, low, high)
	combine(high, low, low)
	asm.VMOVSHDUP(low, high)
	combine(high, low, low)
}

func elementwise() {
	pairwise("mulElemsAVX2", func(a, b vector) { asm.VMULPS(b, a, a) })
	pairwise("minElemsAVX2", func(a, b vector) { asm.VMINPS(b, a, a) })
	pairwise("maxElemsAVX2", func(a, b vector) { asm.VMAXPS(b, a, a) })
	scaled("scaleAVX2", 2, func(_ group, x, alpha vector) { asm.VMULPS(alpha, x, x) })
	scaled("axpyAVX2", 4, func(g group, x, alpha vector) { asm.VFMADD213PS(g.get("dst"), alpha, x) })
	scaled("expAVX2", 2, func(_ group, x, alpha vector) {
		asm.VMULPS(alpha, x, x)
		exp(x)
	})
	fill()
	gate()
	keepNearer()
	swish()
	adam()
}

// pairwise emits a kernel that stores what combine leaves in a.
func pairwise(name string, combine func(a, b vector)) {
	function(name, "(dst, a, b []float32)")
	walk(2, []string{"dst", "a", "b"}, func(g group) {
		a := g.get("a")
		combine(a, g.get("b"))
		g.put("dst", a)
	})
	finish()
}

// scaled emits a kernel that stores what apply leaves in x.
func scaled(name string, unroll int, apply func(g group, x, alpha vector)) {
	function(name, "(dst, x []float32, alpha float32)")
	alpha := broadcast("alpha")
	walk(unroll, []string{"dst", "x"}, func(g group) {
		x := g.get("x")
		apply(g, x, alpha)
		g.put("dst", x)
	})
	finish()
}

func fill() {
	function("fillAVX2", "(dst []float32, v float32)")
	v := broadcast("v")
	walk(4, []string{"dst"}, func(g group) { g.put("dst", v) })
	finish()
}

func gate() {
	function("gateAVX2", "(dst, x, a, b []float32)")
	walk(2, []string{"dst", "x", "a", "b"}, func(g group) {
		open := g.get("b")
		asm.VCMPPS(lessThan, g.get("a"), open, open)
		asm.VANDPS(g.get("x"), open, open)
		g.put("dst", open)
	})
	finish()
}

func keepNearer() {
	function("keepNearerAVX2", "(nearest []float32, labels []int32, distances []float32, label int32)")
	label := broadcast("label")
	walk(2, []string{"nearest", "labels", "distances"}, func(g group) {
		nearest, labels, distances, nearer := g.get("nearest"), g.get("labels"), g.get("distances"), asm.YMM()
		asm.VCMPPS(lessThan, nearest, distances, nearer)
		asm.VBLENDVPS(nearer, distances, nearest, nearest)
		asm.VBLENDVPS(nearer, label, labels, labels)
		g.put("nearest", nearest)
		g.put("labels", labels)
	})
	finish()
}

// Predicates of VCMPPS.
const (
	lessThan  = operand.U8(1)
	atMost    = operand.U8(2)
	notAtMost = operand.U8(6) // also true of NaN
	notEqual  = operand.U8(4)
)

func swish() {
	function("swishAVX2", "(x, slope []float32)")
	one := fetch(number(1))
	walk(1, []string{"x", "slope"}, func(g group) {
		x, sigmoid, slope := g.get("x"), zero(), asm.YMM()
		asm.VSUBPS(x, sigmoid, sigmoid)
		asm.VMINPS(number(20), sigmoid, sigmoid) // swishLimit
		exp(sigmoid)
		asm.VADDPS(one, sigmoid, sigmoid)
		asm.VDIVPS(sigmoid, one, sigmoid)
		asm.VMULPS(sigmoid, x, x)
		asm.VSUBPS(sigmoid, one, slope)
		asm.VFMADD213PS(sigmoid, x, slope)
		g.put("x", x)
		g.put("slope", slope)
	})
	finish()
}

func adam() {
	function("adamAVX2", "(weights, gradient, mean, square []float32, beta1, beta2, rate float32)")
	beta1, beta2, rate := broadcast("beta1"), broadcast("beta2"), broadcast("rate")
	walk(1, []string{"weights", "gradient", "mean", "square"}, func(g group) {
		decay := func(moment string, towards, beta vector) vector {
			v := g.get(moment)
			asm.VSUBPS(towards, v, v)
			asm.VFMADD213PS(towards, beta, v)
			g.put(moment, v)
			return v
		}
		gradient, weights := g.get("gradient"), g.get("weights")
		asm.VADDPS(number(1e-15), gradient, gradient) // adamFloor
		mean := decay("mean", gradient, beta1)
		asm.VMULPS(gradient, gradient, gradient)
		root := decay("square", gradient, beta2)
		asm.VSQRTPS(root, root)
		asm.VADDPS(number(1e-8), root, root) // AdamEpsilon
		asm.VDIVPS(root, mean, mean)
		asm.VFNMADD231PS(rate, mean, weights)
		g.put("weights", weights)
	})
	finish()
}

// firstBelow may report a masked-off lane, past the end; its caller clamps that.
func firstBelow() {
	function("firstBelowAVX2", "(x []float32, limit float32) int")
	limit, hits := broadcast("limit"), asm.GP64()
	var index reg.Register
	walk(1, []string{"x"}, func(g group) {
		x := g.get("x")
		asm.VCMPPS(lessThan, limit, x, x)
		asm.VMOVMSKPS(x, hits.As32())
		asm.TESTL(hits.As32(), hits.As32())
		asm.JNZ(operand.LabelRef("found"))
		index = g.index
	})
	asm.Store(length("x"), asm.ReturnIndex(0))
	finish()
	asm.Label("found")
	asm.BSFL(hits.As32(), hits.As32())
	asm.ADDQ(hits, index)
	asm.Store(index, asm.ReturnIndex(0))
	finish()
}

// below may set bits past the end; its caller clears them.
func below() {
	function("belowAVX2", "(x []float32, limit float32) uint64")
	limit, all := broadcast("limit"), asm.GP64()
	asm.XORQ(all, all)
	walk(1, []string{"x"}, func(g group) {
		x, hits := g.get("x"), asm.GP64()
		asm.VCMPPS(lessThan, limit, x, x)
		asm.VMOVMSKPS(x, hits.As32())
		asm.MOVQ(g.index, reg.RCX)
		asm.SHLQ(reg.CL, hits)
		asm.ORQ(hits, all)
	})
	asm.Store(all, asm.ReturnIndex(0))
	finish()
}

func leastByLane() {
	function("leastByLaneAVX2", "(least *[8]float32, x []float32)")
	x := base("x")
	least := fetch(lane(x, 0))
	whileAtLeast("next", length("x"), lanes, func() {
		asm.VMINPS(lane(x, 0), least, least)
		asm.ADDQ(operand.U8(lanes*laneBytes), x)
	})
	asm.VMOVUPS(least, lane(integer("least"), 0))
	finish()
}

// polynomial returns its value at x; the coefficients run from the highest power down.
func polynomial(x vector, coefficients ...float32) vector {
	y := fetch(number(coefficients[0]))
	for _, c := range coefficients[1:] {
		asm.VFMADD213PS(number(c), x, y)
	}
	return y
}

// exp replaces x by e^x, as expOne does.
func exp(x vector) {
	const (
		limit   = 60 // ExpLimit
		ln2High = 0.693359375
		rounder = 3 << 22 // adding it leaves the nearest integer in the low bits
	)
	asm.VMAXPS(number(-limit), x, x)
	asm.VMINPS(number(limit), x, x)
	power, n := fetch(number(rounder)), asm.YMM()
	asm.VFMADD231PS(number(math.Log2E), x, power)
	asm.VSUBPS(number(rounder), power, n)
	asm.VFNMADD231PS(number(ln2High), n, x)
	asm.VFNMADD231PS(number(math.Ln2-ln2High), n, x)
	asm.VPSLLD(operand.U8(23), power, power)
	asm.VPADDD(power, polynomial(x, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1), x)
}

// pow replaces x, which is not negative, by x^p, as powOne does.
func pow(x, p vector) {
	nonzero, n, s := asm.YMM(), asm.YMM(), asm.YMM()
	asm.VCMPPS(notEqual, number(0), x, nonzero)
	asm.VPSUBD(number(math.Sqrt2/2), x, n)
	asm.VPSRAD(operand.U8(23), n, n)
	asm.VPSLLD(operand.U8(23), n, s)
	asm.VPSUBD(s, x, x)
	asm.VSUBPS(number(1), x, s)
	asm.VADDPS(number(1), x, x)
	asm.VDIVPS(x, s, s)
	asm.VMULPS(s, s, x)
	asm.VMULPS(s, polynomial(x, 2.0/7, 2.0/5, 2.0/3, 2), x)
	asm.VCVTDQ2PS(n, n)
	asm.VFMADD231PS(number(math.Ln2), n, x)
	asm.VMULPS(p, x, x)
	exp(x)
	asm.VANDPS(nonzero, x, x)
}
