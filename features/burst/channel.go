package burst

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/vec"
)

const (
	// guardPart is the part of a block, at each end, that is spoilt by wrapping round.
	guardPart = 16
	// taper is the width of the filter's edge, as a share of the channel's sample rate.
	taper         = 12.0 / 256
	maxDecimation = 256
)

// blockSizes are few, so that signals on the air together share their blocks. Each yields 256 to 1024 samples.
var blockSizes = [...]int{1 << 10, 1 << 13, 1 << 14, 1 << 16}

// passband is centre ± half, in cycles per input sample.
type passband struct{ centre, half float64 }

func (p passband) decimation() int {
	decimation := 1
	for decimation < maxDecimation && float64(2*decimation)*2.3*p.half <= 1 {
		decimation *= 2
	}
	return decimation
}

// block is an index into blockSizes.
func (p passband) block() int {
	decimation := p.decimation()
	return slices.IndexFunc(blockSizes[:], func(size int) bool { return size >= 256*decimation })
}

// channel cuts one signal out of the band by overlap-save: it filters, shifts to 0 Hz and decimates at once.
type channel struct {
	decimation, size int
	centreBin        int
	mask             []float32
	// passed is the width of the filter as noise sees it, in cycles per input sample.
	passed float64

	caches [len(blockSizes)]blockCache
	cache  *blockCache
	narrow dsp.Signal
}

func (c *channel) tune(band passband) {
	c.decimation, c.size, c.cache = band.decimation(), blockSizes[band.block()], &c.caches[band.block()]
	out := c.size / c.decimation
	c.centreBin = int(math.Round(band.centre * float64(c.size)))
	width := taper * float64(out)
	edge := min(band.half*float64(c.size)+width/2, float64(out/2))
	c.mask = dsp.Resize(c.mask, out)
	clear(c.mask)
	flat := max(int(edge-width), 0)
	vec.Fill(c.mask[:flat], 1)
	vec.Fill(c.mask[out-flat:], 1)
	for i := flat; float64(i) < edge; i++ {
		inside := min((edge-float64(i))/width, 1)
		c.mask[i] = float32(inside * inside * (3 - 2*inside))
		c.mask[(out-i)%out] = c.mask[i]
	}
	c.passed = float64(vec.Dot(c.mask, c.mask)) / float64(c.size)
}

// centre is the frequency that the channel moves to 0.
func (c *channel) centre() float64 { return float64(c.centreBin) / float64(c.size) }

// extract fills dst with every decimation-th sample of the channel from a position on, without the DC offset.
func (c *channel) extract(dst dsp.Signal, fft *dsp.FFT, h *history, position int64, offset complex64) {
	out := len(c.mask)
	guard := out / guardPart
	kept := out - 2*guard
	c.narrow.Resize(out)
	first := position / int64(c.decimation)
	number, skip := first/int64(kept), int(first%int64(kept))
	for done := 0; done < len(dst.Re); number++ {
		start := (number*int64(kept) - int64(guard)) * int64(c.decimation)
		// Each block's shift starts at phase 0; turning it keeps the phase continuous.
		cycles := float64(int64(c.centreBin)*start&int64(c.size-1)) / float64(c.size)
		c.gather(c.cache.spectrum(fft, h, number, start, c.size), complex64(cmplx.Rect(1/float64(c.size), -2*math.Pi*cycles)), offset)
		fft.Inverse(&c.narrow, &c.narrow)
		count := min(kept-skip, len(dst.Re)-done)
		copy(dst.Re[done:], c.narrow.Re[guard+skip:][:count])
		copy(dst.Im[done:], c.narrow.Im[guard+skip:][:count])
		done, skip = done+count, 0
	}
}

// gather moves the channel's bins of a block into narrow, masked and multiplied by factor.
func (c *channel) gather(block *dsp.Signal, factor, offset complex64) {
	out := len(c.mask)
	for to := 0; to < out; {
		from := (c.centreBin + to - to/(out/2)*out) & (c.size - 1)
		n := min(out/2-to%(out/2), c.size-from)
		c.narrow.Weigh(to, block, from, c.mask[to:to+n], factor)
		if from == 0 {
			dc := offset * factor * complex(c.mask[to]*float32(c.size), 0)
			c.narrow.Re[to] -= real(dc)
			c.narrow.Im[to] -= imag(dc)
		}
		to += n
	}
}

// blockCache keeps the spectra of the latest blocks of one size.
type blockCache []struct {
	name     blockName
	spectrum dsp.Signal
}

type blockName struct {
	stream uint64
	start  int64
}

// spectrum returns the transform of the block of size samples at start, until the next call.
func (c *blockCache) spectrum(fft *dsp.FFT, h *history, number, start int64, size int) *dsp.Signal {
	if slots := max(int(h.length)/32/size, 2); len(*c) != slots {
		*c = make(blockCache, slots)
	}
	slot, name := &(*c)[number%int64(len(*c))], blockName{h.stream, start}
	spectrum := &slot.spectrum
	// A block that the history holds only in part is neither kept nor looked up: its value depends on when it is asked for.
	if start < h.oldest() || start+int64(size) > h.end {
		name = blockName{}
	} else if slot.name == name {
		return spectrum
	}
	slot.name = name
	spectrum.Resize(size)
	h.read(spectrum, start)
	fft.Forward(spectrum, spectrum)
	return spectrum
}
