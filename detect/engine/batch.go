package engine

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// batch is some records on their way through the three stages, and back for reuse. One stage has it at a time.
type batch struct {
	// Batch is empty where the rows say all that the analysis needs.
	capture.Batch
	packet.Rows
	warnings []string
	entries  []packet.Entry // by record
	gaps     []int16        // by frame
	steps    []flow.Step    // by packet
	marks    []mark         // the first is zero
	shifts   []shift
	err      error

	agenda agenda
}

// mark ends a run: later stages then need not touch each record again.
type mark struct {
	first, last              capture.Time
	number                   uint64 // of the last record
	bytes                    uint64
	records, frames, packets int // where the run ends
	details                  packet.DetailCount
	sensor                   uint8
}

// setRun points a run at the rows that end at a mark.
func (b *batch) setRun(run *detect.Run, at int) {
	from, to := &b.marks[at-1], &b.marks[at]
	run.Records = nil
	if len(b.Records) > 0 {
		run.Records = b.Records[from.records:to.records]
	}
	run.First = to.number + 1 - uint64(to.records-from.records)
	run.Frames, run.Gaps = b.Frames[from.frames:to.frames], b.gaps[from.frames:to.frames]
	// A run without packets after another such has nothing to set.
	if from.packets < to.packets || len(run.Packets) > 0 {
		run.Packets, run.Steps = b.Packets[from.packets:to.packets], b.steps[from.packets:to.packets]
		run.SetBetween(&b.Details, from.details, to.details)
	}
}

// prefetch loads a run's rows from the core that wrote them.
func (b *batch) prefetch(at int) {
	const lookahead = 32 // frames; a run has only a few, which would come too late
	from, to := &b.marks[at-1], &b.marks[at]
	cache.PrefetchRows(b.Frames[min(from.frames+lookahead, len(b.Frames)):min(to.frames+lookahead, len(b.Frames))])
	cache.PrefetchRows(b.steps[from.packets:to.packets])
	cache.PrefetchRows(b.Packets[from.packets:to.packets])
}

// agenda is what the second stage leaves for the third to do with a batch.
type agenda struct {
	tasks   []task
	origin  capture.Time // of the first window
	windows []endedWindow
	frames  []*timeline.Frame
	// report holds what the early paths found, and ends where each sensor's part of each window ends.
	report registry.Report
	ends   []registry.Mark
	// partial says that the second stage waits to go on with the batch.
	partial bool
}

// task is an action, and the place of its subject in the batch's marks or shifts, or the agenda's windows or frames.
type task struct {
	action action
	at     int32
}

type action uint8

const (
	observeRun action = iota
	shiftClock
	judgeWindow
	appendFrame
)

// endedWindow is a window, and how the sensor stood at its end.
type endedWindow struct {
	detect.Window
	listened capture.Time  // the last record or tick
	dropped  uint64        // records, since the start
	skipped  time.Duration // silence that the timeline has left out since the start
	outages  outages
}

func (a *agenda) add(action action, at int) { a.tasks = append(a.tasks, task{action, int32(at)}) }

// full bounds the memory of a sparse input, whose batch can span any number of windows.
func (a *agenda) full() bool {
	const mostRows, mostFrames = 4096, 16
	return len(a.tasks)+a.report.Size() >= mostRows || len(a.frames) >= mostFrames
}

func (a *agenda) reset() {
	a.tasks, a.windows, a.frames, a.partial = cache.Reclaim(a.tasks), cache.Reclaim(a.windows), a.frames[:0], false
	a.ends = append(cache.Reclaim(a.ends), registry.Mark{})
	a.report.Reset()
}
