package registry

import (
	"net/netip"
	"slices"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/botnet/arp"
	"github.com/hark/hark/detect/botnet/domains"
	"github.com/hark/hark/detect/botnet/tunnel"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/names"
	"github.com/hark/hark/features/packet"
)

// namesPath leads names, echoes and ARP claims to the botnet detector's rules, and adds names to the reasons of
// all verdicts on IP addresses.
type namesPath struct {
	directory names.Directory
	tunnel    tunnel.Detector
	domains   domains.Detector
	arp       arp.Detector
}

func (p *namesPath) Observe(run *detect.Run) {
	p.directory.Observe(run.Names)
	p.tunnel.ObserveNames(run.Names)
	p.tunnel.ObserveEchoes(run.Echoes)
	p.domains.Observe(run.Names)
	p.arp.Observe(run.Neighbours)
}

func (p *namesPath) Judge(window detect.Window, report *Report) {
	report.Verdicts = p.tunnel.Judge(window, report.Verdicts)
	report.Verdicts = p.domains.Judge(window, report.Verdicts)
	report.Verdicts = p.arp.Judge(window, report.Verdicts)
	for i := range report.Verdicts {
		if v := &report.Verdicts[i]; !v.Corroborating {
			v.Reason = detect.WithNames(v.Reason, p.namesOf(v, window.End)...)
		}
	}
	if p.tunnel.Evicted()+p.domains.Evicted()+p.arp.Evicted() > 0 {
		report.Warnings = append(report.Warnings, "more hosts used DNS, ping or ARP than the rules for tunnels, generated domains and ARP spoofing follow; the longest unheard were forgotten")
	}
}

// namesOf names a verdict's victim and its heaviest sources, unless those are forged.
func (p *namesPath) namesOf(v *detect.Verdict, now capture.Time) (phrases []string) {
	const mostSources = 3
	var hosts []netip.Addr
	if v.Victim.Type == detect.Host {
		hosts = append(hosts, v.Victim.Prefix.Addr())
	}
	for _, source := range v.Sources[:min(len(v.Sources), mostSources)] {
		if ip, err := netip.ParseAddr(source); err == nil && v.Spoofed == 0 && !slices.Contains(hosts, ip) {
			hosts = append(hosts, ip)
		}
	}
	for _, ip := range hosts {
		if name := p.directory.Lookup(packet.AddrFrom(ip), now); name != "" {
			phrases = append(phrases, ip.String()+" is "+name)
		}
	}
	return phrases
}

func (*namesPath) Fill(*timeline.Frame) {}
