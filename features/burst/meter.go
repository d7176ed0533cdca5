package burst

import (
	"math"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/spectrum"
	"github.com/hark/hark/features/vec"
)

const (
	// A burst is measured on at least minMeasured of its channel's samples, and on its last maxMeasured at most.
	minMeasured, maxMeasured = 24, 16384
	// A channel is at least this wide on each side, and wider around a carrier, to show the edges of its pulses.
	minHalfWidthHz, carrierHalfWidthHz = 6e3, 13e3
)

// box is roughly where a burst lies.
type box struct {
	from, to int64
	// margin is how wrong from and to may be, unless the signal goes on there.
	margin                    int64
	joinedBefore, joinedAfter bool
	// earlier is how many samples before from are the same signal, and may be measured with it.
	earlier int64
	// silentFrom is where the packet before it had ended, or 0.
	silentFrom int64
	// onlyIfPacket marks a signal that may go on after to.
	onlyIfPacket bool
	// low and high are in cycles per sample.
	low, high float64
	// tones marks several signals that are one burst only if they take turns, as the tones of FSK do.
	tones   bool
	carrier bool // much of its power is in one line
	// noise and interference are powers as if they filled the whole band.
	noise, interference float64
}

// meter measures bursts. It holds only scratch space.
type meter struct {
	fft     dsp.FFT
	channel channel
	// samples is the burst at baseband, scaled to a mean power of 1; rateHz and noise go with it.
	samples       dsp.Signal
	rateHz, noise float64

	extracted, padded, fourths, transformed dsp.Signal
	power, magnitude, angle, work           []float32
	pulses, gaps                            []int
	// fourier is the transform of samples. The spectra are of samples, of their squares, and of whatever is needed last.
	fourier              dsp.Signal
	first, second, other lineSpectrum
	hardware             hardwareScratch
}

// passband is the channel in which a box is measured.
func (b *box) passband(rateHz float64) passband {
	halfHz := minHalfWidthHz
	if b.carrier {
		halfHz = carrierHalfWidthHz
	}
	half := 0.55 * (b.high - b.low)
	if b.tones { // the outer sidebands of FSK may have had no track
		half *= 1.5
	}
	return passband{(b.low + b.high) / 2, max(half, min(halfHz/rateHz, 0.1))}
}

// measure returns the burst in a box, with its carrier and its samples counted from the stream's.
func (m *meter) measure(h *history, offset complex64, rateHz float64, box box) (Burst, bool) {
	m.channel.tune(box.passband(rateHz))
	step := int64(m.channel.decimation)
	wanted := box.from - box.earlier
	if !box.joinedBefore {
		wanted = max(wanted-2*box.margin, box.silentFrom)
	}
	to := box.to
	if !box.joinedAfter {
		to = min(to+box.margin, h.end)
	}
	from := max(wanted, h.oldest(), to-maxMeasured*step)
	if to-from < minMeasured*step {
		return Burst{}, false
	}
	m.extracted.Resize(int((to - from) / step))
	m.channel.extract(m.extracted, &m.fft, h, from, offset)
	m.power = m.extracted.Power(m.power)

	noise, lo, hi := box.noise*m.channel.passed, 0, len(m.power)
	on := float32(noise + 0.25*max(mean(m.power)-noise, noise))
	reach := min(int(box.margin/step)+1, hi/6)
	start, end := box.from, box.to
	if !box.joinedBefore && from == wanted {
		lo = rise(m.power[:3*reach], on, 1)
		start = from + int64(lo)*step
	}
	if !box.joinedAfter {
		hi -= rise(m.power[hi-2*reach:], on, -1)
		end = from + int64(hi)*step
	}
	power := mean(m.power[lo:hi])
	if hi-lo < minMeasured || end <= start || !(power > spectrum.Least) {
		return Burst{}, false
	}
	m.samples, m.rateHz, m.noise = m.extracted.Slice(lo, hi), rateHz/float64(step), min(noise/power, 0.9)
	vec.Scale(m.samples.Re, float32(1/math.Sqrt(power)))
	vec.Scale(m.samples.Im, float32(1/math.Sqrt(power)))

	b := Burst{SampleStart: start, SampleCount: end - start}
	m.describe(&b, power, float64(end-start)/rateHz)
	shape := m.occupancy(&b)
	if !box.tones {
		m.classify(&b, shape, box.carrier)
	} else if !m.frequencyKeyed(&b, shape.middleHz) {
		return Burst{}, false
	}
	if box.onlyIfPacket && (m.extracted.Len()-hi < reach/2 || !m.wholePacket(&b)) {
		return Burst{}, false
	}
	if b.Modulation.Coherent() {
		m.fingerprint(&b)
	}
	b.CarrierHz += m.channel.centre() * rateHz
	b.SINR = spectrum.DB(power * (1 - m.noise) / ((box.noise + box.interference) * b.BandwidthHz / rateHz))
	return b, true
}

// rise counts the values, from the start or for a direction of -1 from the end, before power most likely
// steps up through on.
func rise(power []float32, on float32, direction int) int {
	var sum, least float32
	count := 0
	for i := range power {
		at := i
		if direction < 0 {
			at = len(power) - 1 - i
		}
		sum += power[at] - on
		if sum < least {
			least, count = sum, i+1
		}
	}
	return count
}

func mean(x []float32) float64 { return float64(vec.Sum(x)) / float64(len(x)) }

// moments accumulates the sums of the first four powers of some values.
type moments struct{ n, s1, s2, s3, s4 float64 }

// add takes the values x[i] - share·y[i].
func (s *moments) add(x, y []float32, share float32) {
	sums := dsp.Moments(x, y, share)
	s.n += float64(len(x))
	s.s1 += float64(sums[0])
	s.s2 += float64(sums[1])
	s.s3 += float64(sums[2])
	s.s4 += float64(sums[3])
}

// leastVariance keeps the ratios of a noiseless signal finite. It is about what float32 sums can resolve.
const leastVariance = 1e-6

func (s moments) shape() (mean, variance, skewness, kurtosis float64) {
	mean = s.s1 / s.n
	m2, m3, m4 := s.s2/s.n, s.s3/s.n, s.s4/s.n
	variance = max(m2-mean*mean, leastVariance)
	skewness = (m3 - 3*mean*m2 + 2*mean*mean*mean) / math.Pow(variance, 1.5)
	kurtosis = (m4 - 4*mean*m3 + 6*mean*mean*m2 - 3*mean*mean*mean*mean) / (variance * variance)
	return mean, variance, skewness, max(kurtosis, 1)
}

func deviation(x []float32) float64 {
	centre := mean(x)
	return math.Sqrt(max(float64(vec.Dot(x, x))/float64(len(x))-centre*centre, leastVariance))
}

// describe fills in SNAR and the features but the autocorrelation, given the burst's true mean power.
func (m *meter) describe(b *Burst, power, seconds float64) {
	n, f, scale := m.samples.Len(), &b.Features, math.Sqrt(power)
	var values, steps, squares moments
	for _, part := range [...][]float32{m.samples.Re, m.samples.Im} {
		values.add(part, part, 0)
		steps.add(part[1:], part, 1)
	}
	f[Mean], f[Variance], f[Skewness], f[Kurtosis] = values.shape()
	f[Mean], f[Variance] = f[Mean]*scale, f[Variance]*power
	f[Deviation] = math.Sqrt(f[Variance])
	_, _, _, f[DerivativeKurtosis] = steps.shape()
	m.power = dsp.Resize(m.power, n)
	vec.Fill(m.power, -1) // centred, or the fourth moment of a steady envelope is lost in rounding
	m.samples.AddPower(m.power)
	squares.add(m.power, m.power, 0)
	_, _, _, f[SquareKurtosis] = squares.shape()
	f[Power], f[Energy] = power, power*seconds

	m.magnitude, m.angle, m.work = dsp.Resize(m.magnitude, n), dsp.Resize(m.angle, n), dsp.Resize(m.work, n-1)
	m.samples.Polar(m.magnitude, m.angle)
	dsp.Turns(m.work, m.angle)
	spread := deviation(m.magnitude)
	f[AmplitudeDeviation], f[AngleDeviation], f[PhaseChangeDeviation] = spread*scale, deviation(m.angle), deviation(m.work)
	b.SNAR = mean(m.magnitude) / spread
}

// outline is what a burst's own spectrum shows.
type outline struct {
	centreHz float64 // the centre of its power
	middleHz float64 // halfway between its edges
	flatHz   float64 // the width of a flat spectrum that is as concentrated
	line     line    // the strongest bin
	share    float64 // of the power, in that line
}

// occupancy fills in the bandwidth and the autocorrelation.
func (m *meter) occupancy(b *Burst) outline {
	size := dsp.Size(m.samples.Len())
	m.padded.Resize(size)
	m.padded.Set(m.samples)
	m.fourier.Resize(size)
	m.fft.Forward(&m.fourier, &m.padded)
	m.first = lineSpectrum{m.fourier.Power(m.first.bins), m.rateHz / float64(size)}
	total := float64(vec.Sum(m.first.bins))
	var shape outline
	shape.line = m.first.strongest(-m.rateHz/2, m.rateHz/2)
	shape.share = m.first.around(shape.line.bin, 2) / total / (1 - m.noise)

	// Cells of several bins, less the noise that the filter let in, run from the lowest frequency up.
	const most = 128
	var storage [most]float64
	cells := storage[:min(most, size/4)]
	width, cellHz := size/len(cells), m.rateHz/float64(len(cells))
	masked := len(m.channel.mask) / len(cells)
	noise := m.noise * total / (m.channel.passed * float64(m.channel.decimation*len(cells)))
	var sums [most]float32
	dsp.SumRuns(sums[:len(cells)], m.first.bins, width)
	var sum, squares, moment float64
	for i := range cells {
		at := (i + len(cells)/2) & (len(cells) - 1)
		gain := float64(m.channel.mask[at*masked+masked/2])
		cells[i] = max(float64(sums[at])-noise*gain*gain, total*1e-9)
		sum, squares, moment = sum+cells[i], squares+cells[i]*cells[i], moment+cells[i]*(float64(i)+0.5)
	}
	squares /= 1 + float64(len(cells))/float64(m.samples.Len()) // each cell scatters about its mean
	shape.centreHz, shape.flatHz = moment/sum*cellHz-m.rateHz/2-m.rateHz/float64(2*size), sum*sum/squares*cellHz
	low, high := reachShare(cells, 0.025*sum), reachShare(cells, 0.975*sum)
	b.BandwidthHz, shape.middleHz = (high-low)*cellHz, (low+high)/2*cellHz-m.rateHz/2

	// The autocorrelation is the transform of the power spectrum. Giving that as both parts only doubles the power.
	m.transformed.Resize(size)
	m.fft.Inverse(&m.transformed, &dsp.Signal{Re: m.first.bins, Im: m.first.bins})
	lobe := min(int(2*m.rateHz/shape.flatHz)+1, size/4)
	m.work = m.transformed.Slice(lobe, size/2).Power(m.work)
	b.Features[Autocorrelation] = math.Sqrt(float64(dsp.Max(m.work))/2) / total
	return shape
}

// reachShare is the position among cells at which their running sum reaches target.
func reachShare(cells []float64, target float64) float64 {
	for i, cell := range cells {
		if target <= cell {
			return float64(i) + target/cell
		}
		target -= cell
	}
	return float64(len(cells))
}
