//go:build !purego

package dsp

import "golang.org/x/sys/cpu"

var (
	hasAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	hasAVX512 = hasAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ
)

// choosePass returns the kernel for a stride of a transform of n samples, and its radix.
func choosePass(stride, n int) (run passKernel, radix int) {
	wide := hasAVX512 && n >= 256
	switch {
	case !hasAVX2 || n == MinFFT:
		return radix2Plain, 2
	case wide && stride == 1:
		return radix16FirstBy16, 16
	case wide && 16*stride < n:
		return radix16MiddleBy16, 16
	case wide && 16*stride == n:
		return radix16LastBy16, 16
	case wide && 4*stride <= n:
		return radix4By16, 4
	case wide:
		return radix2By16, 2
	case stride == 1:
		return radix4Stride1By8, 4
	case stride == 4:
		return radix4Stride4By8, 4
	case 4*stride <= n:
		return radix4By8, 4
	default:
		return radix2By8, 2
	}
}

// whole is how many of x's values the vector kernels take. Each function below returns it, and leaves the
// rest to the plain form.
func whole(x []float32) int {
	if !hasAVX2 {
		return 0
	}
	return len(x) &^ 7
}

func addPowerFast(dst, re, im []float32) int {
	n := whole(dst)
	if n > 0 {
		addPowerAVX2(dst[:n], re, im)
	}
	return n
}

func squareFast(re, im []float32) int {
	n := whole(re)
	if n > 0 {
		squareAVX2(re[:n], im)
	}
	return n
}

func polarFast(magnitude, angle, re, im []float32) int {
	n := whole(magnitude)
	if n > 0 {
		polarAVX2(magnitude[:n], angle, re, im)
	}
	return n
}

func turnsFast(dst, from, to []float32) int {
	n := whole(dst)
	if n > 0 {
		turnsAVX2(dst[:n], from, to)
	}
	return n
}

func lowerFast(dst, x []float32) int {
	n := whole(dst)
	if n > 0 {
		lowerAVX2(dst[:n], x)
	}
	return n
}

func maxFast(x []float32, greatest *float32) int {
	n := whole(x)
	if n > 0 {
		maxAVX2(x[:n], greatest)
	}
	return n
}

func fromBytesFast(re, im []float32, data []byte, flip uint32, offset float32) int {
	n := whole(re)
	if n > 0 {
		fromBytesAVX2(re[:n], im, data, flip, offset)
	}
	return n
}

func powerFast(dst, re, im []float32) int {
	n := whole(dst)
	if n > 0 {
		powerAVX2(dst[:n], re, im)
	}
	return n
}

func weighFast(dstRe, dstIm, re, im, weights []float32, factor complex64) int {
	n := whole(dstRe)
	if n > 0 {
		weighAVX2(dstRe[:n], dstIm, re, im, weights, real(factor), imag(factor))
	}
	return n
}

func productFast(dst, a, b Signal) int {
	n := whole(dst.Re)
	if n > 0 {
		productAVX2(dst.Re[:n], dst.Im, a.Re, a.Im, b.Re, b.Im)
	}
	return n
}

func momentsFast(x, y []float32, share float32, sums *[4]float32) int {
	n := whole(x)
	if n > 0 {
		momentsAVX2(x[:n], y, share, sums)
	}
	return n
}

// sumRunsFast returns how many sums it made: all or none.
func sumRunsFast(dst, x []float32, width int) int {
	if whole(x) == 0 || width%8 != 0 {
		return 0
	}
	sumRunsAVX2(x, dst, width)
	return len(dst)
}

// indexFast returns an index before which x does not hold the value.
func indexFast(x []float32, value float32) (at int) {
	if n := whole(x); n > 0 {
		indexAVX2(x[:n], value, &at)
	}
	return at
}
