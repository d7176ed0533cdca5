// Package dsp holds the kernels for complex signals: the Fourier transform and a few maps over samples.
// As in package vec, each has a plain Go form and a generated AVX2 one, which differ by rounding only,
// and the purego build tag leaves the latter out. The transform also has an AVX-512 form.
package dsp

import "slices"

//go:generate go run generate.go generate_fft.go -out kernels_amd64.s -stubs stubs_amd64.go -pkg dsp

// Signal is a run of complex samples. The parts are kept apart so that eight samples fit one vector.
type Signal struct{ Re, Im []float32 }

// Len is the number of samples.
func (s Signal) Len() int { return len(s.Re) }

// Slice returns samples lo to hi-1, sharing their storage.
func (s Signal) Slice(lo, hi int) Signal { return Signal{s.Re[lo:hi], s.Im[lo:hi]} }

// Resize makes s n samples long, reusing its storage. The contents are unspecified.
func (s *Signal) Resize(n int) { s.Re, s.Im = Resize(s.Re, n), Resize(s.Im, n) }

// Resize returns a slice of n values that reuses the storage of x. The contents are unspecified.
func Resize(x []float32, n int) []float32 { return slices.Grow(x[:0], n)[:n] }

// Set copies src to the start of s and zeroes the rest.
func (s Signal) Set(src Signal) {
	clear(s.Re[copy(s.Re, src.Re):])
	clear(s.Im[copy(s.Im, src.Im):])
}

// AddPower adds the squared magnitude of each sample to dst.
func (s *Signal) AddPower(dst []float32) {
	dst = dst[:len(s.Re)]
	done := addPowerFast(dst, s.Re, s.Im[:len(dst)])
	addPowerPlain(dst[done:], s.Re[done:], s.Im[done:])
}

// Power returns the squared magnitude of each sample, in the storage of dst.
func (s Signal) Power(dst []float32) []float32 {
	dst = Resize(dst, s.Len())
	for i := powerFast(dst, s.Re, s.Im[:len(dst)]); i < len(dst); i++ {
		dst[i] = s.Re[i]*s.Re[i] + s.Im[i]*s.Im[i]
	}
	return dst
}

// Weigh sets len(weights) samples, from to on, to src[from+i]·weights[i]·factor. It takes offsets in place of
// slices because it is called for a few hundred samples at a time, and copying a Signal stalls the processor.
func (s *Signal) Weigh(to int, src *Signal, from int, weights []float32, factor complex64) {
	n := len(weights)
	dstRe, dstIm, srcRe, srcIm := s.Re[to:to+n], s.Im[to:to+n], src.Re[from:from+n], src.Im[from:from+n]
	for i := weighFast(dstRe, dstIm, srcRe, srcIm, weights, factor); i < n; i++ {
		re, im := srcRe[i]*weights[i], srcIm[i]*weights[i]
		dstRe[i], dstIm[i] = re*real(factor)-im*imag(factor), re*imag(factor)+im*real(factor)
	}
}

// Product sets each sample to a[i] times the conjugate of b[i].
func (s Signal) Product(a, b Signal) {
	n := s.Len()
	for i := productFast(s.Slice(0, n), a.Slice(0, n), b.Slice(0, n)); i < n; i++ {
		s.Re[i], s.Im[i] = a.Re[i]*b.Re[i]+a.Im[i]*b.Im[i], a.Im[i]*b.Re[i]-a.Re[i]*b.Im[i]
	}
}

// Moments returns the sums of the first four powers of x[i] - share·y[i].
func Moments(x, y []float32, share float32) (sums [4]float32) {
	for i := momentsFast(x, y[:len(x)], share, &sums); i < len(x); i++ {
		value := x[i] - share*y[i]
		squared := value * value
		sums = [4]float32{sums[0] + value, sums[1] + squared, sums[2] + squared*value, sums[3] + squared*squared}
	}
	return sums
}

// SumRuns sets dst[i] to the sum of the i-th run of width values of x.
func SumRuns(dst, x []float32, width int) {
	for i := sumRunsFast(dst, x[:len(dst)*width], width); i < len(dst); i++ {
		var sum float32
		for _, value := range x[i*width : (i+1)*width] {
			sum += value
		}
		dst[i] = sum
	}
}

// Square replaces each sample by its square.
func (s Signal) Square() {
	done := squareFast(s.Re, s.Im[:s.Len()])
	squarePlain(s.Re[done:], s.Im[done:])
}

// Polar writes each sample's magnitude, and its angle from -π to π within 2e-4 radians.
func (s Signal) Polar(magnitude, angle []float32) {
	magnitude, angle = magnitude[:s.Len()], angle[:s.Len()]
	done := polarFast(magnitude, angle, s.Re, s.Im[:s.Len()])
	polarPlain(magnitude[done:], angle[done:], s.Re[done:], s.Im[done:])
}

// Turns sets dst[i] to the size of the shorter turn from angle[i] to angle[i+1].
func Turns(dst, angle []float32) {
	from, to := angle[:len(dst)], angle[1:len(dst)+1]
	done := turnsFast(dst, from, to)
	turnsPlain(dst[done:], from[done:], to[done:])
}

// Lower sets dst[i] to x[i] where that is less.
func Lower(dst, x []float32) {
	done := lowerFast(dst, x[:len(dst)])
	lowerPlain(dst[done:], x[done:])
}

// Max returns the greatest of x, which holds no negative value or NaN, or 0 if x is empty.
func Max(x []float32) float32 {
	var greatest float32
	done := maxFast(x, &greatest)
	return max(greatest, maxPlain(x[done:]))
}

// Peak returns the index of the first greatest value of x, which is as for Max but not empty.
func Peak(x []float32) int {
	greatest := Max(x)
	at := indexFast(x, greatest)
	return min(at+max(slices.Index(x[at:], greatest), 0), len(x)-1)
}

// Ranked returns what x[rank] would be if x were sorted, by Hoare's selection. It reorders x.
func Ranked(x []float32, rank int) float32 {
	for lo, hi := 0, len(x)-1; lo < hi; {
		pivot, i, j := x[rank], lo, hi
		for i <= j {
			for x[i] < pivot {
				i++
			}
			for x[j] > pivot {
				j--
			}
			if i <= j {
				x[i], x[j] = x[j], x[i]
				i, j = i+1, j-1
			}
		}
		if j < rank {
			lo = i
		}
		if rank < i {
			hi = j
		}
	}
	return x[rank]
}

// FromBytes fills the start of a signal's parts from 8-bit pairs where a vector kernel can, and returns how many samples that was.
func FromBytes(re, im []float32, data []byte, unsigned bool) int {
	im, data = im[:len(re)], data[:2*len(re)]
	if unsigned {
		return fromBytesFast(re, im, data, 0x8080, 0.5/128)
	}
	return fromBytesFast(re, im, data, 0, 0)
}
