package registry

import (
	"slices"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/devices"
	"github.com/hark/hark/features/flow"
)

const (
	// A timeline gets a list of devices at most each listEvery. Making one visits every device and active flow,
	// so each of those puts the next off by listPause.
	listEvery, listPause = 2 * time.Second, 500 * time.Microsecond
)

// devicesPath feeds the inventory. It gives no verdict.
type devicesPath struct {
	inventory *devices.Inventory
	net       *netPath
	now, due  capture.Time
	ended     bool
}

// withDevices adds the path where the options or a display ask for an inventory. It must come after the net path,
// which ends the flows.
func withDevices(o *Options, net *netPath, names *namesPath, routes []route) []route {
	inventory, next := o.Devices, o.Net.OnFlow
	if inventory == nil && o.display {
		inventory = devices.New(nil)
	}
	if inventory == nil {
		return routes
	}
	inventory.Use(o.Net.Local, names.directory.Lookup)
	o.Net.OnFlow = inventory.ObserveFlow
	if next != nil {
		o.Net.OnFlow = func(f *flow.Flow) {
			inventory.ObserveFlow(f)
			next(f)
		}
	}
	return append(routes, route{radioFrames | ipPackets | anyInput, &devicesPath{inventory: inventory, net: net}})
}

func (p *devicesPath) Observe(run *detect.Run) {
	p.inventory.ObserveFrames(run.Frames)
	if len(run.Packets) > 0 {
		p.inventory.ObserveNeighbours(run.Neighbours)
		p.inventory.ObserveNames(run.Names)
	}
}

func (p *devicesPath) Judge(window detect.Window, _ *Report) {
	p.inventory.Advance(window.Start, window.End)
	p.now, p.ended = window.End, window.Last
}

func (p *devicesPath) Fill(frame *timeline.Frame) {
	switch {
	case p.ended:
		frame.Devices = p.inventory.Final()
	case p.now >= p.due:
		active, flows := slices.Values([]*flow.Flow(nil)), 0
		if monitor := p.net.monitor; monitor != nil {
			active, flows = monitor.ActiveFlows, monitor.Counts().ActiveFlows
		}
		frame.Devices = p.inventory.List(active)
		p.due = p.now.Add(max(listEvery, listPause*time.Duration(flows+p.inventory.Len())))
	}
}
