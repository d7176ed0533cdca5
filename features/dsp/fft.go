package dsp

import (
	"math"
	"math/bits"
	"sync"
)

// MinFFT is the shortest transform.
const MinFFT = 16

// FFT computes discrete Fourier transforms by Stockham's method, which needs no bit reversal.
// The zero value is ready. It serves one goroutine.
type FFT struct{ scratch Signal }

type passKernel func(dstRe, dstIm, srcRe, srcIm, turnRe, turnIm []float32, stride int)

// pass is one step of a transform.
type pass struct {
	run      passKernel
	twiddles Signal
	stride   int
}

// plans holds the passes of each size that has been met, by log2 of the size.
var plans [32]struct {
	once   sync.Once
	passes []pass
}

// Size returns the shortest transform that holds n samples.
func Size(n int) int { return 1 << bits.Len(uint(max(n, MinFFT)-1)) }

// Forward sets dst to X[k] = Σ src[n]·exp(-2πikn/N). Both have one length, which is a Size. They may be the same.
func (f *FFT) Forward(dst, src *Signal) { f.transform(dst.Re, dst.Im, src.Re, src.Im) }

// Inverse undoes Forward, except for a factor of the length.
func (f *FFT) Inverse(dst, src *Signal) { f.transform(dst.Im, dst.Re, src.Im, src.Re) }

func (f *FFT) transform(dstRe, dstIm, re, im []float32) {
	n := len(re)
	if n != Size(n) || len(im) != n || len(dstRe) != n || len(dstIm) != n {
		panic("dsp: the length of a transform is not a power of two")
	}
	plan := &plans[bits.TrailingZeros(uint(n))]
	plan.once.Do(func() { plan.passes = planPasses(n) })
	if len(f.scratch.Re) < n {
		f.scratch.Resize(n)
	}
	for i := range plan.passes {
		p, toRe, toIm := &plan.passes[i], f.scratch.Re, f.scratch.Im
		if i%2 == 1 || i == len(plan.passes)-1 { // the last pass writes where it reads, so it can work in place
			toRe, toIm = dstRe, dstIm
		}
		p.run(toRe[:n], toIm[:n], re, im, p.twiddles.Re, p.twiddles.Im, p.stride)
		re, im = toRe[:n], toIm[:n]
	}
}

func planPasses(n int) (passes []pass) {
	// table returns count twiddles, each the root of unity to some power.
	table := func(count int, power func(i int) int) (twiddles Signal) {
		twiddles.Resize(count)
		for i := range count {
			sin, cos := math.Sincos(-2 * math.Pi * float64(power(i)) / float64(n))
			twiddles.Re[i], twiddles.Im[i] = float32(cos), float32(sin)
		}
		return twiddles
	}
	inOrder := table(3*n/4, func(i int) int { return i })
	for stride := 1; stride < n; {
		run, radix := choosePass(stride, n)
		p := pass{run, inOrder, stride}
		switch {
		case radix == 16 && stride == 1: // for sixteen butterflies at a time, a vector for each of their results
			p.twiddles = table(n, func(i int) int { return (i/256*16 + i%16) * (i / 16 % 16) })
		case radix == 16: // for each run of stride, one for each result
			p.twiddles = table(n/stride, func(i int) int { return i / 16 * stride * (i % 16) })
		case radix == 4 && stride < 8: // shorter than a vector, so each value of the last three quarters has its own
			p.twiddles = table(3*n/4, func(i int) int { return (1 + i/(n/4)) * (i % (n / 4) &^ (stride - 1)) })
		}
		passes, stride = append(passes, p), stride*radix
	}
	return passes
}
