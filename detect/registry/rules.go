package registry

import (
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/botnet/arp"
	"github.com/hark/hark/detect/botnet/domains"
	"github.com/hark/hark/detect/botnet/tunnel"
	"github.com/hark/hark/detect/timeline"
)

// rulesPath leads names, echoes and ARP claims to the botnet detector's rules.
type rulesPath struct {
	tunnel  tunnel.Detector
	domains domains.Detector
	arp     arp.Detector
}

func (p *rulesPath) Observe(run *detect.Run) {
	p.tunnel.ObserveNames(run.Names)
	p.tunnel.ObserveEchoes(run.Echoes)
	p.domains.Observe(run.Names)
	p.arp.Observe(run.Neighbours)
}

func (p *rulesPath) Judge(window detect.Window, report *Report) {
	report.Verdicts = p.tunnel.Judge(window, report.Verdicts)
	report.Verdicts = p.domains.Judge(window, report.Verdicts)
	report.Verdicts = p.arp.Judge(window, report.Verdicts)
	if p.tunnel.Evicted()+p.domains.Evicted()+p.arp.Evicted() > 0 {
		report.Warnings = append(report.Warnings, "more hosts used DNS, ping or ARP than the rules for tunnels, generated domains and ARP spoofing follow; the longest unheard were forgotten")
	}
}

func (*rulesPath) Fill(*timeline.Frame) {}
