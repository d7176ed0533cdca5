package registry

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/host"
)

// flowsPath finds each packet's flow, ahead of the netPath.
type flowsPath struct {
	tracker *flow.Tracker // nil until the first packet
}

func (p *flowsPath) Observe(run *detect.Run) {
	if p.tracker == nil {
		p.tracker = flow.NewTracker(host.FlowLimits)
	}
	p.tracker.Track(run.Steps, run.Packets)
}

func (p *flowsPath) Judge(window detect.Window, report *Report) {
	report.endings = p.tracker.Expire(report.endings, window.End, window.Last)
}

func (*flowsPath) Fill(*timeline.Frame) {}
