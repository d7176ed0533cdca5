package registry

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/pue"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/flow"
)

// Report collects what one sensor's paths find in a window.
type Report struct {
	Verdicts []detect.Verdict
	Statuses []detect.Status
	Warnings []string
	// Notices tell of a device that is worth a look, and raise no alarm.
	Notices []string
	// Tracker tells which incidents are open. A path that is not early may keep it, and only reads it.
	Tracker *detect.Tracker

	calls   []func()      // the early paths' callbacks
	endings []flow.Ending // for the netPath
	bursts  []pue.Judged  // for the SitePath
}

// Mark is a place in a report that the early paths have filled over several windows.
type Mark struct{ verdicts, statuses, warnings, calls, endings int32 }

// Mark returns the place after all that the report holds.
func (r *Report) Mark() Mark {
	return Mark{int32(len(r.Verdicts)), int32(len(r.Statuses)), int32(len(r.Warnings)), int32(len(r.calls)), int32(len(r.endings))}
}

// Resume begins a sensor's window with what its early paths reported between two marks, and makes their callbacks.
func (r *Report) Resume(early *Report, from, to Mark) {
	r.Verdicts, r.endings = r.Verdicts[:0], early.endings[from.endings:to.endings]
	// Most windows have none or a few of each, for which a loop is faster than a copy.
	for i := from.verdicts; i < to.verdicts; i++ {
		r.Verdicts = append(r.Verdicts, early.Verdicts[i])
	}
	for i := from.statuses; i < to.statuses; i++ {
		r.Statuses = append(r.Statuses, early.Statuses[i])
	}
	for i := from.warnings; i < to.warnings; i++ {
		r.Warnings = append(r.Warnings, early.Warnings[i])
	}
	for i := from.calls; i < to.calls; i++ {
		early.calls[i]()
	}
}

// Size is how many verdicts and callbacks an early report holds.
func (r *Report) Size() int { return len(r.Verdicts) + len(r.calls) }

// Reset empties an early report and keeps its memory.
func (r *Report) Reset() {
	*r = Report{Verdicts: r.Verdicts[:0], Statuses: cache.Reclaim(r.Statuses), Warnings: r.Warnings[:0], calls: r.calls[:0], endings: r.endings[:0]}
}

func judge[Input any](detector detect.Detector[Input], window detect.Window, input Input, report *Report) {
	if found := detector.Judge(window, input); len(found) > 0 {
		report.Verdicts = append(report.Verdicts, found...)
	}
	// Field by field: the processor stalls on copying a struct that it has just written in pieces.
	status := detector.Status()
	report.Statuses = append(report.Statuses, detect.Status{})
	s := &report.Statuses[len(report.Statuses)-1]
	s.Detector, s.Why, s.State, s.Retracts = status.Detector, status.Why, status.State, status.Retracts
}
