package registry

import (
	"net/netip"
	"slices"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/names"
	"github.com/hark/hark/features/packet"
)

// namesPath adds names to the reasons of all verdicts on IP addresses.
type namesPath struct{ directory names.Directory }

func (p *namesPath) Observe(run *detect.Run) { p.directory.Observe(run.Names) }

func (p *namesPath) Judge(window detect.Window, report *Report) {
	for i := range report.Verdicts {
		if v := &report.Verdicts[i]; !v.Corroborating {
			v.Reason = detect.WithNames(v.Reason, p.namesOf(v, window.End)...)
		}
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
