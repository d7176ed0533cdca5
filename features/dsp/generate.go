//go:build ignore

// This program writes the AVX2 kernels. Each takes a positive multiple of eight values.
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
	for _, stride := range []int{1, 2, 4} {
		narrowButterflies(stride)
	}
	wideButterflies()
	doubleButterflies()
	addPower()
	square()
	polar()
	turns()
	lower()
	maximum()
	Generate()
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
	ADDQ(U8(8), k.index)
	CMPQ(k.index, k.length)
	JL(LabelRef("next"))
}

func end() {
	VZEROUPPER()
	RET()
}

// op runs an instruction into a new register. As in Go's assembler, op(VSUBPS, b, a) is a-b.
func op(instruction func(...Op), operands ...Op) VecVirtual {
	result := YMM()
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

// beginButterflies runs the index over the lower half of src, and names the upper half.
func beginButterflies(name, others string) kernel {
	k := begin(name, "dstRe, dstIm, srcRe, srcIm, turnRe, turnIm", others)
	SHRQ(U8(1), k.length)
	for _, part := range []string{"Re", "Im"} {
		k.bases["upper"+part] = GP64()
		LEAQ(Mem{Base: k.bases["src"+part], Index: k.length, Scale: 4}, k.bases["upper"+part])
	}
	return k
}

func (k kernel) butterfly(wr, wi VecVirtual) (sums, differences [2]VecVirtual) {
	var plain [2]VecVirtual
	for i, part := range []string{"Re", "Im"} {
		a, b := op(VMOVUPS, k.at("src"+part)), op(VMOVUPS, k.at("upper"+part))
		sums[i], plain[i] = op(VADDPS, b, a), op(VSUBPS, b, a)
		differences[i] = op(VMULPS, wr, plain[i])
	}
	VFNMADD231PS(wi, plain[1], differences[0])
	VFMADD231PS(wi, plain[0], differences[1])
	return sums, differences
}

// narrowButterflies serves strides that are shorter than a vector, by shuffles.
func narrowButterflies(stride int) {
	k := beginButterflies(fmt.Sprint("butterflies", stride), "")
	twiddle := func(part string) VecVirtual {
		switch stride {
		case 1:
			return op(VMOVUPS, k.at(part))
		case 2:
			return op(VMOVSLDUP, k.at(part))
		default:
			return op(VPERMILPS, U8(0), k.at(part))
		}
	}
	k.loop(func() {
		sums, differences := k.butterfly(twiddle("turnRe"), twiddle("turnIm"))
		for i, part := range []string{"dstRe", "dstIm"} {
			low, high := sums[i], differences[i]
			switch stride {
			case 1:
				low, high = op(VUNPCKLPS, high, low), op(VUNPCKHPS, high, low)
			case 2:
				low, high = op(VUNPCKLPD, high, low), op(VUNPCKHPD, high, low)
			}
			for half, lanes := range []U8{0x20, 0x31} {
				joined := YMM()
				VPERM2F128(lanes, high, low, joined)
				VMOVUPS(joined, Mem{Base: k.bases[part], Index: k.index, Scale: 8, Disp: 32 * half})
			}
		}
	})
	end()
}

func wideButterflies() {
	k := beginButterflies("butterfliesWide", ", stride int")
	stride, run, out := Load(Param("stride"), GP64()), GP64(), GP64()
	k.loop(func() {
		MOVQ(stride, run)
		NEGQ(run)
		ANDQ(k.index, run)
		twiddle := func(part string) VecVirtual {
			return op(VBROADCASTSS, Mem{Base: k.bases[part], Index: run, Scale: 4})
		}
		sums, differences := k.butterfly(twiddle("turnRe"), twiddle("turnIm"))
		LEAQ(Mem{Base: run, Index: k.index, Scale: 1}, out)
		for _, pair := range [][2]VecVirtual{sums, differences} {
			VMOVUPS(pair[0], Mem{Base: k.bases["dstRe"], Index: out, Scale: 4})
			VMOVUPS(pair[1], Mem{Base: k.bases["dstIm"], Index: out, Scale: 4})
			ADDQ(stride, out)
		}
	})
	end()
}

// doubleButterflies does the passes of stride and of twice stride at once, as one pass of radix 4.
func doubleButterflies() {
	k := begin("butterfliesDouble", "dstRe, dstIm, srcRe, srcIm, turnRe, turnIm", ", stride int")
	SHRQ(U8(2), k.length)
	stride, run, at := Load(Param("stride"), GP64()), GP64(), GP64()
	indexed := func(slice string, index Register) Mem { return Mem{Base: k.bases[slice], Index: index, Scale: 4} }
	k.loop(func() {
		var re, im [4]VecVirtual
		MOVQ(k.index, at)
		for quarter := range 4 {
			re[quarter], im[quarter] = op(VMOVUPS, indexed("srcRe", at)), op(VMOVUPS, indexed("srcIm", at))
			ADDQ(k.length, at)
		}
		for _, part := range []*[4]VecVirtual{&re, &im} {
			part[0], part[2] = op(VADDPS, part[2], part[0]), op(VSUBPS, part[2], part[0])
			part[1], part[3] = op(VADDPS, part[3], part[1]), op(VSUBPS, part[3], part[1])
		}
		MOVQ(stride, run)
		NEGQ(run)
		ANDQ(k.index, run)
		LEAQ(Mem{Base: run, Index: run, Scale: 2}, at)
		ADDQ(k.index, at)
		store := func(re, im VecVirtual) {
			VMOVUPS(re, indexed("dstRe", at))
			VMOVUPS(im, indexed("dstIm", at))
			ADDQ(stride, at)
		}
		turn := GP64()
		XORQ(turn, turn)
		storeTurned := func(re, im VecVirtual) {
			ADDQ(run, turn)
			wr, wi := op(VBROADCASTSS, indexed("turnRe", turn)), op(VBROADCASTSS, indexed("turnIm", turn))
			turnedRe, turnedIm := op(VMULPS, wr, re), op(VMULPS, wr, im)
			VFNMADD231PS(wi, im, turnedRe)
			VFMADD231PS(wi, re, turnedIm)
			store(turnedRe, turnedIm)
		}
		store(op(VADDPS, re[1], re[0]), op(VADDPS, im[1], im[0]))
		storeTurned(op(VADDPS, im[3], re[2]), op(VSUBPS, re[3], im[2]))
		storeTurned(op(VSUBPS, re[1], re[0]), op(VSUBPS, im[1], im[0]))
		storeTurned(op(VSUBPS, im[3], re[2]), op(VADDPS, re[3], im[2]))
	})
	end()
}

func addPower() {
	k := begin("addPowerAVX2", "dst, re, im", "")
	k.loop(func() {
		sum, re, im := op(VMOVUPS, k.at("dst")), op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
		VFMADD231PS(re, re, sum)
		VFMADD231PS(im, im, sum)
		VMOVUPS(sum, k.at("dst"))
	})
	end()
}

func square() {
	k := begin("squareAVX2", "re, im", "")
	k.loop(func() {
		re, im := op(VMOVUPS, k.at("re")), op(VMOVUPS, k.at("im"))
		VMOVUPS(op(VSUBPS, op(VMULPS, im, im), op(VMULPS, re, re)), k.at("re"))
		VMOVUPS(op(VMULPS, im, op(VADDPS, re, re)), k.at("im"))
	})
	end()
}

// polar takes the arctangent of the smaller part over the larger from an odd polynomial, and unfolds the octant.
func polar() {
	k := begin("polarAVX2", "magnitude, angle, re, im", "")
	sign, tiny, right := constantBits(1<<31), constant(1e-37), constant(math.Pi/2)
	terms := []VecVirtual{constant(-0.0389929), constant(0.1462766), constant(-0.3211819), constant(0.9992150)}
	k.loop(func() {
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
		VBLENDVPS(steep, op(VSUBPS, angle, right), angle, angle)
		VBLENDVPS(re, op(VSUBPS, angle, op(VADDPS, right, right)), angle, angle)
		VMOVUPS(op(VXORPS, op(VANDPS, im, sign), angle), k.at("angle"))
	})
	end()
}

func turns() {
	k := begin("turnsAVX2", "dst, from, to", "")
	sign, circle := constantBits(1<<31), constant(2*math.Pi)
	k.loop(func() {
		turn := op(VANDNPS, op(VSUBPS, k.at("from"), op(VMOVUPS, k.at("to"))), sign)
		VMOVUPS(op(VMINPS, turn, op(VSUBPS, turn, circle)), k.at("dst"))
	})
	end()
}

func lower() {
	k := begin("lowerAVX2", "dst, x", "")
	k.loop(func() { VMOVUPS(op(VMINPS, k.at("x"), op(VMOVUPS, k.at("dst"))), k.at("dst")) })
	end()
}

func maximum() {
	k := begin("maxAVX2", "x", ", greatest *float32")
	best := constant(0)
	k.loop(func() { VMAXPS(k.at("x"), best, best) })
	swapped := YMM()
	VPERM2F128(U8(1), best, best, swapped)
	VMAXPS(swapped, best, best)
	for _, order := range []U8{0x4e, 0xb1} {
		VMAXPS(op(VPERMILPS, order, best), best, best)
	}
	VMOVSS(best.AsX(), Mem{Base: Load(Param("greatest"), GP64())})
	end()
}
