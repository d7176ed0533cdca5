package burst

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/features/dsp"
	"github.com/hark/hark/features/spectrum"
	"github.com/hark/hark/features/vec"
)

// Samples are seen as a spectrogram. Bursts are followed row by row, and new ones are sought in the mean of
// a group of rows.
const (
	framesPerRow = 2
	rowsPerGroup = 4
)

// maxTimeStep is how far a record's time may lie from that due and still continue the stream. It is more
// than the step with which a stalled pipe ends a window.
const maxTimeStep = 150 * time.Millisecond

// Finder turns one input's samples into spectra and bursts. The zero value is ready. Its results do not
// depend on how the samples are split into records.
type Finder struct {
	// Spectra and Bursts grow until Clear. Bursts come in the order in which they end, through Collect and Flush.
	Spectra []spectrum.Spectrum
	Bursts  []Burst
	// Missed counts the signals that were not followed because too many were on the air at once.
	Missed uint64

	stream capture.Samples // First is the recording's number for position 0
	start  capture.Time    // of position 0
	tuning spectrum.Tuning
	record uint64

	history  history
	analysed int64      // the position up to which groups have been taken
	group    dsp.Signal // the last of them
	offset   complex64

	periodogram spectrum.Periodogram
	floor       spectrum.Floor
	rows        [rowsPerGroup][]float32
	powers      []float32 // the storage of Spectra
	tracker     tracker

	queue               queue
	measurements, spare []*measurement
	overdue             int   // how many of them the last Collect left
	needed              int64 // the earliest position that they read
}

// Feed takes a record of kind capture.KindSamples and its number. A retuning or a gap ends what was on the air.
func (f *Finder) Feed(record *capture.Record, number uint64) error {
	samples := *record.Samples()
	samples.First -= f.history.end
	if step := record.Time.Sub(f.timeAt(f.history.end)); samples != f.stream || step.Abs() > maxTimeStep {
		f.Flush()
		if err := f.tune(record); err != nil {
			return err
		}
	} else if step.Abs() > time.Microsecond {
		f.collect(len(f.measurements))
		f.start = f.start.Add(step)
	}
	f.record = number
	group := f.groupSamples()
	for data, size := record.Data, f.history.format.Size(); len(data) >= size; {
		if f.analysed+group-f.history.length > f.needed {
			f.collect(len(f.measurements))
		}
		bytes := size * min(len(data)/size, int(f.analysed+group-f.history.end))
		f.history.add(data[:bytes])
		data = data[bytes:]
		if f.history.end == f.analysed+group {
			f.takeGroup()
		}
	}
	return nil
}

// Flush ends the stream: whatever is still on the air becomes a burst.
func (f *Finder) Flush() {
	if f.analysed > 0 && len(f.floor.Power) == 0 {
		f.floor.Update()
		f.catchUp()
	}
	f.tracker.endAll(f.measure)
	f.collect(len(f.measurements))
	f.stream, f.analysed, f.history.end = capture.Samples{}, 0, 0
}

// Clear empties Spectra and Bursts and reuses their memory.
func (f *Finder) Clear() { f.Spectra, f.Bursts, f.powers = f.Spectra[:0], f.Bursts[:0], f.powers[:0] }

func (f *Finder) tune(record *capture.Record) error {
	format, err := iq.ParseFormat(record.Samples().Format)
	if err != nil {
		return err
	}
	f.stream, f.start, f.offset = *record.Samples(), record.Time, 0
	rateHz := f.stream.RateHz
	bins := spectrum.Bins(rateHz)
	f.tuning = spectrum.Tuning{LowHz: f.stream.CentreHz - rateHz/2, StepHz: rateHz / float64(bins), Bins: bins, Input: record.Input}
	f.history.begin(format, rateHz)
	f.group.Resize(int(f.groupSamples()))
	for i := range f.rows {
		f.rows[i] = dsp.Resize(f.rows[i], bins)
	}
	f.floor.Reset()
	f.tracker.reset(bins, rateHz, format.Clips())
	return nil
}

func (f *Finder) rowSamples() int64   { return int64(framesPerRow * f.tuning.Bins) }
func (f *Finder) groupSamples() int64 { return rowsPerGroup * f.rowSamples() }

func (f *Finder) timeAt(position int64) capture.Time {
	return f.start.Add(iq.Duration(position, f.stream.RateHz))
}

func (f *Finder) takeGroup() {
	f.transform(f.analysed)
	bins := f.tuning.Bins
	if len(f.powers)+bins > cap(f.powers) { // earlier spectra keep the old storage
		f.powers = make([]float32, 0, 2*cap(f.powers)+16*bins)
	}
	f.powers = append(f.powers, f.rows[0]...)
	mean := slices.Clip(f.powers[len(f.powers)-bins:])
	for _, row := range f.rows[1:] {
		vec.Axpy(mean, 1, row)
	}
	vec.Scale(mean, 1.0/rowsPerGroup)
	f.Spectra = append(f.Spectra, spectrum.Spectrum{Tuning: f.tuning, Time: f.timeAt(f.analysed), Record: f.record, Power: mean})

	// The receiver's DC offset is the long-run mean.
	groups := min(f.analysed/f.groupSamples()+1, 256)
	centre := complex(vec.Sum(f.group.Re)/float32(f.group.Len()), vec.Sum(f.group.Im)/float32(f.group.Len()))
	f.offset += (centre - f.offset) * complex(1/float32(groups), 0)

	f.analysed += f.groupSamples()
	hadFloor := len(f.floor.Power) > 0
	if hadFloor {
		f.Missed += f.tracker.take(&f.rows, &f.floor, f.record, f.measure)
	}
	f.floor.Add(mean)
	if !hadFloor && len(f.floor.Power) > 0 {
		f.catchUp()
	}
}

// catchUp looks for bursts in the samples from which the first floor was learnt.
func (f *Finder) catchUp() {
	for position := int64(0); position < f.analysed; position += f.groupSamples() {
		f.transform(position)
		f.Missed += f.tracker.take(&f.rows, &f.floor, f.record, f.measure)
	}
}

// transform reads the group at a position, and fills the rows from it.
func (f *Finder) transform(position int64) {
	f.history.read(&f.group, position)
	size := int(f.rowSamples())
	for i, row := range f.rows {
		f.periodogram.Estimate(row, f.group.Slice(i*size, (i+1)*size))
	}
}
