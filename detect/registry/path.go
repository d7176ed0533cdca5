package registry

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/jamming/clusters"
	"github.com/hark/hark/detect/pue"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/cache"
	"github.com/hark/hark/features/devices"
	"github.com/hark/hark/features/flow"
)

// Options sets up the detectors. The zero value runs each on its shipped model.
type Options struct {
	Models   Models
	Air      AirConfig
	Net      NetConfig
	Band     BandConfig
	Clusters clusters.Options
	// Devices, if set, is told of every sensor's devices.
	Devices *devices.Inventory

	display bool // frames of a timeline will be asked for
}

// Path leads one kind of input through its features to its detectors. One goroutine calls all its methods.
type Path interface {
	Observe(run *detect.Run)
	// Judge ends a window. It costs next to nothing where the path has had no input.
	Judge(window detect.Window, report *Report)
	// Fill adds the path's part to a frame that ends with the window just judged. It must not change a verdict.
	Fill(frame *timeline.Frame)
}

// EarlyPaths returns those of one sensor's paths that read nothing of the others, and so may run ahead of them on
// another goroutine. They fill in a run's Gaps and Steps, and leave callbacks to Report.Calls.
func (o Options) EarlyPaths() []Path {
	return []Path{&airPath{options: &o}, &flowsPath{off: o.Net.Off}}
}

// Paths returns a sensor's other paths, each after those whose verdicts it reads. Display says whether Fill will be called.
func (o Options) Paths(display bool) []Path {
	o.display = display
	net, names := &netPath{options: &o}, &namesPath{options: &o}
	paths := []Path{&wifiPath{own: o.Air.Own}, net, new(exportsPath), names, newBandPath(&o), new(tuningPath), &clustersPath{detector: clusters.New(o.Clusters)}}
	return withDevices(&o, net, names, paths)
}

// Report collects what one sensor's paths find in a window.
type Report struct {
	Verdicts []detect.Verdict
	Statuses []detect.Status
	Warnings []string
	// Notices tell of a device that is worth a look, and raise no alarm.
	Notices []string
	// Calls are the early paths' callbacks, to be made in order.
	Calls []func()
	// Tracker tells which incidents are open. A path that is not early may keep it, and only reads it.
	Tracker *detect.Tracker

	endings []flow.Ending // for the netPath
	bursts  []pue.Judged  // for the SitePath
}

// Mark is a place in a report that the early paths have filled over several windows.
type Mark struct{ verdicts, statuses, warnings, calls, endings int32 }

// Mark returns the place after all that the report holds.
func (r *Report) Mark() Mark {
	return Mark{int32(len(r.Verdicts)), int32(len(r.Statuses)), int32(len(r.Warnings)), int32(len(r.Calls)), int32(len(r.endings))}
}

// Resume begins a sensor's window with what its early paths reported between two marks.
func (r *Report) Resume(early *Report, from, to Mark) {
	r.Verdicts = append(r.Verdicts[:0], early.Verdicts[from.verdicts:to.verdicts]...)
	r.Statuses = append(r.Statuses, early.Statuses[from.statuses:to.statuses]...)
	r.Warnings = append(r.Warnings, early.Warnings[from.warnings:to.warnings]...)
	r.Calls, r.endings = early.Calls[from.calls:to.calls], early.endings[from.endings:to.endings]
}

// Reset empties an early report and keeps its memory.
func (r *Report) Reset() {
	*r = Report{Verdicts: r.Verdicts[:0], Statuses: cache.Reclaim(r.Statuses), Warnings: r.Warnings[:0], Calls: r.Calls[:0], endings: r.endings[:0]}
}

func judge[Input any](detector detect.Detector[Input], window detect.Window, input Input, report *Report) {
	if found := detector.Judge(window, input); len(found) > 0 {
		report.Verdicts = append(report.Verdicts, found...)
	}
	report.Statuses = append(report.Statuses, detector.Status())
}
