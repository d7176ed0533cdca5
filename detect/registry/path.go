package registry

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/jamming/clusters"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/devices"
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

// path leads some kinds of input through their features to their detectors. One goroutine calls all its methods.
type path interface {
	Observe(run *detect.Run)
	// Judge ends a window.
	Judge(window detect.Window, report *Report)
	// Fill adds the path's part to a frame that ends with the window just judged. It must not change a verdict.
	Fill(frame *timeline.Frame)
}

// inputs is a set of the things that a run can hold.
type inputs uint8

const (
	radioFrames inputs = 1 << iota
	ipPackets
	measurements // records other than packets
	anyInput     // which every sensor counts as having heard from the start
)

func inputsOf(run *detect.Run) (held inputs) {
	if len(run.Frames) > 0 {
		held |= radioFrames
	}
	if len(run.Packets) > 0 {
		held |= ipPackets
	}
	if len(run.Records) > 0 && run.Records[0].Kind != capture.KindPacket {
		held |= measurements
	}
	return held
}

type route struct {
	takes inputs
	path
}

// Paths are some of one sensor's paths, each after those whose verdicts it reads. A path sees the runs that hold what
// it takes, and from the first of those on it judges every window.
type Paths struct {
	routes []route
	heard  inputs
}

// EarlyPaths returns the paths that read nothing of the others, and so may run ahead of them on another goroutine.
// They fill in a run's Gaps and Steps, and leave their callbacks to Report.Resume.
func (o Options) EarlyPaths() *Paths {
	return &Paths{routes: []route{
		{radioFrames | measurements, &airPath{options: &o}},
		{o.Net.inputs(), new(flowsPath)},
		{o.Net.inputs(), new(rulesPath)},
	}}
}

// LatePaths returns the other paths. Display says whether Fill will be called.
func (o Options) LatePaths(display bool) *Paths {
	o.display = display
	net, names := &netPath{options: &o}, new(namesPath)
	routes := []route{
		{radioFrames, &wifiPath{own: o.Air.Own}},
		{o.Net.inputs(), net},
		{ipPackets, new(exportsPath)},
		{o.Net.inputs(), names},
		{measurements, newBandPath(&o)},
		{measurements, new(tuningPath)},
		{radioFrames | measurements | anyInput, &clustersPath{detector: clusters.New(o.Clusters)}},
	}
	return &Paths{routes: withDevices(&o, net, names, routes), heard: anyInput}
}

// Observe takes a run.
func (p *Paths) Observe(run *detect.Run) {
	held := inputsOf(run)
	p.heard |= held
	for i := range p.routes {
		if p.routes[i].takes&held != 0 {
			p.routes[i].Observe(run)
		}
	}
}

// Judge ends a window.
func (p *Paths) Judge(window detect.Window, report *Report) {
	for i := range p.routes {
		if p.routes[i].takes&p.heard != 0 {
			p.routes[i].Judge(window, report)
		}
	}
}

// Fill adds the paths' parts to a frame that ends with the window just judged.
func (p *Paths) Fill(frame *timeline.Frame) {
	for _, route := range p.routes {
		if route.takes&p.heard != 0 {
			route.Fill(frame)
		}
	}
}
