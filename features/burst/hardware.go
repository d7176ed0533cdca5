package burst

import (
	"math"
	"slices"

	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/spectrum"
	"github.com/hark/hark/features/vec"
)

const (
	// onsetSamples is about 16 symbols: long enough to average over the data, and no longer than a slow turn-on.
	onsetSamples = 32
	// fadeSamples is a stretch over which fading is as good as constant.
	fadeSamples = 64
	// leastTimed is the fewest symbols from which a Signature is taken.
	leastTimed = 128
	// leastLevel is the share of its mean power that such a burst must keep in every stretch.
	leastLevel = 0.15
	// dBPerNeper turns a small share of power into dB.
	dBPerNeper = 10 / math.Ln10
)

// Signature is what a transmitter's hardware and place leave in a coherent burst. It needs the symbol clock.
type Signature struct {
	// Known is false where the burst is too short, weak or broken to show its clock.
	Known bool
	// ClockErrorHz is above 0 where the symbol rate could be measured only roughly.
	ClockErrorHz float64
	// Echo is the tilt and the bow that echoes give the band, in dB. Unlike Ripple, it does not scatter with the data.
	// Dispersion is how their delay varies across the band of GMSK, as the dB by which that moves the envelope.
	Echo       [2]float64
	Dispersion float64
	// Envelope is the variance of the power over its squared mean, without noise and fading. Compression lowers it.
	Envelope float64
	// Image is the amplitude of the mirror image that a modulator's IQ imbalance adds, against the signal's.
	// BPSK is its own mirror image, and shows none.
	Image float64
}

type hardwareScratch struct {
	upper, lower dsp.Signal
	// swing is the power against its mean over fadeSamples, less 1. It leaves out the first and the last stretch.
	swing, means []float32
}

// fingerprint fills in the ripple, the onset and the signature of a burst whose carrier is known.
func (m *meter) fingerprint(b *Burst) {
	m.ripple(b)
	// The samples just after the onset have faded as it has. m.power is centred on 1.
	onset := min(onsetSamples, len(m.power)/2)
	b.Onset = spectrum.DB(1+mean(m.power[:onset])) - spectrum.DB(1+mean(m.power[onset:min(5*onset, len(m.power))]))

	symbols := b.SymbolRate * float64(len(m.power)) / m.rateHz
	if symbols < leastTimed || len(m.power) < 4*fadeSamples || b.SymbolRate > m.rateHz || !m.findClock(b) {
		return
	}
	s := &b.Signature
	swing, signal := m.unfade(), 1-m.noise
	// Across a silence or a deep fade it may be two packets, each with its own timing.
	if float64(1+slices.Min(m.hardware.means)/fadeSamples) < m.noise+leastLevel*signal {
		return
	}
	s.Known = true
	s.Envelope = (float64(vec.Dot(swing, swing))/float64(len(swing)) - m.noise*(2-m.noise)) / (signal * signal)
	mirror := m.second.bin(2 * b.CarrierHz)
	if b.Modulation == GMSK {
		m.echoByEnvelope(b)
		// An image beats with the signal, and so moves the envelope in step with the signal's square.
		m.padded.Weigh(fadeSamples, &m.padded, fadeSamples, swing, 1)
		m.padded.Slice(0, fadeSamples).Set(dsp.Signal{})
		m.padded.Slice(fadeSamples+len(swing), m.samples.Len()).Set(dsp.Signal{})
		m.transform(&m.other, m.padded, m.padded)
		s.Image = math.Sqrt(m.other.at(mirror)) / float64(len(swing)) / (signal * signal)
		return
	}
	m.echoByEdges(b)
	if b.Modulation != BPSK { // only an image gives the square of QAM a mean
		s.Image = math.Sqrt(m.second.at(mirror)) / float64(2*m.samples.Len()) / signal
	}
}

func (m *meter) ripple(b *Burst) {
	// The first three discrete Legendre polynomials over six bands, scaled to a root mean square of 1.
	var legendre = [len(b.Ripple)][6]float64{
		{-1.464, -0.878, -0.293, 0.293, 0.878, 1.464},
		{1.336, -0.267, -1.069, -1.069, -0.267, 1.336},
		{-0.913, 1.278, 0.730, -0.730, -1.278, 0.913},
	}
	const bands, covered = 6, 0.9 // of the bandwidth; beyond it the channel's own filter has a say
	edgeHz := func(band int) float64 { return b.CarrierHz + (float64(band)/bands-0.5)*covered*b.BandwidthHz }
	for band := range bands {
		level := spectrum.DB(m.first.level(edgeHz(band), edgeHz(band+1)))
		for k := range b.Ripple {
			b.Ripple[k] += legendre[k][band] * level / bands
		}
	}
}

// findClock measures the symbol rate. In BPSK and QAM, frequencies one symbol rate apart carry the same data, so the
// band's two edges beat at that rate (Godard, 1978). In the square of GMSK two lines do, and they fade alike.
func (m *meter) findClock(b *Burst) bool {
	const edgeWidth = 0.4 // of the bandwidth, which is near the symbol rate at any roll-off
	const lineWidth = 32  // bins
	if b.Signature.ClockErrorHz > 0 {
		return true
	}
	if b.Modulation == GMSK { // m.transformed still holds the transform of the squares
		b.SymbolRate, _ = m.beat(m.transformed, 2*b.CarrierHz, b.SymbolRate, lineWidth)
		return b.SymbolRate > 0
	}
	hz, prominence := m.beat(m.fourier, b.CarrierHz, b.BandwidthHz, min(dsp.Size(m.first.bin(edgeWidth*b.BandwidthHz)), m.fourier.Len()))
	if prominence < lineProminence || hz <= 0 {
		return false
	}
	b.SymbolRate = hz
	return true
}

// beat finds the strongest line in the product of two bands of a transform, each width bins wide, on either side of a centre.
func (m *meter) beat(transform dsp.Signal, centreHz, apartHz float64, width int) (hz, prominence float64) {
	h, size := &m.hardware, transform.Len()
	cut := func(to *dsp.Signal, hz float64) (lo int) {
		lo = m.first.bin(hz) - width/2
		from := lo & (size - 1)
		unwrapped := min(width, size-from)
		to.Resize(width)
		to.Slice(0, unwrapped).Set(transform.Slice(from, size))
		to.Slice(unwrapped, width).Set(transform)
		m.fft.Inverse(to, to)
		return lo
	}
	apart := cut(&h.upper, centreHz+apartHz/2) - cut(&h.lower, centreHz-apartHz/2)
	h.upper.Product(h.upper, h.lower)
	m.transform(&m.other, h.upper, h.upper)
	reachHz := 0.45 * float64(width) * m.first.binHz
	line := m.other.strongest(-reachHz, reachHz)
	between := betweenBins(h.upper, line.bin, float64(m.samples.Len())/float64(size))
	return (float64(apart+line.bin) + between) * m.first.binHz, line.prominence
}

// echoByEdges compares frequencies one symbol rate apart. Their data cancels, and leaves the path's gain at each.
func (m *meter) echoByEdges(b *Burst) {
	const cells, covered = 10, 0.25 // of the symbol rate, around each edge
	noise := m.noise * float64(m.samples.Len()) / (m.channel.passed * float64(m.channel.decimation))
	level := func(lowHz float64) float64 {
		return max(m.first.level(lowHz, lowHz+covered/cells*b.SymbolRate)-noise, noise/10, spectrum.Least)
	}
	for cell := range cells {
		lowHz := b.CarrierHz + (0.5+covered*(float64(cell)/cells-0.5))*b.SymbolRate
		ratio := spectrum.DB(level(lowHz) / level(lowHz-b.SymbolRate))
		b.Signature.Echo[0] += ratio / cells
		b.Signature.Echo[1] += ratio / cells * (float64(cell) - (cells-1)/2.0) / math.Sqrt((cells*cells-1)/12.0)
	}
}

// unfade returns the swing.
func (m *meter) unfade() []float32 {
	h, power := &m.hardware, m.power[fadeSamples:]
	h.means = dsp.Resize(h.means, len(power)/fadeSamples-1)
	h.swing = dsp.Resize(h.swing, len(h.means)*fadeSamples)
	dsp.SumRuns(h.means, power, fadeSamples)
	for i, sum := range h.means {
		stretch, level := h.swing[i*fadeSamples:][:fadeSamples], max(1+sum/fadeSamples, 1e-3)
		vec.Fill(stretch, 1/level-1)
		vec.Axpy(stretch, 1/level, power[i*fadeSamples:])
	}
	return h.swing
}

// echoByEnvelope uses that GMSK leaves its transmitter with a steady envelope. What swings with its frequency, with
// the square of that, or with its change, is the path's doing.
func (m *meter) echoByEnvelope(b *Burst) {
	h := &m.hardware
	n, lag := len(h.swing), min(max(int(math.Round(m.rateHz/b.SymbolRate/2)), 1), fadeSamples)
	h.upper.Resize(n + lag)
	h.lower.Resize(n + lag)
	h.upper.Product(m.samples.Slice(fadeSamples, fadeSamples+n+lag), m.samples.Slice(fadeSamples-lag, fadeSamples+n))
	turns := h.lower.Im
	h.upper.Polar(h.lower.Re, turns)
	frequency, change := h.upper.Re[:n], h.upper.Im[:n]
	vec.Fill(frequency, float32(-4*math.Pi*float64(lag)*b.CarrierHz/m.rateHz))
	vec.Axpy(frequency, 1, turns)
	vec.Axpy(frequency, 1, turns[lag:])
	copy(change, turns[lag:])
	vec.Axpy(change, -1, turns)
	follows := func(x []float32) float64 { // the swing's mean is 0
		return dBPerNeper * float64(vec.Dot(x, h.swing)) / float64(n) / deviation(x) / (1 - m.noise)
	}
	b.Signature.Echo[0], b.Signature.Dispersion = follows(frequency), follows(change)
	vec.MulElems(frequency, frequency, frequency)
	b.Signature.Echo[1] = follows(frequency)
}
