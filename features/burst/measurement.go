package burst

import (
	"math"
	"slices"
)

const lateSeconds = 0.02

// measurement is a burst being measured beside the search for the next ones. It reads the history in place.
type measurement struct {
	box     box
	history history // as it stood
	offset  complex64
	rateHz  float64
	paused  bool // it holds one silence
	burst   Burst
	found   bool
	done    bool  // guarded by the queue
	needed  int64 // the earliest position that it reads
	// known holds what the track says of the burst.
	known Burst
}

func (m *measurement) run(by *meter) {
	m.burst, m.found = by.measure(&m.history, m.offset, m.rateHz, m.box)
	m.burst.Noise = m.known.Noise
	if m.found && m.paused {
		m.burst.Halves = by.halves(&m.burst)
	}
}

// measure turns a track that has ended into a burst, on another core. It waits only to say whether tones are one burst,
// or whether a packet has ended.
func (f *Finder) measure(t *track) bool {
	row := f.rowSamples()
	box := box{
		from: t.first * row, to: (t.last + 1) * row, margin: row, joinedBefore: t.continues, joinedAfter: t.sliced,
		silentFrom: t.silentFrom * row, onlyIfPacket: t.onlyIfPacket,
		low:  (float64(t.lo)-0.5)/float64(f.tuning.Bins) - 0.5,
		high: (float64(t.hi)-0.5)/float64(f.tuning.Bins) - 0.5,
		// A weak carrier is better served by less noise.
		carrier: t.level > 20 && (t.peaked() || t.pauses > 2), tones: t.tones,
	}
	if t.continues { // the last slice may be too short to measure alone
		box.earlier = max(int64(sliceSeconds*f.stream.RateHz)-(box.to-box.from), 0)
	}
	floor := float64(slices.Min(f.floor.Power[t.lo:t.hi])) * float64(f.tuning.Bins)
	noise := floor * float64(t.gain) / float64(t.hotRows)
	box.noise, box.interference = noise, noise*float64(t.surroundings()-1)
	m := f.nextMeasurement()
	*m = measurement{box: box, history: f.history, offset: f.offset, rateHz: f.stream.RateHz, known: Burst{
		FirstRecord: t.record, LastRecord: f.record, Sliced: t.continues || t.sliced, Cut: t.cut || t.first == 0 && !t.sliced,
		Noise: floor / f.stream.RateHz,
	}}
	m.paused = t.pauses == 1 && !m.known.Sliced
	m.needed = box.from - box.earlier - 2*box.margin - int64(blockSizes[box.passband(m.rateHz).block()])
	f.needed = min(f.needed, m.needed)
	if box.tones || box.onlyIfPacket {
		m.run(&f.queue.own)
		m.done = true
		return m.found
	}
	f.queue.add(m)
	return true
}

// nextMeasurement adds one to the list, reusing those that have been collected.
func (f *Finder) nextMeasurement() *measurement {
	if len(f.spare) == 0 {
		f.spare = append(f.spare, new(measurement))
	}
	m := f.spare[len(f.spare)-1]
	f.spare, f.measurements = f.spare[:len(f.spare)-1], append(f.measurements, m)
	return m
}

// Collect adds to Bursts those that have ended, in order. Any that ended within the last lateSeconds stay for the
// next call, so that the other cores have work while the caller judges these.
func (f *Finder) Collect() {
	due := len(f.measurements)
	for due > f.overdue && float64(f.analysed-f.measurements[due-1].box.to) < lateSeconds*f.stream.RateHz {
		due--
	}
	f.collect(due)
	f.overdue = len(f.measurements)
}

// collect waits for the oldest measurements, and adds their bursts.
func (f *Finder) collect(count int) {
	due := f.measurements[:count]
	f.queue.finish(due)
	for _, m := range due {
		b := m.burst
		// A line at 0 Hz exactly is a step in the receiver's DC offset, or a file padded with one value.
		if !m.found || b.Modulation == Other && b.SNAR > 4 && math.Abs(b.CarrierHz) < min(b.CarrierErrorHz, 10) {
			continue
		}
		b.Start, b.End = f.timeAt(b.SampleStart), f.timeAt(b.SampleStart+b.SampleCount)
		b.SampleStart += f.stream.First
		b.FirstRecord, b.LastRecord, b.Sliced, b.Cut = m.known.FirstRecord, m.known.LastRecord, m.known.Sliced, m.known.Cut
		b.Clipped = f.history.format.Clips() && b.Features[Power] > clippingPower
		b.Input, b.TunedHz = f.tuning.Input, f.stream.CentreHz
		b.CarrierHz = f.stream.CentreHz + math.Remainder(b.CarrierHz, f.stream.RateHz)
		f.Bursts = append(f.Bursts, b)
	}
	f.spare = append(f.spare, due...)
	f.measurements, f.needed, f.overdue = slices.Delete(f.measurements, 0, count), math.MaxInt64, 0
	for _, m := range f.measurements {
		f.needed = min(f.needed, m.needed)
	}
}
