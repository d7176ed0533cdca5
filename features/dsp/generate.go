//go:build ignore

// This program writes the vector kernels. Each takes a positive multiple of a vector's values.
package main

import (
	"fmt"
	"math"
	"strings"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func main() {
	ConstraintExpr("!purego")
	lanes = 16
	for _, place := range []string{"First", "Middle", "Last"} {
		radix16(place)
	}
	wideButterflies()
	doubleButterflies()
	lanes = 8
	narrowButterflies(1)
	narrowButterflies(4)
	wideButterflies()
	doubleButterflies()
	power()
	weigh()
	product()
	moments()
	sumRuns()
	index()
	fromBytes()
	addPower()
	square()
	polar()
	turns()
	lower()
	maximum()
	Generate()
}

// lanes is how many values a vector holds in the kernel being written: 8 for AVX2, 16 for AVX-512.
var lanes int

func vector() VecVirtual {
	if lanes == 16 {
		return ZMM()
	}
	return YMM()
}

// kernel is a function of several slices, with an index that runs over the first.
type kernel struct {
	bases         map[string]Register
	index, length Register
}

func begin(name, slices, others string) kernel {
	TEXT(name, NOSPLIT, fmt.Sprintf("func(%s []float32%s)", slices, others))
	Pragma("noescape")
	names := strings.Split(slices, ", ")
	k := kernel{bases: map[string]Register{}, index: GP64(), length: Load(Param(names[0]).Len(), GP64())}
	for _, slice := range names {
		k.bases[slice] = Load(Param(slice).Base(), GP64())
	}
	XORQ(k.index, k.index)
	return k
}

func (k kernel) at(slice string) Mem { return Mem{Base: k.bases[slice], Index: k.index, Scale: 4} }

func (k kernel) loop(body func()) {
	Label("next")
	body()
	ADDQ(U8(lanes), k.index)
	CMPQ(k.index, k.length)
	JL(LabelRef("next"))
}

// inBothWidths writes a loop twice: in AVX-512 for as far as it goes, where the processor has that, and in AVX2
// for the rest. prepare sets up the constants, and returns the loop's body and what is to follow it, or nil.
func (k kernel) inBothWidths(prepare func() (body, after func())) {
	write := func(width int, label string, stop Register) {
		lanes = width
		body, after := prepare()
		Label(label)
		body()
		ADDQ(U8(lanes), k.index)
		CMPQ(k.index, stop)
		JL(LabelRef(label))
		if after != nil {
			after()
		}
	}
	CMPB(NewDataAddr(Symbol{Name: "·hasAVX512"}, 0), U8(0))
	JE(LabelRef("narrow"))
	stop := GP64()
	MOVQ(k.length, stop)
	ANDQ(I8(-16), stop)
	JZ(LabelRef("narrow"))
	write(16, "nextWide", stop)
	CMPQ(k.index, k.length)
	JE(LabelRef("done"))
	Label("narrow")
	write(8, "next", k.length)
	Label("done")
}

// each is inBothWidths for a loop that needs nothing before or after it.
func (k kernel) each(body func()) { k.inBothWidths(func() (_, _ func()) { return body, nil }) }

func end() {
	VZEROUPPER()
	RET()
}

// op runs an instruction into a new register. As in Go's assembler, op(VSUBPS, b, a) is a-b.
func op(instruction func(...Op), operands ...Op) VecVirtual {
	result := vector()
	instruction(append(operands, result)...)
	return result
}

func constantBits(bits uint32) VecVirtual {
	word, lane := GP32(), XMM()
	MOVL(U32(bits), word)
	VMOVD(word, lane)
	return op(VBROADCASTSS, lane)
}

func constant(value float32) VecVirtual { return constantBits(math.Float32bits(value)) }

// fromBytes parts pairs of bytes, flips their bits by a mask, and scales them as signed numbers.
func fromBytes() {
	k := begin("fromBytesAVX2", "re, im", ", data []byte, flip uint32, offset float32")
	k.inBothWidths(func() (body, after func()) {
		data, word := Load(Param("data").Base(), GP64()), XMM()
		VMOVD(Load(Param("flip"), GP32()), word)
		flip, offset, scale := op(VBROADCASTSS, word), op(VBROADCASTSS, Load(Param("offset"), XMM())), constant(1.0/128)
		return func() {
			pairs := op(VXORPS, flip, op(VPMOVZXWD, Mem{Base: data, Index: k.index, Scale: 2}))
			for i, part := range []string{"re", "im"} {
				value := op(VCVTDQ2PS, op(VPSRAD, U8(24), op(VPSLLD, U8(24-8*i), pairs)))
				VFMADD213PS(offset, scale, value)
				VMOVUPS(value, k.at(part))
			}
		}, nil
	})
	end()
}

func addPower() {
	k := begin("addPowerAVX2", "dst, re, im", "")
	k.each(func() {
		sum, re, im := op(VMOVUPS, k.at("dst")), op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
		VFMADD231PS(re, re, sum)
		VFMADD231PS(im, im, sum)
		VMOVUPS(sum, k.at("dst"))
	})
	end()
}

func square() {
	k := begin("squareAVX2", "re, im", "")
	k.each(func() {
		re, im := op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
		VMOVUPS(op(VSUBPS, op(VMULPS, im, im), op(VMULPS, re, re)), k.at("re"))
		VMOVUPS(op(VMULPS, im, op(VADDPS, re, re)), k.at("im"))
	})
	end()
}

// polar takes the arctangent of the smaller part over the larger from an odd polynomial, and unfolds the octant.
func polar() {
	k := begin("polarAVX2", "magnitude, angle, re, im", "")
	k.inBothWidths(func() (body, after func()) {
		sign, tiny, right := constantBits(1<<31), constant(1e-37), constant(math.Pi/2)
		terms := []VecVirtual{constant(-0.0389929), constant(0.1462766), constant(-0.3211819), constant(0.9992150)}
		return func() {
			re, im := op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
			power := op(VMULPS, re, re)
			VFMADD231PS(im, im, power)
			VMOVUPS(op(VSQRTPS, power), k.at("magnitude"))
			x, y := op(VANDNPS, re, sign), op(VANDNPS, im, sign)
			ratio := op(VDIVPS, op(VMAXPS, tiny, op(VMAXPS, x, y)), op(VMINPS, x, y))
			steep := op(VSUBPS, y, x) // the sign bit is set where y is the larger
			squared, angle := op(VMULPS, ratio, ratio), op(VMOVUPS, terms[0])
			for _, term := range terms[1:] {
				VFMADD213PS(term, squared, angle)
			}
			VMULPS(ratio, angle, angle)
			replaceWhereNegative(steep, op(VSUBPS, angle, right), angle)
			replaceWhereNegative(re, op(VSUBPS, angle, op(VADDPS, right, right)), angle)
			VMOVUPS(op(VXORPS, op(VANDPS, im, sign), angle), k.at("angle"))
		}, nil
	})
	end()
}

// replaceWhereNegative puts with's values into x where the sign bit of signs is set.
func replaceWhereNegative(signs, with, x VecVirtual) {
	if lanes == 8 {
		VBLENDVPS(signs, with, x, x)
		return
	}
	mask := K()
	VPMOVD2M(signs, mask)
	VBLENDMPS(with, x, mask, x)
}

func turns() {
	k := begin("turnsAVX2", "dst, from, to", "")
	k.inBothWidths(func() (body, after func()) {
		sign, circle := constantBits(1<<31), constant(2*math.Pi)
		return func() {
			turn := op(VANDNPS, op(VSUBPS, k.at("from"), op(VMOVUPS, k.at("to"))), sign)
			VMOVUPS(op(VMINPS, turn, op(VSUBPS, turn, circle)), k.at("dst"))
		}, nil
	})
	end()
}

func lower() {
	k := begin("lowerAVX2", "dst, x", "")
	k.each(func() { VMOVUPS(op(VMINPS, k.at("x"), op(VMOVUPS, k.at("dst"))), k.at("dst")) })
	end()
}

// fold joins the values of x into the lowest.
func fold(instruction func(...Op), x VecVirtual) Op {
	if lanes == 16 {
		upper := YMM()
		VEXTRACTF64X4(U8(1), x, upper)
		instruction(x.AsY(), upper, upper)
		x = upper
	}
	swapped := YMM()
	VPERM2F128(U8(1), x, x, swapped)
	instruction(swapped, x, x)
	for _, order := range []U8{0x4e, 0xb1} {
		VPERMILPS(order, x, swapped)
		instruction(swapped, x, x)
	}
	return x.AsX()
}

// accumulate joins a value into the i-th of those that a parameter points to.
func accumulate(instruction func(...Op), value Op, pointer string, i int) {
	total := Mem{Base: Load(Param(pointer), GP64()), Disp: 4 * i}
	instruction(total, value, value)
	VMOVSS(value, total)
}

func maximum() {
	k := begin("maxAVX2", "x", ", greatest *float32")
	k.inBothWidths(func() (body, after func()) {
		best := constant(0)
		return func() { VMAXPS(k.at("x"), best, best) }, func() { accumulate(VMAXSS, fold(VMAXPS, best), "greatest", 0) }
	})
	end()
}

func power() {
	k := begin("powerAVX2", "dst, re, im", "")
	k.each(func() {
		re, im := op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
		sum := op(VMULPS, re, re)
		VFMADD231PS(im, im, sum)
		VMOVUPS(sum, k.at("dst"))
	})
	end()
}

func weigh() {
	k := begin("weighAVX2", "dstRe, dstIm, re, im, weights", ", cos, sin float32")
	k.inBothWidths(func() (body, after func()) {
		cos, sin := op(VBROADCASTSS, Load(Param("cos"), XMM())), op(VBROADCASTSS, Load(Param("sin"), XMM()))
		return func() {
			weight := op(VMOVUPS, k.at("weights"))
			re, im := multiply(op(VMULPS, k.at("re"), weight), op(VMULPS, k.at("im"), weight), cos, sin)
			VMOVUPS(re, k.at("dstRe"))
			VMOVUPS(im, k.at("dstIm"))
		}, nil
	})
	end()
}

func product() {
	k := begin("productAVX2", "dstRe, dstIm, aRe, aIm, bRe, bIm", "")
	k.inBothWidths(func() (body, after func()) {
		sign := constantBits(1 << 31)
		return func() {
			re, im := multiply(op(VMOVUPS, k.at("aRe")), op(VMOVUPS, k.at("aIm")), op(VMOVUPS, k.at("bRe")), op(VXORPS, k.at("bIm"), sign))
			VMOVUPS(re, k.at("dstRe"))
			VMOVUPS(im, k.at("dstIm"))
		}, nil
	})
	end()
}

// moments adds apart from multiplying, since a chain of additions is quicker than one of fused operations.
func moments() {
	k := begin("momentsAVX2", "x, y", ", share float32, sums *[4]float32")
	k.inBothWidths(func() (body, after func()) {
		share := op(VBROADCASTSS, Load(Param("share"), XMM()))
		sums := [4]VecVirtual{constant(0), constant(0), constant(0), constant(0)}
		body = func() {
			x := op(VMOVUPS, k.at("x"))
			VFNMADD231PS(k.at("y"), share, x)
			squared := op(VMULPS, x, x)
			for i, term := range []VecVirtual{x, squared, op(VMULPS, x, squared), op(VMULPS, squared, squared)} {
				VADDPS(term, sums[i], sums[i])
			}
		}
		return body, func() {
			for i, sum := range sums {
				accumulate(VADDSS, fold(VADDPS, sum), "sums", i)
			}
		}
	})
	end()
}

func sumRuns() {
	k := begin("sumRunsAVX2", "x, dst", ", width int")
	width, stop := Load(Param("width"), GP64()), GP64()
	Label("run")
	LEAQ(Mem{Base: k.index, Index: width, Scale: 1}, stop)
	sum := YMM()
	VXORPS(sum, sum, sum)
	kernel{index: k.index, length: stop}.loop(func() { VADDPS(k.at("x"), sum, sum) })
	VMOVSS(fold(VADDPS, sum), Mem{Base: k.bases["dst"]})
	ADDQ(U8(4), k.bases["dst"])
	CMPQ(k.index, k.length)
	JL(LabelRef("run"))
	end()
}

// index stops at the first vector that holds the value, or at the end.
func index() {
	k := begin("indexAVX2", "x", ", value float32, at *int")
	value, equal := op(VBROADCASTSS, Load(Param("value"), XMM())), GP32()
	k.loop(func() {
		VMOVMSKPS(op(VCMPPS, U8(0), k.at("x"), value), equal)
		TESTL(equal, equal)
		JNZ(LabelRef("found"))
	})
	Label("found")
	MOVQ(k.index, Mem{Base: Load(Param("at"), GP64())})
	end()
}
