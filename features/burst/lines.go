package burst

import (
	"math"
	"math/cmplx"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/vec"
)

// lineSpectrum is a power spectrum in the transform's order, from 0 Hz up and round.
type lineSpectrum struct {
	bins  []float32
	binHz float64
}

// transform sets dst to the transform of src, and a spectrum to its power, in bins as wide as those of the burst's own.
func (m *meter) transform(to *lineSpectrum, dst, src dsp.Signal) {
	m.fft.Forward(&dst, &src)
	*to = lineSpectrum{dst.Power(to.bins), m.first.binHz}
}

// bin is the nearest to a frequency.
func (s *lineSpectrum) bin(hz float64) int { return int(math.Round(hz / s.binHz)) }

// at is the power in a bin, which may be negative or past the end.
func (s *lineSpectrum) at(bin int) float64 { return float64(s.bins[bin&(len(s.bins)-1)]) }

// level is the mean of the bins between two frequencies.
func (s *lineSpectrum) level(lowHz, highHz float64) float64 {
	n := min(max(s.bin(highHz)-s.bin(lowHz), 1), len(s.bins))
	return sumBins(s.bins, s.bin(lowHz), n) / float64(n)
}

// line is a peak of a spectrum. Its bin and frequency may be negative, or past the Nyquist limit where it aliased.
type line struct {
	bin                   int
	hz, power, prominence float64
}

func (s *lineSpectrum) strongest(lowHz, highHz float64) line {
	size := len(s.bins)
	best := line{power: -1}
	for lo, hi := int(math.Floor(lowHz/s.binHz)), int(math.Floor(highHz/s.binHz))+1; lo < hi; {
		run := s.bins[lo&(size-1):]
		run = run[:min(len(run), hi-lo)]
		if bin := lo + dsp.Peak(run); s.at(bin) > best.power {
			best = line{bin: bin, power: s.at(bin)}
		}
		lo += len(run)
	}
	// The vertex of a parabola through the magnitudes places the line between bins.
	left, top, right := math.Sqrt(s.at(best.bin-1)), math.Sqrt(best.power), math.Sqrt(s.at(best.bin+1))
	best.hz = float64(best.bin) * s.binHz
	if top > max(left, right) {
		best.hz += 0.5 * (right - left) / (2*top - left - right) * s.binHz
	}
	const core = 3
	reach := min(max(size/32, 32), size/2-1)
	neighbours := (s.around(best.bin, reach) - s.around(best.bin, core)) / float64(2*(reach-core))
	best.prominence = best.power / max(neighbours, best.power*1e-6, 1e-30)
	return best
}

// betweenBins is how far from a bin a tone lies, given the share of the transform's input that it filled. It solves
// the sinc through three bins, and so lacks the parabola's bias of a twentieth of a bin.
func betweenBins(transform dsp.Signal, bin int, filled float64) float64 {
	turn := cmplx.Rect(1, math.Pi*filled)
	at := func(bin int) complex128 {
		bin &= transform.Len() - 1
		return complex128(complex(transform.Re[bin], transform.Im[bin]))
	}
	left, right := at(bin-1)/turn, at(bin+1)*turn
	if between := real((right - left) / (left + right - complex(2*real(turn), 0)*at(bin))); math.Abs(between) < 1 {
		return between
	}
	return 0
}

// excess is the power within reach of a line, above that of its neighbours.
func (s *lineSpectrum) excess(l line, reach int) float64 {
	return s.around(l.bin, reach) - float64(2*reach+1)*l.power/l.prominence
}

// around sums the bins within reach of one.
func (s *lineSpectrum) around(bin, reach int) float64 { return sumBins(s.bins, bin-reach, 2*reach+1) }

// sumBins sums n bins from lo, which may be negative, round the end of the spectrum.
func sumBins(bins []float32, lo, n int) float64 {
	lo &= len(bins) - 1
	unwrapped := min(n, len(bins)-lo)
	return float64(vec.Sum(bins[lo:lo+unwrapped]) + vec.Sum(bins[:n-unwrapped]))
}
