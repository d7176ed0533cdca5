package registry

import (
	"slices"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/botnet"
	"github.com/hark/hark/detect/ddos"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/packet"
)

// hiddenInFlows lists the kinds that take payloads, link addresses or the sizes of single packets to find.
var hiddenInFlows = []string{"http-flood", "slow-http", "connection-flood", "brute-force", "tunnel", "generated-domains", "arp-spoofing"}

const (
	ddosInFlows   = "flow records cannot show http-flood, slow-http or connection-flood"
	botnetInFlows = "flow records cannot show brute-force, tunnel, generated-domains or arp-spoofing"
)

// exportsPath limits what is said of a sensor that has heard only packets rebuilt from flow records.
// One captured packet ends that, so no sender can bring it about.
type exportsPath struct{ rebuilt, captured bool }

func (p *exportsPath) Observe(run *detect.Run) {
	if !p.captured {
		p.captured = slices.ContainsFunc(run.Packets, func(row packet.Packet) bool { return row.TTL != capture.RebuiltTTL })
		p.rebuilt = !p.captured
	}
}

func (p *exportsPath) Judge(_ detect.Window, report *Report) {
	if !p.rebuilt {
		return
	}
	report.Verdicts = slices.DeleteFunc(report.Verdicts, func(v detect.Verdict) bool { return slices.Contains(hiddenInFlows, v.Kind) })
	for i := range report.Verdicts {
		v := &report.Verdicts[i]
		v.Scope.Handshaken = false // the handshake is hark's own making
		if !v.Corroborating {
			v.Reason += " The packets were rebuilt from flow records."
		}
	}
	for i := range report.Statuses {
		switch s := &report.Statuses[i]; {
		case s.Why != "":
		case s.Detector == ddos.Name:
			s.Why = ddosInFlows
		case s.Detector == botnet.Name:
			s.Why = botnetInFlows
		}
	}
	report.Warnings = append(report.Warnings, ddosInFlows, botnetInFlows)
}

func (*exportsPath) Fill(*timeline.Frame) {}
