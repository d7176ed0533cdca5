package registry

import (
	"cmp"
	"fmt"
	"net/netip"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/aftermath"
	"github.com/hark/hark/detect/botnet"
	"github.com/hark/hark/detect/ddos"
	"github.com/hark/hark/detect/lookalike"
	"github.com/hark/hark/detect/timeline"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/host"
	"github.com/hark/hark/features/packet"
)

// NetConfig sets up the net path. Its callbacks must not keep their pointers.
type NetConfig struct {
	// Off leaves IP packets unjudged, for a caller that only reads them.
	Off bool
	// Local lists the watched network's prefixes beyond the private ones.
	Local []netip.Prefix
	// OnFlow sees each flow as it ends, and the rest in the last window.
	OnFlow func(*flow.Flow)
	// OnTarget and OnSource see the rows that the ddos and botnet detectors judge.
	OnTarget func(*host.Target)
	OnSource func(*host.Source)
	// Memory is what an earlier run learned. OnMemory is given a copy to keep, each memoryStep and in the last window.
	Memory   *host.Memory
	OnMemory func(*host.Memory)
}

func (c *NetConfig) inputs() inputs {
	if c.Off {
		return 0
	}
	return ipPackets
}

const memoryStep = 5 * time.Minute

// Once no packet has come for quietAfter, only timeouts are left to judge, and once in quietStep is enough.
const quietAfter, quietStep = 5 * time.Second, time.Second

// netPath leads IP and ARP packets to the ddos and botnet detectors.
type netPath struct {
	options *Options
	monitor *host.Monitor // nil until the first packet
	ddos    *ddos.Detector
	botnet  *botnet.Detector

	aftermath  aftermath.Follower
	lookAlikes *lookalike.Finder // nil unless frames are asked for

	now        capture.Time
	remembered capture.Time
	final      *measurement
	opened     uint64 // flows, at the last frame
	warned     bool
	// heard is the time of the last packet; statuses are those of the last window that was judged.
	heard, judged capture.Time
	statuses      [2]detect.Status
	doubt         string // the latest that the monitor has had
}

func (n *netPath) Observe(run *detect.Run) {
	if n.monitor == nil {
		setup := host.Options{Local: n.options.Net.Local, OnFlow: n.options.Net.OnFlow}
		if n.options.display {
			setup.Meter, n.lookAlikes = new(host.Meter), lookalike.New(run.Packets[0].Time)
		}
		n.monitor, n.remembered = host.NewMonitor(setup), run.Packets[0].Time
		if memory := n.options.Net.Memory; memory != nil {
			n.monitor.Recall(memory, n.remembered)
		}
		n.ddos, n.botnet = ddos.New(n.options.Models.Load), botnet.New(n.options.Models.Load)
	}
	n.monitor.Observe(run.Packets, run.Steps)
	n.heard = run.Packets[len(run.Packets)-1].Time
}

func (n *netPath) Judge(window detect.Window, report *Report) {
	n.now = window.End
	if window.End.Sub(n.heard) > quietAfter && window.End.Sub(n.judged) < quietStep && len(report.endings) == 0 && !window.Last {
		report.Statuses = append(report.Statuses, n.statuses[0], n.statuses[1])
		return
	}
	n.judge(window, report)
	n.judged, n.statuses = window.End, [2]detect.Status(report.Statuses[len(report.Statuses)-2:])
}

func (n *netPath) judge(window detect.Window, report *Report) {
	own := len(report.Statuses)
	targets := n.monitor.Targets(window.End, window.Last)
	show(targets, n.options.Net.OnTarget)
	judge(n.ddos, window, targets, report)
	judge(n.botnet, window, botnet.Input{Monitor: n.monitor, Floods: n.ddos.Floods(), Shown: n.options.display}, report)
	show(n.botnet.Rows, n.options.Net.OnSource)
	report.Verdicts = n.aftermath.Judge(window, n.monitor.Totals(), n.monitor.ActiveFlows, report.Verdicts)
	if n.lookAlikes != nil {
		n.lookAlikes.Observe(window.End, targets, n.botnet.Rows, n.ddos.Floods())
	}
	if window.Last && n.options.display {
		n.final = new(n.measure()) // before the end of the input empties the table of flows
	}
	n.monitor.Expire(window.End, report.endings)
	report.Notices = append(report.Notices, n.botnet.Notices...)
	if keep := n.options.Net.OnMemory; keep != nil && (window.Last || window.End.Sub(n.remembered) >= memoryStep) {
		n.remembered = window.End
		keep(n.monitor.Memory(window.End))
	}

	// The last window speaks for the whole input.
	doubt := n.monitor.Doubt()
	n.doubt = cmp.Or(doubt, n.doubt)
	if window.Last {
		doubt = n.doubt
	}
	if doubt != "" {
		report.Warnings = append(report.Warnings, "floods and scans may be missed: "+doubt)
		for i := own; i < len(report.Statuses); i++ {
			s := &report.Statuses[i]
			s.State, s.Why, s.Retracts = detect.CannotTell, doubt, window.Last
		}
	}
	if !n.warned && n.monitor.Counts().EvictedHosts+n.ddos.Refused+n.aftermath.Evicted > 0 {
		n.warned, report.Warnings = true, append(report.Warnings, fmt.Sprintf(
			"more hosts were active than the limits of %d destinations, %d sources and %d devices; the quietest were forgotten",
			host.MaxTargets, host.MaxSources, host.MaxDevices))
	}
}

func show[Row any](rows []Row, to func(*Row)) {
	for i := 0; i < len(rows) && to != nil; i++ {
		to(&rows[i])
	}
}

// shownBusiest is how many flows, talkers and receivers a frame lists, besides the hosts with a verdict.
const shownBusiest = 16

type measurement struct {
	host.Reading
	host.Counts
}

func (n *netPath) measure() measurement {
	reading := n.monitor.ReadMeter(shownBusiest,
		func(addr packet.Addr) bool { return n.botnet.Named(addr, n.now) },
		func(addr packet.Addr) bool { return n.ddos.Standing(addr) != "" })
	return measurement{reading, n.monitor.Counts()}
}

func (n *netPath) Fill(frame *timeline.Frame) {
	measured := n.final
	if measured == nil {
		measured = new(n.measure())
	}
	reading, counts, perSecond := measured.Reading, measured.Counts, float32(1/max(frame.Span, detect.Step).Seconds())
	net := &timeline.Net{
		Packets: float32(reading.Packets) * perSecond, Bits: 8 * float32(reading.Bytes) * perSecond,
		NewFlows: float32(counts.OpenedFlows-n.opened) * perSecond, ActiveFlows: counts.ActiveFlows, Evicted: counts.EvictedFlows + counts.EvictedHosts,
	}
	n.opened, frame.Net = counts.OpenedFlows, net
	if n.monitor.Doubt() == "" { // else an attack is not ruled out
		net.Conditions = n.lookAlikes.Conditions()
	}
	for _, f := range reading.Flows {
		shown := timeline.Flow{
			Client: netip.AddrPortFrom(f.Client.IP(), 0), Server: netip.AddrPortFrom(f.Server.IP(), 0), Proto: f.Proto.String(), State: f.State(),
			Packets: f.Packets[flow.Client] + f.Packets[flow.Server], Bytes: f.Bytes[flow.Client] + f.Bytes[flow.Server],
			Bits: 8 * float32(f.Carried) * perSecond, Age: f.End.Sub(f.Start),
		}
		if f.Proto == packet.TCP || f.Proto == packet.UDP {
			shown.Client, shown.Server = netip.AddrPortFrom(f.Client.IP(), f.ClientPort), netip.AddrPortFrom(f.Server.IP(), f.ServerPort)
		}
		net.Flows = append(net.Flows, shown)
	}
	hostOf := func(load *host.Load[packet.Addr]) timeline.Host {
		return timeline.Host{Address: load.Key.IP(), Packets: float32(load.Packets) * perSecond, Bits: 8 * float32(load.Bytes) * perSecond, Peers: load.Peers()}
	}
	for i := range reading.Senders {
		talker := hostOf(&reading.Senders[i])
		talker.Verdict, talker.Votes = n.botnet.Standing(reading.Senders[i].Key, n.now)
		talker.Notice = n.botnet.Notice(reading.Senders[i].Key, n.now)
		net.Talkers = append(net.Talkers, talker)
	}
	for i := range reading.Receivers {
		receiver := hostOf(&reading.Receivers[i])
		receiver.Verdict = n.ddos.Standing(reading.Receivers[i].Key)
		net.Receivers = append(net.Receivers, receiver)
	}
}
