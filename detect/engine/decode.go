package engine

import (
	"slices"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/packet"
)

// reader is the first stage. It steadies the time and decodes, while the bytes are still in its cache.
type reader struct {
	source capture.Source
	// handPackets says that the analysis wants the records of packets, and not only their rows.
	handPackets bool
	// batch is read into again, while it is still in the cache, unless it is handed over.
	batch     capture.Batch
	decoder   packet.Decoder
	clock     clock
	number    uint64
	windowEnd capture.Time // 0 before the first record
}

// run hands on batches until the source fails or ends, or stop is closed.
func (r *reader) run(free <-chan *batch, decoded chan<- *batch, stop <-chan struct{}) {
	for last := false; !last; {
		select {
		case <-stop:
			return
		case b := <-free:
			b.err = r.source.Read(&r.batch)
			b.warnings = append(b.warnings[:0], r.batch.Warnings...)
			b.Batch.Reset()
			if onlyPackets := r.decode(b); r.handPackets || !onlyPackets {
				b.Batch, r.batch = r.batch, b.Batch
			}
			last = b.err != nil
			decoded <- b
		}
	}
}

func (r *reader) decode(b *batch) (onlyPackets bool) {
	b.Rows.Reset()
	b.marks, b.shifts = append(cache.Reclaim(b.marks), mark{}), b.shifts[:0]
	records := r.batch.Records
	b.entries, onlyPackets = resize(b.entries, len(records)), true
	for from := 0; from < len(records); {
		first := &records[from]
		r.retime(b, first)
		if first.Time >= r.windowEnd {
			r.windowEnd = windowStart(r.windowEnd, first.Time) + step
		}
		end, bytes := from+1, uint64(0)
		// A tick or a loss is a run of its own.
		if first.Heard() {
			end = from + r.runLength(records[from:])
			bytes = r.decoder.Take(&b.Rows, b.entries[from:end], records[from:end], r.number+1)
			r.number += uint64(end - from)
		}
		b.marks = append(b.marks, mark{})
		m := &b.marks[len(b.marks)-1]
		m.first, m.last, m.number, m.bytes, m.sensor = first.Time, records[end-1].Time, r.number, bytes, first.Sensor
		m.records, m.frames, m.packets, m.details = end, len(b.Frames), len(b.Packets), b.Count()
		onlyPackets, from = onlyPackets && first.Kind == capture.KindPacket, end
	}
	b.gaps, b.steps = resize(b.gaps, len(b.Frames)), resize(b.steps, len(b.Packets))
	return onlyPackets
}

// retime gives a record the time of the analysis.
func (r *reader) retime(b *batch, record *capture.Record) {
	before := r.clock.now
	now, shifted := r.clock.advance(record.Time)
	record.Time = now
	if shifted {
		b.shifts = append(b.shifts, shift{before, r.clock.ahead})
	}
}

// runLength retimes and counts the records that make a run with the first: those of its kind and its sensor, up to the
// window's end or a step of the clock.
func (r *reader) runLength(records []capture.Record) (n int) {
	first, now, ahead, end := &records[0], r.clock.now, r.clock.ahead, min(r.windowEnd, endOfTime)
	for n = 1; n < len(records); n++ {
		record := &records[n]
		at := record.Time.Add(ahead)
		if record.Time < 0 || at >= end || at < now.Add(-disorder) || record.Kind != first.Kind || record.Sensor != first.Sensor {
			break
		}
		now = max(now, at)
		record.Time = now
	}
	r.clock.now = now
	return n
}

func resize[Row any](rows []Row, n int) []Row { return slices.Grow(cache.Reclaim(rows), n)[:n] }

// windowStart returns the start of the window that holds t, given an earlier boundary. The grid begins at
// the first record, where there is none yet, so that shifting a capture in time changes nothing.
func windowStart(boundary, t capture.Time) capture.Time {
	if boundary == 0 {
		return t
	}
	return t - (t-boundary)%step
}
