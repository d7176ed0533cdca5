package engine

import (
	"context"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/detect/timeline"
)

const (
	// judgedSilence is how much of a silence is judged window by window; the rest is one window.
	judgedSilence = 5 * time.Second
	// shownSilence is the most room that the rest takes on the timeline.
	shownSilence = 25 * time.Second
)

// early is the second stage. It cuts the time into windows and frames, and runs the early paths.
type early struct {
	options  registry.Options
	timeline *timeline.Timeline // or nil
	out      chan<- *batch
	// resume tells that the third stage is done with a partial agenda.
	resume <-chan struct{}

	paths      []*registry.Paths // by sensor
	batch      *batch
	run        detect.Run
	window     endedWindow // the one being filled; End is 0 before the first record
	origin     capture.Time
	losing     bool
	radioHeard bool
	frame      timeline.Frame // with the times of the analysis
}

// work passes batches on until one has an error, and ends the last window in that one. The reader may be waiting
// for input when ctx is done, so an empty batch then bears the cause.
func (s *early) work(ctx context.Context, decoded <-chan *batch) {
	s.pathsOf(0)
	for last := false; !last; {
		select {
		case <-ctx.Done():
			s.batch = &batch{err: context.Cause(ctx)}
		case s.batch = <-decoded:
		}
		s.batch.agenda.reset()
		s.consume(s.batch)
		last = s.batch.err != nil
		if last && s.window.End != 0 {
			s.window.Last = true
			s.endWindow()
		}
		s.handOn()
	}
}

func (s *early) handOn() {
	s.batch.agenda.origin = s.origin
	s.out <- s.batch
}

func (s *early) pathsOf(sensor uint8) *registry.Paths {
	for len(s.paths) <= int(sensor) {
		s.paths = append(s.paths, s.options.EarlyPaths())
	}
	return s.paths[sensor]
}

func (s *early) consume(b *batch) {
	shifted := 0
	for at := 1; at < len(b.marks); at++ {
		run := &b.marks[at]
		for ; shifted < len(b.shifts) && b.shifts[shifted].after < run.last; shifted++ {
			b.agenda.add(shiftClock, shifted)
		}
		b.setRun(&s.run, at)
		if s.run.Records != nil && !s.run.Records[0].Heard() {
			s.note(&s.run.Records[0])
			continue
		}
		s.advance(run.first)
		s.losing, s.window.listened, s.radioHeard = false, run.last, s.radioHeard || len(s.run.Frames) > 0
		s.frame.Records += uint64(run.records - b.marks[at-1].records)
		s.frame.Bytes += run.bytes
		s.pathsOf(run.sensor).Observe(&s.run)
		b.agenda.add(observeRun, at)
	}
}

// note takes a tick or a loss. A loss marks every window from the record before it to the record after it.
func (s *early) note(record *capture.Record) {
	w, lost := &s.window, record.Kind == capture.KindLoss && !record.Outage()
	if record.Outage() { // it began some time since the last record, and ends with a tick
		w.outages = w.outages.after(record)
	}
	w.Incomplete, s.losing = w.Incomplete || lost, s.losing || lost
	w.Attended = w.Attended || record.Kind == capture.KindTick
	s.advance(record.Time)
	if record.Kind == capture.KindTick {
		w.listened, w.outages = record.Time, w.outages.after(record)
	}
	// A stalled pipe may never complete the frame that holds its last records.
	if record.Kind == capture.KindNudge && s.frame.Span > 0 && s.timeline.Live {
		s.endFrame(w.Start)
	}
	s.losing = lost
	if lost {
		w.dropped += uint64(record.Length)
		s.frame.Dropped += uint64(record.Length)
	}
}

// advance ends every window that is over by the given time.
func (s *early) advance(to capture.Time) {
	w, a := &s.window, &s.batch.agenda
	if w.End == 0 {
		s.origin, s.frame.Start, w.Start, w.End = to, to, to, to+step
	}
	for quiet := w.End.Add(judgedSilence); to >= w.End; {
		if w.Start >= quiet {
			w.End = windowStart(w.End, to)
			w.skipped += max(w.End.Sub(w.Start)-shownSilence, 0)
		}
		s.endWindow()
		w.Start, w.End, w.Incomplete = w.End, w.End+step, s.losing
		if a.full() {
			a.partial = true
			s.handOn()
			<-s.resume
			a.reset()
		}
	}
}

func (s *early) endWindow() {
	w, a := &s.window, &s.batch.agenda
	w.Incomplete = w.Incomplete || w.outages.incomplete(s.radioHeard)
	for _, paths := range s.paths {
		paths.Judge(w.Window, &a.report)
		a.ends = append(a.ends, a.report.Mark())
	}
	a.add(judgeWindow, len(a.windows))
	a.windows = append(a.windows, *w)
	if s.timeline == nil {
		return
	}
	s.frame.Incomplete = s.frame.Incomplete || w.Incomplete
	s.frame.Span = w.End.Sub(s.origin) - w.skipped - s.frame.At
	if s.frame.Span >= timeline.Step || w.Last {
		s.endFrame(w.End)
	}
}

func (s *early) endFrame(end capture.Time) {
	frame, a := s.frame, &s.batch.agenda
	frame.End = end
	s.paths[0].Fill(&frame)
	a.add(appendFrame, len(a.frames))
	a.frames = append(a.frames, &frame)
	s.frame = timeline.Frame{At: frame.At + frame.Span, Start: end}
}
