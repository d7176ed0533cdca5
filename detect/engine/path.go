package engine

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/packet"
)

// Run is a run of records within one window, with their decoded rows. It is valid only during a call.
// How a window is split into runs varies, and must not change a result.
type Run struct {
	// Records holds no ticks or losses. A path may be given none where all are packets; Config.OnRun always has them.
	Records []capture.Record
	First   uint64 // the number of Records[0]; the others follow in order
	Frames  []packet.Frame
	Packets []packet.Packet
}

// path leads one kind of input through its features to its detectors. One goroutine calls all its methods.
type path interface {
	observe(run *Run)
	// judge ends a window and reports its verdicts, its detectors' states and any warnings.
	// It costs next to nothing where the path has had no input.
	judge(window detect.Window, report *report)
	// fill adds the path's part to a frame that ends with the window just judged. It is called only where a
	// timeline is kept, in the order of Engine.paths, and must not change a verdict.
	fill(frame *timeline.Frame)
}

// report collects what the paths find in one window.
type report struct {
	verdicts []detect.Verdict
	statuses []detect.Status
	warnings []string
	// tracker tells which incidents are open. A path may keep it, and only reads it.
	tracker *detect.Tracker
}

func (r *report) reset() {
	r.verdicts, r.statuses, r.warnings = r.verdicts[:0], r.statuses[:0], r.warnings[:0]
}

// judge runs a detector on a window's rows.
func judge[Row any](detector detect.Detector[Row], window detect.Window, rows []Row, report *report) {
	report.verdicts = append(report.verdicts, detector.Judge(window, rows)...)
	report.statuses = append(report.statuses, detector.Status())
}
