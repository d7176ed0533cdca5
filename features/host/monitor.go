// Package host turns packets into rows about addresses: a Target for what a destination receives that it did
// not ask for, and a Source for how a sender behaves. No feature holds an address or a time of day.
package host

import (
	"net/netip"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

// The limits of a Monitor. Full, its tables take about 105 MB, and its tracker 26 MB.
const (
	MaxTargets = 4096
	MaxSources = 12288
	MaxDevices = 4096 // for logins, floods and uploads, each
)

// FlowLimits are for the tracker that feeds a Monitor.
var FlowLimits = flow.Limits{Flows: 1 << 18, Unproven: 1 << 15}

// Options set up a Monitor.
type Options struct {
	// Local lists the watched network's prefixes beyond the private ones.
	Local []netip.Prefix
	// OnFlow sees each flow as it ends.
	OnFlow func(*flow.Flow)
	// Meter, if set, is given every packet.
	Meter *Meter
}

// Monitor follows the flows and hosts of one capture. It is told the time and has one owner.
type Monitor struct {
	options Options
	flows   *flow.Table[note]
	origin  capture.Time // of the first packet
	number  uint64       // of the latest packet
	*relations

	targets         table[target]
	targetAdmission admission
	floods          []Flood
	watched         []watchedFlow // connections that may be held open or unused
	lastAnswer      uint64        // a digest of the last large DNS answer
	nextHeldCount   capture.Time

	probers         roster[prober]
	proberAdmission admission
	contactLot      []contact
	firstProbes     *[maxFirstProbes]contact // by the digest of their source, until it is admitted
	resolving       capture.Time             // until when a packet may show that an ARP request was answered unheard
	guessers        roster[guesser]
	flooders        roster[flooder]
	floodAdmission  admission
	uploaders       roster[uploader]
	nextExpiry      capture.Time
	sourceTables

	quality    quality
	sightings  [1 << 11]sighting
	tally      tally
	targetRows []Target
	sourceRows []Source
}

// NewMonitor returns a monitor with empty tables, which grow on demand.
func NewMonitor(options Options) *Monitor {
	m := &Monitor{
		options:         options,
		sourceTables:    newSourceTables(),
		targets:         table[target]{limit: MaxTargets, reset: (*target).reset},
		targetAdmission: admission{size: 1 << 13, sightings: admitAfter, within: time.Second},
		proberAdmission: admission{size: 1 << 14, sightings: 2, within: time.Hour},
		floodAdmission:  admission{size: 1 << 12, sightings: 4, within: 2 * time.Second},
	}
	m.probers.table = table[prober]{limit: MaxSources, reset: (*prober).reset}
	m.guessers.table = table[guesser]{limit: MaxDevices, reset: (*guesser).reset}
	m.flooders.table = table[flooder]{limit: MaxDevices, reset: func(f *flooder) { *f = flooder{} }}
	m.uploaders.table = table[uploader]{limit: MaxDevices, reset: func(u *uploader) { *u = uploader{} }}
	var finish func(*flow.Entry[note])
	if options.OnFlow != nil {
		finish = func(e *flow.Entry[note]) { options.OnFlow(&e.Flow) }
	}
	m.flows = flow.NewTable(finish)
	return m
}

// ActiveFlows yields the flows that have not ended.
func (m *Monitor) ActiveFlows(yield func(*flow.Flow) bool) { m.flows.All(yield) }

// Counts are a Monitor's running totals.
type Counts struct {
	ActiveFlows  int
	OpenedFlows  uint64
	EvictedFlows uint64
	EvictedHosts uint64
}

// Counts returns the totals so far.
func (m *Monitor) Counts() Counts {
	return Counts{m.flows.Active, m.flows.Opened, m.flows.Evicted,
		m.targets.evicted + m.probers.evicted + m.guessers.evicted + m.flooders.evicted + m.uploaders.evicted}
}

// Observe takes packets in time order, and the steps that a tracker with FlowLimits found for them.
func (m *Monitor) Observe(packets []packet.Packet, steps []flow.Step) {
	if m.relations == nil && len(packets) > 0 {
		m.relations, m.origin = new(relations), packets[0].Time
	}
	m.observeIntruders(packets)
	m.flows.Prefetch(steps)
	for i := range packets {
		if next := i + flow.Lookahead; i%flow.Lookahead == 0 && next < len(steps) {
			m.flows.Prefetch(steps[next:])
		}
		p, step := &packets[i], &steps[i]
		m.number = p.Number
		if p.Proto == packet.ARP {
			m.observeARP(p)
			if m.options.Meter != nil {
				m.options.Meter.addHosts(p)
			}
			continue
		}
		e := m.flows.Count(p, step)
		if m.options.Meter != nil {
			m.options.Meter.add(p, step.Ref)
		}
		if p.Proto == packet.TCP && p.Header < 20 && p.Fragment == packet.Whole {
			m.quality.cut++
			continue
		}
		if e.Note.traits&translated != 0 || (!e.Established || p.Proto == packet.ICMP || p.Proto == packet.ICMPv6) && m.copied(p, e) {
			continue
		}
		if step.From == flow.Client && e.Packets[flow.Client] == 1 && e.Packets[flow.Server] > 0 {
			m.observeLateQuestion(p, e)
		}
		if step.Event&flow.Opened != 0 && p.Time < m.resolving {
			m.settle(p.Src, p.Dst, arpRequest, ARPProbes, p, true)
		}
		if step.Event&flow.Established != 0 {
			m.establish(p, e, step)
		}
		switch {
		case p.Proto == packet.TCP && e.Established:
			m.observeStream(p, e, step)
		case p.Proto == packet.TCP && p.Fragment != packet.LaterFragment:
			m.observeHandshake(p, e, step)
		case !e.Established || p.Proto == packet.ICMP || p.Proto == packet.ICMPv6:
			m.observeDatagram(p, e, step)
		case step.From == flow.Server && p.Payload >= amplified && m.forgedQuery(p, e):
			m.receive(p, UDP, payloadMarks(p, &e.Note))
		case p.Fragment == packet.FirstFragment:
			m.fragmentsTo.add(pair(p.Src, p.Dst))
		}
		switch {
		case e.Note.traits&uploads == 0:
		case step.From == flow.Client && p.Payload > 0:
			m.observeUpload(p, e)
		case e.Packets[step.From]%downloadLot == 0:
			m.observeDownload(p, e, step.From)
		}
	}
}

// Expire drops the flows that the tracker has ended, and the hosts that have fallen silent. Call it after each window's rows.
func (m *Monitor) Expire(now capture.Time, endings []flow.Ending) {
	m.flows.End(endings)
	if now >= m.nextExpiry {
		m.nextExpiry = now.Add(time.Minute)
		m.quality.fade()
		m.probers.expire(now.Add(-time.Hour))
		m.expireSurveys(now)
		m.suspects.expire(now.Add(-48 * time.Hour))
		m.guessers.expire(now.Add(-time.Hour))
		m.flooders.expire(now.Add(-time.Minute))
		m.uploaders.expire(now.Add(-48 * time.Hour))
	}
}

// establish credits a flow that has turned out to be a conversation.
func (m *Monitor) establish(p *packet.Packet, e *flow.Entry[note], step *flow.Step) {
	lane := laneOf(p.Proto)
	// The end that received the flow's first packets, unasked.
	sender, receiver := p.Dst, p.Src
	if p.Proto == packet.TCP && (e.Flags[step.From]&packet.SYN != 0 && step.From == flow.Client || e.Packets[step.From.Other()] == 0) {
		sender, receiver = receiver, sender
	}
	m.quality.paired++
	m.credit(receiver, lane, completed)
	m.spokeTo.add(pair(receiver, sender))
	m.spokeTo.add(pair(sender, receiver))
	if e.Note.traits&probed != 0 {
		m.settle(e.Client, e.Server, service(e.Proto, e.ServerPort), probeLane(p.Proto), p, true)
	}
	if p.Time < m.resolving.Add(arpRetry) {
		m.meetNeighbour(e.Client, e.Server)
	}
	if lane != ICMP { // a ping flood is answered too
		m.creditFlooder(sender, receiver, p)
	}
	if m.private(e.Client) && !m.private(e.Server) {
		e.Note.traits |= uploads
	}
	if p.Proto != packet.TCP {
		return
	}
	if shellPort(e.ServerPort) && e.Flags[flow.Client]&packet.SYN != 0 {
		e.Note.traits |= shell
	}
	m.beginStream(p, e, step)
}

// private reports whether an address belongs to the watched network.
func (m *Monitor) private(a packet.Addr) bool {
	if a.Is4() {
		if v4 := uint32(a.Lo); v4>>24 == 10 || v4>>20 == 0xac1 || v4>>16 == 0xc0a8 || v4>>16 == 0xa9fe || v4>>22 == 0x191 || v4>>24 == 127 {
			return true // RFC 1918, link-local, RFC 6598 and loopback
		}
	} else if a.Hi>>57 == 0x7e || a.Hi>>54 == 0x3fa {
		return true // unique local and link-local
	}
	for _, prefix := range m.options.Local {
		if prefix.Contains(a.IP()) {
			return true
		}
	}
	return false
}
