// Package spectrum turns IQ samples and sweeps into power spectra, and estimates their noise floor.
package spectrum

import (
	"math"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/dsp"
)

// Tuning is the row of frequency bins that one input covers.
type Tuning struct {
	LowHz  float64 // the centre of bin 0
	StepHz float64
	Bins   int
	Input  uint8
	// Swept says that the bins were measured one hop after another, by rtl_power or hackrf_sweep.
	Swept bool
}

// Hz is the frequency at the centre of a bin.
func (t Tuning) Hz(bin float64) float64 { return t.LowHz + bin*t.StepHz }

// Edges are the frequencies at which the band starts and ends.
func (t Tuning) Edges() (lowHz, highHz float64) {
	if t.Swept {
		return t.Hz(-0.5), t.Hz(float64(t.Bins) - 0.5)
	}
	return t.LowHz, t.Hz(float64(t.Bins))
}

// Spectrum is one look at a band: a few milliseconds of samples, or one sweep.
type Spectrum struct {
	Tuning
	Time   capture.Time
	Record uint64
	// Power is linear, with 1 for full scale or for a sweep's 0 dB. It is 0 where nothing was measured.
	Power []float32
}

// FromSweep converts a record of kind capture.KindSweep.
func FromSweep(record *capture.Record, number uint64) Spectrum {
	sweep := record.Sweep()
	power := make([]float32, len(sweep.PowerDB))
	for i, level := range sweep.PowerDB {
		if !math.IsNaN(float64(level)) {
			power[i] = float32(math.Exp(float64(level) * math.Ln10 / 10))
		}
	}
	return Spectrum{
		Tuning: Tuning{LowHz: sweep.LowHz + sweep.StepHz/2, StepHz: sweep.StepHz, Bins: len(power), Input: record.Input, Swept: true},
		Time:   record.Time, Record: number, Power: power,
	}
}

// Least is the smallest power told from none, -250 dB.
const Least = 1e-25

// DB converts a power or a ratio of powers to decibels.
func DB[T float32 | float64](power T) float64 { return 10 * math.Log10(max(float64(power), Least)) }

// Bins is how many bins suit a sample rate: enough to part narrow channels, and few enough to time short bursts.
func Bins(rateHz float64) int {
	switch {
	case rateHz < 150e3:
		return 64
	case rateHz < 1e6:
		return 128
	case rateHz < 8e6:
		return 256
	default:
		return 1024
	}
}

// Periodogram estimates power spectra under a Hann window. The zero value is ready.
type Periodogram struct {
	window []float32
	frame  dsp.Signal
	fft    dsp.FFT
}

// Estimate fills dst, from the lowest frequency to the highest, with the mean spectrum of the frames of
// len(dst) samples in x. The bins add up to the mean power.
func (p *Periodogram) Estimate(dst []float32, x dsp.Signal) {
	bins := len(dst)
	if len(p.window) != bins {
		p.window = make([]float32, bins)
		p.frame.Resize(bins)
		for i := range p.window {
			hann := 0.5 - 0.5*math.Cos(2*math.Pi*float64(i)/float64(bins))
			// Alternating signs move 0 Hz to the middle; 3/8 is the window's mean square.
			p.window[i] = float32(hann * float64(1-i%2*2) / math.Sqrt(3.0/8) / float64(bins))
		}
	}
	clear(dst)
	frames := x.Len() / bins
	share := complex(float32(1/math.Sqrt(float64(frames))), 0)
	for i := range frames {
		p.frame.Weigh(0, &x, i*bins, p.window, share)
		p.fft.Forward(&p.frame, &p.frame)
		p.frame.AddPower(dst)
	}
}

// Disturbance is a stretch of a band that is jammed, or with no Kind looks as if it may turn out to be.
type Disturbance struct {
	Kind          string
	LowHz, HighHz float64
}
