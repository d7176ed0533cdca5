package engine

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// decoded is a batch on its way from the reading goroutine to the analysis, and back for reuse.
type decoded struct {
	capture.Batch
	packet.Rows
	marks                  []mark
	shifts                 []shift
	malformed, unsupported uint64
	err                    error
}

// mark ends a run: the analysis then need not touch each record again.
type mark struct {
	time                     capture.Time // of the run's last record
	records, frames, packets int          // where the run ends
	bytes                    uint64
}

// reader is the first stage. It steadies the time and decodes, while the bytes are still in its cache.
type reader struct {
	source    capture.Source
	decoder   packet.Decoder
	clock     clock
	number    uint64
	windowEnd capture.Time // 0 before the first record
}

func (r *reader) run(free <-chan *decoded, full chan<- *decoded, stop <-chan struct{}) {
	for {
		select {
		case <-stop:
			return
		case batch := <-free:
			batch.err = r.source.Read(&batch.Batch)
			r.decode(batch)
			last := batch.err != nil
			if full <- batch; last {
				return
			}
		}
	}
}

func (r *reader) decode(batch *decoded) {
	batch.Rows.Reset()
	batch.marks, batch.shifts, batch.malformed, batch.unsupported = batch.marks[:0], batch.shifts[:0], 0, 0
	var bytes uint64
	cut := func(end int) {
		batch.marks = append(batch.marks, mark{batch.Records[end-1].Time, end, len(batch.Frames), len(batch.Packets), bytes})
		bytes = 0
	}
	for i := range batch.Records {
		record := &batch.Records[i]
		before := r.clock.now
		var shifted bool
		if record.Time, shifted = r.clock.advance(record.Time); shifted {
			batch.shifts = append(batch.shifts, shift{before, r.clock.ahead})
		}
		// A tick or a loss is a run of its own.
		if i > 0 && (record.Time >= r.windowEnd || !record.Heard() || !batch.Records[i-1].Heard()) {
			cut(i)
		}
		if record.Time >= r.windowEnd {
			r.windowEnd = windowStart(r.windowEnd, record.Time) + step
		}
		if !record.Heard() {
			continue
		}
		r.number++
		bytes += uint64(record.Length)
		switch {
		case record.Kind != capture.KindPacket:
		case !record.Link.Supported():
			batch.unsupported++
		case !r.decoder.Decode(&batch.Rows, record, r.number):
			batch.malformed++
		}
	}
	if len(batch.Records) > 0 {
		cut(len(batch.Records))
	}
}

// windowStart returns the start of the window that holds t, given an earlier boundary. The grid begins at
// the first record, where there is none yet, so that shifting a capture in time changes nothing.
func windowStart(boundary, t capture.Time) capture.Time {
	if boundary == 0 {
		return t
	}
	return t - (t-boundary)%step
}
